"""Finds the places on a head's skin from which new faces take their UVs and all else. Only x and y count."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, group_means
from ...geometry.raster import barycentric
from .patch import Mix
from .polygons import Polygons, Samples

_CANDIDATES = (5, 30)  # samples whose triangles are tried for a place, in a first round and a second
_ON_SKIN_MM = 1e-6
_OFF_SKIN_MM = 0.7  # A place that is farther than this from the first round's has no skin under it.
_LEAST_AREA_MM2 = 1e-9
_SEAM_JUMP = 0.75  # of a face's own reach in a UV map
_LEAST_JUMP = 1e-5  # in UV
_BISECTIONS = 5


class SkinFinder:
    def __init__(self, head: Polygons, skin: Samples, uv_maps: Sequence[Array]) -> None:
        """`skin` says which of the head is skin. Each UV map has a row for each of the head's corners."""
        self._head = head
        self._outlines = head.vertices[head.triangles, :2]  # (T, 3, 2)
        sides = self._outlines[skin.triangles, 1:] - self._outlines[skin.triangles, :1]
        has_area = np.abs(np.linalg.det(sides)) > _LEAST_AREA_MM2
        self._triangles = skin.triangles[has_area]
        self._tree = cKDTree(skin.points[has_area, :2])
        self._uv_maps = uv_maps

    def mixes(self, places: Array, corners: Array, sizes: Array) -> tuple[Mix, Mix, Mix]:
        """The mixes for the vertices, corners and polygons of a mesh whose vertices show these (N, 2) places.

        Where the head has no skin, the skin beside that place is mirrored into it. A polygon that lies across a seam
        of a UV map keeps to the side that its middle is on.
        """
        places = self._on_skin(2 * self._on_skin(places) - places)
        triangles, weights = self._nearest(places)
        polygon_of_corner = np.arange(len(sizes)).repeat(sizes)
        middles = self._on_skin(group_means(places[corners], polygon_of_corner, sizes))
        homes, _ = self._nearest(middles)

        corner_triangles = triangles[corners]
        for uvs in self._uv_maps:
            seams = _Seams(self, uvs, homes[polygon_of_corner], middles[polygon_of_corner], places[corners], sizes)
            corner_triangles = seams.on_home_side(corner_triangles)
        corner_weights = _nearest_weights(self._outlines[corner_triangles], places[corners])
        return (
            Mix(self._head.triangles[triangles], weights),
            Mix(self._head.triangle_corners[corner_triangles], corner_weights),
            Mix.copying(self._head.polygon_of_triangle[homes]),
        )

    def triangles_at(self, places: Array) -> Array:
        return self._nearest(places)[0]

    def uvs_by(self, triangles: Array, places: Array, uvs: Array) -> Array:
        """The (N, 2) UVs that some triangles give to as many places, within them or beyond."""
        return Mix(self._head.triangle_corners[triangles], _weights(self._outlines[triangles], places)).of(uvs)

    def _on_skin(self, places: Array) -> Array:
        triangles, weights = self._nearest(places)
        return np.einsum("nk,nkc->nc", weights, self._outlines[triangles])

    def _nearest(self, places: Array) -> tuple[Array, Array]:
        """The (N,) triangle and the (N, 3) barycentric weights of the skin's nearest point to each place."""
        triangles = self._triangles[self._tree.query(places)[1]]
        weights = _weights(self._outlines[triangles], places)
        missed = np.flatnonzero(weights.min(1) < 0)
        for count in _CANDIDATES:
            triangles[missed], weights[missed], distances = self._nearest_among(places[missed], count)
            missed = missed[(distances > _ON_SKIN_MM) & (distances < _OFF_SKIN_MM)]
        return triangles, weights

    def _nearest_among(self, places: Array, count: int) -> tuple[Array, Array, Array]:
        """Try the triangles of so many of the nearest samples. Also return the distances."""
        count = min(count, self._tree.n)
        candidates = self._triangles[self._tree.query(places, range(1, count + 1))[1]].ravel()
        repeated = places.repeat(count, 0)
        outlines = self._outlines[candidates]
        weights = _nearest_weights(outlines, repeated)
        distances = np.linalg.norm(np.einsum("nk,nkc->nc", weights, outlines) - repeated, axis=1)
        best = count * np.arange(len(places)) + distances.reshape(-1, count).argmin(1)
        return candidates[best], weights[best], distances[best]


class _Seams:
    """Tells which corners of new polygons are cut off from their polygons' middles by a seam of one UV map.

    Each array has a row for each corner. Its *home* is the head's triangle under its polygon's middle.
    """

    def __init__(
        self, finder: SkinFinder, uvs: Array, homes: Array, middles: Array, places: Array, sizes: Array
    ) -> None:
        self._finder = finder
        self._uvs = uvs
        self._homes = homes
        self._middles = middles
        self._places = places
        reaches = np.linalg.norm(finder.uvs_by(homes, places, uvs) - finder.uvs_by(homes, middles, uvs), axis=1)
        self._least_jumps = _SEAM_JUMP * np.maximum.reduceat(reaches, np.cumsum(sizes) - sizes).repeat(sizes)

    def on_home_side(self, triangles: Array) -> Array:
        """Replace each triangle that lies beyond a seam by the last one before that seam."""
        cut_off = np.flatnonzero(self._is_beyond(np.arange(len(triangles)), triangles, self._places))
        triangles = triangles.copy()
        triangles[cut_off] = self._homes[cut_off]
        before = self._middles[cut_off]
        beyond = self._places[cut_off]
        for _ in range(_BISECTIONS):
            between = (before + beyond) / 2
            found = self._finder.triangles_at(between)
            is_beyond = self._is_beyond(cut_off, found, between)
            beyond[is_beyond] = between[is_beyond]
            before[~is_beyond] = between[~is_beyond]
            triangles[cut_off[~is_beyond]] = found[~is_beyond]
        return triangles

    def _is_beyond(self, corners: Array, triangles: Array, places: Array) -> Array:
        expected = self._finder.uvs_by(self._homes[corners], places, self._uvs)
        jumps = np.linalg.norm(self._finder.uvs_by(triangles, places, self._uvs) - expected, axis=1)
        return jumps > self._least_jumps[corners] + _LEAST_JUMP


def _weights(outlines: Array, places: Array) -> Array:
    """The (N, 3) barycentric coordinates of (N, 2) places in (N, 3, 2) triangles."""
    offsets = outlines - places[:, None]
    return np.stack(barycentric(offsets[..., 0].T, offsets[..., 1].T), 1)


def _nearest_weights(outlines: Array, places: Array) -> Array:
    """As `_weights`, but of the triangle's nearest point to each place."""
    weights = _weights(outlines, places)
    outside = np.flatnonzero(weights.min(1) < 0)
    sides = np.roll(outlines[outside], -1, 1) - outlines[outside]  # (M, 3, 2)
    offsets = places[outside, None] - outlines[outside]
    along = np.clip((offsets * sides).sum(2) / np.square(sides).sum(2), 0, 1)
    nearest_side = np.square(offsets - along[..., None] * sides).sum(2).argmin(1)
    share = along[np.arange(len(outside)), nearest_side]
    weights[outside] = 0
    weights[outside, nearest_side] = 1 - share
    weights[outside, (nearest_side + 1) % 3] = share
    return weights
