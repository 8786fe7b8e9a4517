"""Smooth coordinates and weights on one ear's surface, found from its parts and landmarks alone.

They assume no topology, so they serve a cage and an imported model too.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, row_dots, smoothstep, unit
from ..geometry.mesh import vertex_normals
from ..geometry.planes import fit_height_plane
from ..geometry.smoothing import blurred
from ..geometry.subdivision import neighbour_average
from .landmarks import CHAINS
from .mesh import EarMesh

_BLUR_MM = 1.1  # enough to hide the steps along a part's border
_SHORTEST_EDGE_MM = 1e-3
_TOE = 0.6  # Below about this weight, a swelling eases into the skin round it.
_LARGEST_BALL_MM = 3.0
_SHRINKING_ROUNDS = 2
_ROUGHNESS_MM = 0.4  # Lesser bumps do not stop a ball.
_SHARE_OF_ROOM = 0.55
_SPREADING_ROUNDS = 4
_CONCHA_BACK = slice(44, 48)  # landmarks


class Anatomy:
    """A right ear's (V, 3) `points`, in the model frame and in mm."""

    def __init__(self, mesh: EarMesh, points: Array) -> None:
        self.mesh = mesh
        self.points = points
        self.landmarks = points[mesh.landmarks]
        self._average = neighbour_average(mesh.faces)
        starts, ends = self._average.nonzero()
        lengths = np.linalg.norm(points[starts] - points[ends], axis=1).clip(min=_SHORTEST_EDGE_MM)
        self._edges = csr_array((lengths, (starts.astype(np.int32), ends.astype(np.int32))), self._average.shape)
        # Blurring is a random walk, which spreads with the square root of its steps.
        self._blur_rounds = round((_BLUR_MM / float(np.median(lengths))) ** 2)

    def is_in(self, parts: Collection[str]) -> Array:
        """Say of each vertex whether it is in any of these parts. An imported model may lack some."""
        is_member = np.zeros(len(self.points), bool)
        for name in parts:
            is_member[self.mesh.parts.get(name, [])] = True
        return is_member

    def is_fixed(self, parts: Collection[str]) -> Array:
        """Say of each vertex whether it must stay when only these parts move."""
        return ~self.is_in(parts) | self.is_in(["Rim"])

    def smoothed(self, values: Array) -> Array:
        return blurred(self._average, values, self._blur_rounds)

    def along_skin_from(self, is_source: Array, limit: float) -> Array:
        """The (V,) distances along the surface from the nearest of some vertices, up to `limit`."""
        distances = dijkstra(self._edges, indices=np.flatnonzero(is_source), min_only=True, limit=limit)
        return np.minimum(distances, limit)

    def through_space_from(self, is_source: Array, limit: float) -> Array:
        """The same in straight lines. What is weighed by these moves both sides of a thin part as one."""
        distances = np.zeros(len(self.points))
        distances[~is_source], _ = cKDTree(self.points[is_source]).query(
            self.points[~is_source], distance_upper_bound=limit
        )
        return np.minimum(distances, limit)

    def eased(self, distances: Array, ramp: float) -> Array:
        """A smooth (V,) weight that is 0 where `distances` are, and rises to 1 over `ramp` mm."""
        is_free = distances > 0
        for _ in range(self._blur_rounds):
            distances = is_free * (self._average @ distances)
        return smoothstep(0, ramp, distances)

    def inside(self, parts: Collection[str], reach: float) -> Array:
        """A (V,) weight that swells from 0 at the border of these parts to 1, and levels off beyond `reach` mm.

        It is the height of an inflated membrane, w - reach^2 Laplacian(w) = 1, which has no crease along its middle.
        """
        weights = np.zeros(len(self.points))
        free = np.flatnonzero(~self.is_fixed(parts))
        if len(free):
            system = eye_array(len(free)) - reach**2 * self._laplacian[free][:, free]
            heights = spsolve(system.tocsc(), np.ones(len(free)))
            weights[free] = heights / heights.max()
        return (1 + _TOE) * weights**2 / (weights + _TOE)

    @cached_property
    def _laplacian(self) -> csr_array:
        """The (V, V) second derivatives along the edges, summed, as on an uneven grid."""
        pulls = self._edges.power(-1.0)
        return csr_array(diags_array(4 / self._edges.sum(1)) @ (pulls - diags_array(pulls.sum(1))))

    def clear_of_the_rest(self, parts: Collection[str], ramp: float) -> Array:
        """A (V,) weight that rises through space, from 0 on all but these parts."""
        return self.eased(self.through_space_from(self.is_fixed(parts), 1.3 * ramp), ramp)

    def near(self, point: Array, radius: float) -> Array:
        """A (V,) weight that falls from 1 at a point to 0 at `radius` mm."""
        return smoothstep(radius, 0, np.linalg.norm(self.points - point, axis=1))

    def within_room(self, moves: Array) -> Array:
        """Weaken (V, 3) moves of the skin where the ear is too thin, or a groove too narrow, to take them."""
        depths = np.abs(row_dots(moves, self.normals))
        excess = 1 - _SHARE_OF_ROOM * self._room / np.maximum(depths, _SHARE_OF_ROOM * self._room)
        spread = excess
        for _ in range(_SPREADING_ROUNDS):
            spread = self.smoothed(np.maximum(spread, excess))
        return moves * (1 - spread[:, None])

    @cached_property
    def _room(self) -> Array:
        """The (V,) radius of the largest ball that fits against the skin on both sides, by Ma's shrinking balls."""
        tree = cKDTree(self.points)
        radii = np.full(len(self.points), _LARGEST_BALL_MM)
        for towards_centre in (self.normals, -self.normals) * _SHRINKING_ROUNDS:
            _, nearest = tree.query(self.points + radii[:, None] * towards_centre)
            chords = self.points[nearest] - self.points
            heights = row_dots(chords, towards_centre)
            is_touched = heights > _ROUGHNESS_MM
            touching = row_dots(chords, chords)[is_touched] / (2 * heights[is_touched])
            radii[is_touched] = np.minimum(radii[is_touched], touching)
        return radii

    @cached_property
    def normals(self) -> Array:
        return unit(self.smoothed(vertex_normals(self.points, self.mesh.triangles)))

    @cached_property
    def facing(self) -> Array:
        """The normal of the pinna's plane, which is that of its outer rim."""
        outline = self.landmarks[CHAINS["outer rim"]]
        slope_x, slope_y, _ = fit_height_plane(outline, outline[:, 2])
        return unit(np.array([-slope_x, -slope_y, 1]))

    @cached_property
    def up(self) -> Array:
        """Along the ear's length, in its plane."""
        return unit(self.flattened(self.landmarks[3:5].mean(0) - self.landmarks[16:18].mean(0)))

    @cached_property
    def backward(self) -> Array:
        return np.cross(self.facing, self.up)

    def flattened(self, vectors: Array) -> Array:
        """Project (..., 3) vectors onto the pinna's plane."""
        return vectors - (vectors @ self.facing)[..., None] * self.facing

    @cached_property
    def from_middle(self) -> Array:
        """The (V, 3) offsets in the pinna's plane from its middle, which is at the back of the concha."""
        middle = (2 * self.landmarks[_CONCHA_BACK].mean(0) + self.landmarks[20]) / 3
        return self.flattened(self.points - middle)

    @cached_property
    def bearing(self) -> Array:
        """The (V,) way round the ear, as the fractional number of the outer rim's landmark in that direction."""
        angles = np.arctan2(self.from_middle @ self.up, -self.from_middle @ self.backward) % (2 * np.pi)
        of_landmarks = np.maximum.accumulate(np.unwrap(angles[self.mesh.landmarks[CHAINS["outer rim"]]]))
        return np.interp(angles, of_landmarks, np.arange(len(of_landmarks)))

    def on_outline(self, values: Array) -> Array:
        """Give each vertex the outer rim's share of (V,) values, at its own bearing."""
        of_landmarks = values[self.mesh.landmarks[CHAINS["outer rim"]]]
        return self.smoothed(np.interp(self.bearing, np.arange(len(of_landmarks)), of_landmarks))

    def sector(self, rising: tuple[float, float], falling: tuple[float, float]) -> Array:
        """A (V,) weight that rises between two bearings, and falls between two more."""
        return self.smoothed(smoothstep(*rising, self.bearing) * smoothstep(falling[1], falling[0], self.bearing))

    def over_head(self, points: Array) -> Array:
        """The heights of (N, 3) points over the plane of the skin round the ear."""
        skin = self.points[self.is_in(["Collar", "Rim"])]
        slope_x, slope_y, offset = fit_height_plane(skin, skin[:, 2])
        return points @ [-slope_x, -slope_y, 1] - offset
