"""One ear's own axes, bearings and thickness, found from its surface and its landmarks."""

from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, row_dots, single, smoothstep, unit
from ..geometry.mesh import vertex_normals
from ..geometry.planes import fit_height_plane, within_plane
from .landmarks import CHAINS
from .mesh import EarMesh
from .part_weights import part_weights

_SHARE_OF_ROOM = 0.55  # of the radius of a ball that fits in the flesh, or in a groove, by which the skin may move
_ROUGHNESS_MM = 0.4  # Lesser bumps do not stop that ball.
_SPREADING_ROUNDS = 4
_CONCHA_BACK = slice(44, 48)  # landmarks


class Anatomy:
    """A right ear's (V, 3) `points` in the model frame, in mm on an ear of the usual height."""

    def __init__(self, mesh: EarMesh, points: Array) -> None:
        self.mesh = mesh
        self.points = single(points)
        self.landmarks = self.points[mesh.landmarks]
        self.weights = part_weights(mesh)

    def near(self, point: Array, radius: float) -> Array:
        """A (V,) weight that falls from 1 at a point to 0 at `radius` mm."""
        offsets = self.points - point
        return smoothstep(radius, 0, np.sqrt(row_dots(offsets, offsets)))

    def within_room(self, moves: Array) -> Array:
        """Weaken (V, 3) moves of the skin where the ear is too thin, or a groove too narrow, to take them."""
        radii = np.abs(row_dots(moves, self.normals)) / _SHARE_OF_ROOM
        at_risk = np.flatnonzero(radii > _ROUGHNESS_MM)
        excess = np.zeros(len(moves), np.float32)
        excess[at_risk] = 1 - self._fitting_balls(at_risk, radii[at_risk]) / radii[at_risk]
        spread = excess
        for _ in range(_SPREADING_ROUNDS):
            spread = self.weights.smoothed(np.maximum(spread, excess))
        return moves * (1 - spread[:, None])

    def _fitting_balls(self, vertices: Array, radii: Array) -> Array:
        """Shrink a ball on either side of each vertex until it touches the nearest skin inside it."""
        points = self.points[vertices]
        for towards_centre in (self.normals[vertices], -self.normals[vertices]):
            _, nearest = self._tree.query(points + radii[:, None] * towards_centre)
            chords = self.points[nearest] - points
            heights = row_dots(chords, towards_centre)
            touching = row_dots(chords, chords) / (2 * heights.clip(min=_ROUGHNESS_MM))
            radii = np.where(heights > _ROUGHNESS_MM, np.minimum(radii, touching), radii)
        return radii

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.points, balanced_tree=False)

    @cached_property
    def normals(self) -> Array:
        return unit(self.weights.smoothed(vertex_normals(self.points, self.mesh.triangles)))

    @cached_property
    def facing(self) -> Array:
        """The normal of the pinna's plane, which is that of its outer rim."""
        outline = self.landmarks[CHAINS["outer rim"]]
        slope_x, slope_y, _ = fit_height_plane(outline, outline[:, 2])
        return unit(single([-slope_x, -slope_y, 1]))

    @cached_property
    def up(self) -> Array:
        """Along the ear's length, in its plane."""
        return unit(self.flattened(self.landmarks[3:5].mean(0) - self.landmarks[16:18].mean(0)))

    @cached_property
    def backward(self) -> Array:
        return np.cross(self.facing, self.up)

    def flattened(self, vectors: Array) -> Array:
        """Project (..., 3) vectors onto the pinna's plane."""
        return within_plane(vectors, self.facing).reshape(vectors.shape)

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
        return single(np.interp(angles, of_landmarks, np.arange(len(of_landmarks))))

    @cached_property
    def inside_outline(self) -> Array:
        """The (V,) distances from the outer rim, towards the middle."""
        radii = np.sqrt(row_dots(self.from_middle, self.from_middle))
        outline = radii[self.mesh.landmarks[CHAINS["outer rim"]]]
        return self.weights.smoothed(single(np.interp(self.bearing, np.arange(len(outline)), outline))) - radii

    def sector(self, rising: tuple[float, float], falling: tuple[float, float]) -> Array:
        """A (V,) weight that rises between two bearings, and falls between two more."""
        weights = smoothstep(*rising, self.bearing) * (1 - smoothstep(*falling, self.bearing))
        return self.weights.smoothed(weights)

    def over_head(self, points: Array) -> Array:
        """The heights of (N, 3) points over the plane of the skin round the ear."""
        skin = self.points[self.weights.is_in(("Collar", "Rim"))]
        slope_x, slope_y, offset = fit_height_plane(skin, skin[:, 2])
        return points @ single([-slope_x, -slope_y, 1]) - float(offset)
