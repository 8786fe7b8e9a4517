"""A mesh as random points, which know nothing of its welds, its winding or the size of its triangles."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ...errors import HeraError
from ...geometry.arrays import Array, row_dots, single, unit
from ...geometry.mesh import face_normals, scatter
from ...geometry.planes import principal_axes
from ...inputs.mesh_files import check_mesh

_FLATTEST = 1e-3  # a model's least extent over its greatest
_POINTS_MEASURED = 9000


@dataclass
class Surface:
    """The points are centred, and scaled so that their box has a diagonal of 1.

    They are in random order, so the first n are an even sample for any n.
    """

    points: Array  # (N, 3)
    normals: Array  # (N, 3), which may point in or out
    area: float
    centre: Array  # (3,) where the points' origin is in the mesh's own coordinates
    size: float  # the mesh's units for one of the points'
    _trees: dict[int, cKDTree] = field(default_factory=dict)  # by how many points they hold

    @classmethod
    def of(cls, vertices: Array, triangles: Array, count: int = 2**18) -> "Surface":
        check_mesh(vertices, triangles)
        # A first, rough normalisation keeps the areas within floating point's range, whatever the file's unit.
        is_used = np.zeros(len(vertices), bool)
        is_used[triangles] = True
        used = np.ascontiguousarray(vertices[is_used].T)
        low = used.min(1)
        high = used.max(1)
        rough_centre = (low + high) / 2
        rough_size = float(np.abs(high - low).max()) or 1.0
        vertices = single(np.clip((vertices - rough_centre) / rough_size, -1, 1))  # Only unused ones are clipped.

        normals = face_normals(vertices, triangles)
        areas = np.sqrt(row_dots(normals, normals), dtype=float) / 2
        if not areas.sum() > 0:
            raise HeraError("The mesh is flat: its faces have no area.")
        points, chosen = scatter(np.random.default_rng(0), vertices, triangles, areas, count)

        # The box lies along the model's own axes and not the file's, so that turning the model changes nothing.
        centroid = points.mean(0)
        measured = points[:_POINTS_MEASURED]
        extents = np.ptp((measured - centroid) @ principal_axes(measured), axis=0)
        if extents.min() < _FLATTEST * extents.max():
            raise HeraError("The mesh is flat, so it holds no face.")
        diagonal = float(np.linalg.norm(extents))
        return cls(
            points=single((points - centroid) / diagonal),
            normals=single(unit(normals[chosen] / areas[chosen, None])),
            area=areas.sum() / diagonal**2,
            centre=rough_centre + rough_size * centroid,
            size=rough_size * diagonal,
        )

    def from_mesh(self, points: Array) -> Array:
        """Take (..., 3) points from the mesh's own coordinates to the surface's."""
        return (points - self.centre) / self.size

    def part(self, is_kept: Array) -> "Surface":
        """The points that an (N,) mask keeps, where they are."""
        return Surface(self.points[is_kept], self.normals[is_kept], self.area * is_kept.mean(), self.centre, self.size)

    def count_for(self, spacing: float) -> int:
        """How many of the points it takes for them to lie about `spacing` apart."""
        return int(min(len(self.points), self.area / spacing**2 + 1))

    def tree(self, spacing: float) -> cKDTree:
        """A k-d tree over enough of the first points for them to lie `spacing` apart or closer."""
        # Rounding up to a power of two lets a few trees serve every spacing.
        power_of_two = 1 << (self.count_for(spacing) - 1).bit_length()
        count = min(len(self.points), power_of_two)
        if count not in self._trees:
            self._trees[count] = cKDTree(self.points[:count], leafsize=32, balanced_tree=False, compact_nodes=False)
        return self._trees[count]

    def near(self, centre: Array, radius: float, spacing: float) -> Array:
        """The (M, 3) points within a ball, about `spacing` apart."""
        # One product with all the points is quicker than a tree's list of those that it finds.
        ball = single(np.r_[-2 * centre, 1])
        squared_distances = ball @ self._lifted[:, : self.count_for(spacing)]  # each less |centre|^2
        return self.points.take(np.flatnonzero(squared_distances < radius**2 - float(centre @ centre)), 0)

    @cached_property
    def _lifted(self) -> Array:
        """The (4, N) x, y, z and squared length of each point."""
        return np.ascontiguousarray(np.c_[self.points, row_dots(self.points, self.points)].T)
