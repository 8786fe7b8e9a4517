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
from .mesh import half_edges, triangulate
from .stitching import fan, quad_strip
from .transforms import transformed

_SEGMENTS = 32  # of a circle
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
        forwards, backwards = _edge_keys(half_edges(self.triangles))
        forwards.sort()
        return len(forwards) > 0 and bool(np.diff(forwards).all()) and np.array_equal(forwards, np.sort(backwards))

    def moved(self, matrix: Array) -> "Solid":
        """Apply a 4 x 4 matrix. After a reflection the solid still faces out."""
        triangles = self.triangles if np.linalg.det(matrix) > 0 else self.triangles[:, ::-1]
        return Solid(transformed(self.vertices, matrix), triangles)

    def shells(self) -> list["Solid"]:
        """The unconnected surfaces, from the largest volume down. A closed hollow's volume is negative."""
        shell = piece_of_triangles(self.triangles)
        shells = [Solid(*compacted(self.vertices, self.triangles[shell == number])) for number in np.unique(shell)]
        return sorted(shells, key=lambda each: -each.volume)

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
    is_over = level > vertices[:, 2].mean()
    return Solid(np.vstack([vertices, on_level, on_level.mean(0)]), closed[:, ::-1] if is_over else closed)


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


def border_edges(triangles: Array) -> Array:
    """The (B, 2) directed edges that no other triangle runs back along."""
    edges = half_edges(triangles)
    return edges[~np.isin(*_edge_keys(edges))]


def piece_of_triangles(triangles: Array) -> Array:
    """The (T,) number of the connected piece that each triangle is in."""
    starts, ends = half_edges(triangles).T
    count = triangles.max() + 1
    links = sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(count, count))
    return connected_components(links, directed=False)[1][triangles[:, 0]]


def compacted(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """Leave out the vertices that no triangle uses."""
    used, renumbered = np.unique(triangles, return_inverse=True)
    return vertices[used], renumbered.reshape(-1, 3)


def _edge_keys(edges: Array) -> tuple[Array, Array]:
    """One integer for each of (E, 2) directed edges, and one for its reverse."""
    starts, ends = edges.astype(np.int64).T
    return (starts << 32) + ends, (ends << 32) + starts
