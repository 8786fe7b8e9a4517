"""The cage: the coarse quads that one Catmull-Clark step turns into the ear."""

from functools import cached_property

import numpy as np
from scipy import sparse

from ..geometry.arrays import Array, squared_distances, unit
from ..geometry.intersections import crossing_triangles
from ..geometry.mesh import face_normals, triangulate, unique_edges
from ..geometry.subdivision import catmull_clark, neighbour_average

_MOST_UNTANGLING_ROUNDS = 24
_SHARPEST_CREASE = -0.5  # the cosine between neighbouring triangles' normals, beyond which they are folded over
_CREASE_MARGIN = 0.1  # so that rounding the result does not bring a crease back
_MENDING_RADIUS_MM = 1.5
_EASING = 0.4


class Cage:
    """The operators of one cage's topology. A mesh of triangles is its own cage."""

    def __init__(self, faces: Array) -> None:
        self.faces = faces
        self.subdivision, self.fine_faces = sparse.eye_array(faces.max() + 1, format="csr"), faces
        if faces.shape[1] == 4:
            self.subdivision, self.fine_faces = catmull_clark(faces)
        self._triangles = triangulate(self.fine_faces)

    def subdivided(self, points: Array) -> Array:
        """(C, ...) values on the cage as (V, ...) values on the ear."""
        fine = self.subdivision.astype(points.dtype) @ points.reshape(len(points), -1)
        return fine.reshape(-1, *points.shape[1:])

    @cached_property
    def average(self) -> sparse.csr_array:
        return neighbour_average(self.faces)

    @cached_property
    def bending(self) -> sparse.csr_array:
        """The (C, C) matrix B for which moves' @ B @ moves is the bending, and a little stretching, of the cage."""
        laplacian = sparse.eye_array(self.average.shape[0]) - self.average
        return sparse.csr_array(laplacian.T @ laplacian + 0.02 * (laplacian + laplacian.T) / 2)

    @cached_property
    def _neighbouring_triangles(self) -> Array:
        _, edge_of_corner, uses = unique_edges(self._triangles)
        corners = np.argsort(edge_of_corner.ravel(), kind="stable")
        return (corners[uses[edge_of_corner.ravel()[corners]] == 2] // 3).reshape(-1, 2)

    def folds(self, surface: Array, margin: float = 0.0) -> Array:
        """The vertices at which a (V, 3) surface passes through itself or doubles back."""
        normals = unit(face_normals(surface, self._triangles))[self._neighbouring_triangles]
        creased = self._neighbouring_triangles[(normals[:, 0] * normals[:, 1]).sum(1) < _SHARPEST_CREASE + margin]
        return np.unique(self._triangles[np.r_[creased, crossing_triangles(surface, self._triangles)]])

    def untangled(self, points: Array, sound: Array) -> Array:
        """A (C, 3) cage without folds. Round each, it takes on the local shape of the cage `sound`, which has none."""
        moves = points - sound
        for attempt in range(_MOST_UNTANGLING_ROUNDS):
            if not len(folds := self.folds(self.subdivided(sound + moves), _CREASE_MARGIN)):
                break
            moves = self.eased(moves, sound, folds, _MENDING_RADIUS_MM * (1 + attempt / 5))
        return sound + moves

    def eased(self, moves: Array, points: Array, vertices: Array, radius: float) -> Array:
        """(..., C, 3) moves of the cage `points`, smoothed within about `radius` mm of some vertices of the ear."""
        sites = self.subdivided(points)[vertices]
        nearness = np.exp(-squared_distances(points, sites).min(1) / (2 * radius**2))
        near = np.flatnonzero(nearness > 0.02)
        # Averaged over space, the two sides of a thin part or a narrow gap move as one.
        kernel = np.exp(-squared_distances(points[near], points) / (2 * radius**2))
        smooth = kernel / kernel.sum(1, keepdims=True) @ moves
        eased = moves.copy()
        eased[..., near, :] += _EASING * nearness[near, None] * (smooth - moves[..., near, :])
        return eased
