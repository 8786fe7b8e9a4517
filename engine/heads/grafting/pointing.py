"""Places an ear at a point that the user has chosen, on a head of any shape."""

import numpy as np

from ...errors import HeraError
from ...geometry.arrays import Array, unit
from ...geometry.mesh import face_normals, scatter
from ...geometry.planes import principal_axes, within_plane
from ...geometry.transforms import affine
from .polygons import Polygons

HUMAN_WIDTH_MM = 150.0  # of the head that an ear suits at its own size
_SAMPLES = 200_000
_FIRST_PATCH = 300  # samples
_PATCH_RADIUS = 0.2  # of the head's thickness: about what the ear covers
_CONE = 0.45  # the tangent of its half angle
_CONE_CELLS = 5  # across it
_ROUNDS = 2


class Surface:
    """A head as random points, which know nothing of its winding or the size of its faces."""

    def __init__(self, head: Polygons) -> None:
        areas = np.linalg.norm(face_normals(head.vertices, head.triangles), axis=1)
        if not areas.sum() > 0:
            raise HeraError("The mesh is flat: its faces have no area.")
        rng = np.random.default_rng(0)
        self._points, self._triangles = scatter(rng, head.vertices, head.triangles, areas, _SAMPLES)

    @property
    def middle(self) -> Array:
        return (self._points.min(0) + self._points.max(0)) / 2

    def nearest(self, point: Array) -> tuple[Array, int]:
        """The head's nearest point, and the triangle that it is on."""
        nearest = np.linalg.norm(self._points - point, axis=1).argmin()
        return self._points[nearest], int(self._triangles[nearest])

    def at(self, point: Array) -> tuple[Array, float]:
        """The outward normal round a point on the head, and how thick the head is there."""
        offsets = self._points - point
        distances = np.linalg.norm(offsets, axis=1)
        least_radius = radius = np.partition(distances, _FIRST_PATCH)[_FIRST_PATCH]
        for _ in range(_ROUNDS + 1):
            normal = principal_axes(offsets[distances <= radius])[:, 0]
            normal, thickness = _outwards(offsets[distances > least_radius], normal)
            radius = max(least_radius, _PATCH_RADIUS * thickness)
        return normal, thickness


def upright_on(point: Array, normal: Array, axes: Array, is_left: bool, per_mm: float) -> Array:
    """The placement of an ear on a surface, turned as nearly as it can be to a head's (left, up, forward) rows."""
    _, up, forward = axes
    hand = -1 if is_left else 1
    # The ear's y is  hand * normal x its x,  so this x brings x nearest to forward and y nearest to up.
    x = within_plane((forward + hand * np.cross(up, normal))[None], normal)[0]
    x = unit(x) if np.linalg.norm(x) > 1e-6 else unit(np.cross(up, normal))
    return affine(per_mm * np.c_[x, hand * np.cross(normal, x), normal], point)


def _outwards(offsets: Array, normal: Array) -> tuple[Array, float]:
    """Turn a normal away from the side on which the head closes round the point. Also return the thickness."""
    behind, before = _chords(offsets, -normal), _chords(offsets, normal)
    if len(before) > len(behind) or (len(before) == len(behind) and offsets.mean(0) @ normal > 0):
        normal, behind = -normal, before
    if len(behind) < _CONE_CELLS:  # It is an open shell.
        return normal, float(np.median(np.ptp(offsets, axis=0)))
    return normal, float(np.median(behind))


def _chords(offsets: Array, direction: Array) -> Array:
    """Look along a cone of directions. For each that meets the surface, give the diameter of the ball it suggests."""
    depths = offsets @ direction
    across = offsets @ np.linalg.svd(direction[None])[2][1:].T  # (N, 2)
    is_in_cone = np.abs(across).max(1) < _CONE * depths
    slopes = across[is_in_cone] / depths[is_in_cone, None]
    cells = ((slopes / _CONE + 1) / 2 * _CONE_CELLS).astype(int).clip(max=_CONE_CELLS - 1) @ [1, _CONE_CELLS]
    nearest = np.full(_CONE_CELLS**2, np.inf)
    np.minimum.at(nearest, cells, np.square(offsets[is_in_cone]).sum(1) / depths[is_in_cone])
    return nearest[np.isfinite(nearest)]
