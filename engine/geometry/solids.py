"""Closed meshes, in mm: how simple ones are built, and what is asked of whoever does booleans on them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from .arrays import Array, single
from .hinges import edge_keys, is_closed
from .mesh import half_edges, triangulate, without_loose_vertices
from .stitching import fan, quad_strip
from .transforms import transformed

_SEGMENTS = 32  # of a circle
_SHORTEST_EDGE_MM = 1e-3
_TETRAHEDRON = 4  # vertices
_LEAST_SEPARATION_MM = 1e-4  # between two vertices; float32 resolves a tenth of it


class Solid(NamedTuple):
    vertices: Array  # (V, 3)
    triangles: Array  # (T, 3), anticlockwise from outside

    @property
    def volume(self) -> float:
        return float(np.linalg.det(self.vertices[self.triangles].astype(float)).sum() / 6)

    @property
    def is_closed(self) -> bool:
        """Whether every edge has just two faces, which are wound alike."""
        return len(self.triangles) > 0 and is_closed(self.triangles)

    def moved(self, matrix: Array) -> "Solid":
        """Apply a 4 x 4 matrix. After a reflection the solid still faces out."""
        triangles = self.triangles if np.linalg.det(matrix) > 0 else self.triangles[:, ::-1]
        return Solid(transformed(self.vertices, matrix), triangles)

    def shells(self) -> list["Solid"]:
        """The unconnected surfaces, from the largest volume down. A closed hollow's volume is negative."""
        shell = piece_of_triangles(self.triangles)
        shells = [_of_used_vertices(self.vertices, self.triangles[shell == number]) for number in np.unique(shell)]
        return sorted(shells, key=lambda each: -each.volume)

    def without_specks(self) -> "Solid":
        """Collapse the edges that are too short for float32 to give their faces a direction."""
        vertices, triangles = self
        while len(edges := _collapsible_edges(vertices, triangles)):
            merged = np.arange(len(vertices))
            merged[edges[:, 1]] = edges[:, 0]
            triangles = merged[triangles]
            triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(1)]
        return _of_used_vertices(vertices, triangles)

    def storable(self) -> "Solid":
        """The solid in float32, with no two vertices in one place. An STL file's reader would merge those."""
        vertices = single(self.vertices).copy()
        rng = np.random.default_rng(0)
        while len(pairs := cKDTree(vertices).query_pairs(_LEAST_SEPARATION_MM, output_type="ndarray")):
            crowded = np.unique(pairs[:, 1])
            vertices[crowded] += rng.normal(0, _LEAST_SEPARATION_MM, (len(crowded), 3))
        return Solid(vertices, self.triangles)


class Modeller(Protocol):
    """The operations that the engine leaves to Blender. Each gives a closed mesh, or raises HeraError."""

    def union(self, solids: Sequence[Solid]) -> Solid: ...

    def difference(self, solid: Solid, cutter: Solid) -> Solid: ...

    def decimated(self, solid: Solid, triangle_count: int) -> Solid: ...


def solid_to(vertices: Array, triangles: Array, level: float) -> Solid:
    """All that lies between an open surface which faces up, and a level that is wholly under it or over it."""
    border = border_edges(triangles)
    corners, ends = np.unique(border, return_inverse=True)
    ends = len(vertices) + ends.reshape(-1, 2)  # (B, 2) the border's edges, on the level
    on_level = np.c_[vertices[corners, :2], np.full(len(corners), level)]
    walls = triangulate(np.c_[border[:, ::-1], ends])
    lid = np.c_[ends[:, ::-1], np.full(len(ends), len(vertices) + len(corners))]
    closed = np.vstack([triangles, walls, lid])
    is_over = level > vertices[corners, 2].mean()
    return _of_used_vertices(np.vstack([vertices, on_level, on_level.mean(0)]), closed[:, ::-1] if is_over else closed)


def turned(start: Array, axis: Array, profile: Sequence[tuple[float, float]]) -> Solid:
    """A solid of revolution. Each step of its profile is a distance from `start` along the unit axis, and a radius."""
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS, endpoint=False)
    rings = [np.c_[radius * np.cos(angles), radius * np.sin(angles), np.full(_SEGMENTS, z)] for z, radius in profile]
    loops = np.arange(len(rings) * _SEGMENTS).reshape(-1, _SEGMENTS)[:, ::-1]
    strips = [triangulate(quad_strip(*pair)) for pair in pairwise(loops)]
    ends = [fan(loops[0, ::-1], apex=loops.size), fan(loops[-1], apex=loops.size + 1)]
    upright = np.vstack([*rings, rings[0].mean(0), rings[-1].mean(0)])
    turn, _ = Rotation.align_vectors([axis], [[0, 0, 1]])
    return Solid(start + turn.apply(upright), np.vstack([*strips, *ends]))


def side_by_side(solids: Sequence[Solid]) -> Solid:
    """One mesh of solids that do not overlap."""
    firsts = np.cumsum([0, *(len(solid.vertices) for solid in solids)])
    triangles = [solid.triangles + first for solid, first in zip(solids, firsts, strict=False)]
    return Solid(np.vstack([solid.vertices for solid in solids]), np.vstack(triangles))


def border_edges(triangles: Array) -> Array:
    """The (B, 2) directed edges that belong to only one triangle."""
    edges = half_edges(triangles)
    _, edge, uses = np.unique(edge_keys(*edges.T), return_inverse=True, return_counts=True)
    return edges[uses[edge] == 1]


def piece_of_triangles(triangles: Array) -> Array:
    """The (T,) number of the connected piece that each triangle is in."""
    return connected_components(_adjacency(triangles), directed=False)[1][triangles[:, 0]]


def _of_used_vertices(vertices: Array, triangles: Array) -> Solid:
    used, renumbered = without_loose_vertices(triangles)
    return Solid(vertices[used], renumbered)


def _collapsible_edges(vertices: Array, triangles: Array) -> Array:
    """Some (N, 2) short edges of a closed mesh, far enough apart to be collapsed at once without pinching it."""
    edges = half_edges(triangles)
    is_short = np.linalg.norm(vertices[edges[:, 0]] - vertices[edges[:, 1]], axis=1) < _SHORTEST_EDGE_MM
    neighbours = _adjacency(triangles).tocsr()
    taken: set[int] = set()
    chosen = []
    for edge in edges[is_short].tolist():
        first, second = (set(neighbours.indices[slice(*neighbours.indptr[end : end + 2])].tolist()) for end in edge)
        # The link condition: the ends share no neighbour but the tips of the edge's own two triangles.
        if len(first & second) == 2 and len(first | second) > _TETRAHEDRON and taken.isdisjoint(edge):
            chosen.append(edge)
            taken |= first | second
    return np.array(chosen)


def _adjacency(triangles: Array) -> sparse.coo_array:
    starts, ends = half_edges(triangles).T
    count = triangles.max() + 1
    return sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(count, count))
