"""The cage: the coarse quads that one Catmull-Clark step turns into the ear.

SciPy is slow to import and `--quality fast` has no use for it, so the sparse operators are made on demand.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.arrays import Array, single
from ..geometry.mesh import triangulate, unique_edges
from .linear_basis import decode

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_STRETCHING = 0.02  # its weight beside bending


@dataclass(frozen=True, eq=False)
class Cage:
    """A cage of C vertices, in the model frame, and how it varies. A mesh of triangles is its own cage."""

    faces: Array  # (F, 4), or (F, 3)
    mean: Array  # (C, 3) mm
    modes: Array  # (40, C, 3) mm for one standard deviation
    # (D, C, 3) the modes beyond the 40. They have no sliders, and are the prior of an ear's detail.
    detail_modes: Array = field(default_factory=lambda: np.zeros((0, 1, 3), np.float32))

    @cached_property
    def all_modes(self) -> Array:
        """The (40 + D, C, 3) modes of the full basis."""
        return np.concatenate([self.modes, self.detail_modes.reshape(-1, *self.mean.shape)])

    def points(self, values: Array) -> Array:
        """The (C, 3) cage for values of the full basis."""
        return decode(self.mean, self.all_modes, single(values))

    @cached_property
    def triangles(self) -> Array:
        return triangulate(self.faces)

    @property
    def subdivision(self) -> csr_array:
        """The (V, C) matrix from the cage's vertices to the ear's."""
        return self._subdivision_and_faces[0]

    def subdivided(self, values: Array) -> Array:
        """Carry (C, ...) values on the cage over to (V, ...) values on the ear."""
        on_ear = self.subdivision.astype(values.dtype) @ values.reshape(len(values), -1)
        return on_ear.reshape(-1, *values.shape[1:])

    @cached_property
    def fine_triangles(self) -> Array:
        """The triangles of the subdivided cage."""
        return triangulate(self._subdivision_and_faces[1])

    @cached_property
    def fine_neighbours(self) -> Array:
        """The (E, 2) pairs of `fine_triangles` that share an edge."""
        _, edge_of_corner, uses = unique_edges(self.fine_triangles)
        edge_of_corner = edge_of_corner.ravel()
        corners = np.argsort(edge_of_corner, kind="stable")
        on_inner_edges = corners[uses[edge_of_corner[corners]] == 2]
        return (on_inner_edges // 3).reshape(-1, 2)

    @cached_property
    def patch_vertices(self) -> Array:
        """The (F, P) vertices of the ear that each of the cage's faces has become."""
        corners = np.sort(self.fine_triangles.reshape(len(self.faces), -1), axis=1)
        is_new = np.diff(corners, axis=1, prepend=-1) > 0
        return np.take_along_axis(corners, np.argsort(~is_new, axis=1)[:, : is_new.sum(1).max()], axis=1)

    @cached_property
    def are_near_faces(self) -> Array:
        """(F, F): whether two faces share a vertex, or both share one with a third."""
        from scipy import sparse

        numbers = np.arange(len(self.faces)).repeat(self.faces.shape[1])
        incidence = sparse.csr_array((np.ones(self.faces.size, bool), (numbers, self.faces.ravel())))
        adjacency = incidence @ incidence.T
        return (adjacency @ adjacency).toarray()

    @cached_property
    def average(self) -> csr_array:
        """The (C, C) matrix that replaces each vertex by the mean of its neighbours."""
        from ..geometry.subdivision import neighbour_average

        return neighbour_average(self.faces)

    @cached_property
    def bending(self) -> csr_array:
        """The (C, C) matrix B for which moves' B moves is the cage's bending energy, with a little stretching."""
        from scipy import sparse

        laplacian = sparse.eye_array(len(self.mean)) - self.average
        return sparse.csr_array(laplacian.T @ laplacian + _STRETCHING * (laplacian + laplacian.T) / 2)

    @cached_property
    def _subdivision_and_faces(self) -> tuple[csr_array, Array]:
        from scipy import sparse

        from ..geometry.subdivision import catmull_clark

        if self.faces.shape[1] == 4:
            return catmull_clark(self.faces)
        return sparse.eye_array(len(self.mean), format="csr"), self.faces
