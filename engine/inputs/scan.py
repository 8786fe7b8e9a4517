"""A scanned mesh, and its colours."""

import io
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..geometry.arrays import Array
from ..geometry.images import sampled
from ..geometry.mesh import cluster_vertices, half_edges, without_loose_vertices
from ..geometry.transforms import transformed


@dataclass(frozen=True)
class Scan:
    vertices: Array  # (V, 3) in any unit
    triangles: Array  # (T, 3)

    def packed(self) -> bytes:
        """Pack the scan for its way to a worker."""
        file = io.BytesIO()
        np.savez(file, vertices=self.vertices, triangles=self.triangles)
        return file.getvalue()

    @classmethod
    def unpacked(cls, content: bytes) -> "Scan":
        return cls(**np.load(io.BytesIO(content)))

    def within(self, centre: Array, radius: float) -> "Scan":
        """Keep the triangles that have a corner inside a ball."""
        is_inside = np.square(self.vertices - centre).sum(1) < radius**2
        return self.part(is_inside[self.triangles].any(1))

    def part(self, is_kept: Array) -> "Scan":
        """Keep some of the triangles, and only the vertices that they use."""
        used, triangles = without_loose_vertices(self.triangles[is_kept])
        return Scan(self.vertices[used], triangles)

    def moved(self, matrix: Array) -> "Scan":
        """Apply a 4 x 4 similarity. After a reflection the triangles are reversed, so that they still face out."""
        triangles = self.triangles if np.linalg.det(matrix) > 0 else self.triangles[:, ::-1]
        return Scan(transformed(self.vertices, matrix), triangles)

    def welded(self, cell: float) -> "Scan":
        """Merge the vertices in each cube of side `cell`, which also averages noise away."""
        return Scan(*cluster_vertices(self.vertices, self.triangles, cell))

    def consistently_wound(self) -> "Scan":
        """Wind all the triangles of each connected piece in the way that most of them were."""
        is_reversed = _against_the_majority(self.triangles, len(self.vertices))
        return Scan(self.vertices, np.where(is_reversed[:, None], self.triangles[:, ::-1], self.triangles))


def _against_the_majority(triangles: Array, vertex_count: int) -> Array:
    """Find which of the (T, 3) triangles are wound against most of their piece.

    A graph has two nodes for each triangle: node t is triangle t as it is, and node T + t is the same reversed. Links
    join the neighbours whose windings agree. Each piece of the mesh then gives two components, one for each way of
    winding it, and the one that keeps more triangles as they are wins.
    """
    count = len(triangles)
    first, second, is_opposed = _neighbours(triangles, vertex_count)
    agrees_with_first = np.where(is_opposed, second + count, second)
    agrees_with_reversed_first = np.where(is_opposed, second, second + count)
    starts = np.r_[first, first + count]
    ends = np.r_[agrees_with_first, agrees_with_reversed_first]
    links = sparse.coo_array((np.ones(len(starts)), (starts, ends)), shape=(2 * count, 2 * count))
    component_count, components = connected_components(links, directed=False)
    as_it_is, when_reversed = components.reshape(2, count)

    tie_breakers = np.arange(component_count) / (4 * count)  # each less than one vote
    votes = np.bincount(as_it_is, minlength=component_count) + tie_breakers
    return votes[when_reversed] > votes[as_it_is]


def _neighbours(triangles: Array, vertex_count: int) -> tuple[Array, Array, Array]:
    """For each edge that just two triangles share, return the one, the other, and whether their windings differ."""
    directed = half_edges(triangles)  # (3T, 2); half-edge h belongs to triangle h // 3
    keys = directed.min(1).astype(np.int64) * vertex_count + directed.max(1)
    _, edge_of_half_edge, uses = np.unique(keys, return_inverse=True, return_counts=True)
    by_edge = np.argsort(edge_of_half_edge, kind="stable")
    first, second = by_edge[uses[edge_of_half_edge[by_edge]] == 2].reshape(-1, 2).T
    # Triangles that are wound alike run along their shared edge in opposite directions.
    is_opposed = directed[first, 0] == directed[second, 0]
    return first // 3, second // 3, is_opposed


@dataclass(frozen=True)
class Coat:
    """The colours of some of a scan's triangles. Each corner has either a colour or a place in a texture."""

    corners: Array  # (T, 3, 3) the triangles' corners, in the scan's coordinates
    values: Array  # (T, 3, 3) sRGB from 0 to 1, or (T, 3, 2) UVs if there is a texture
    texture: Array | None = None  # (H, W, 3) sRGB bytes, from the top row down

    def colours_at(self, triangles: Array, weights: Array) -> Array:
        """Return the (N, 3) sRGB colours at (N, 3) barycentric coordinates in (N,) triangles."""
        values = np.einsum("nk,nkc->nc", weights, self.values[triangles])
        if self.texture is None:
            return values
        height, width, _ = self.texture.shape
        wrapped = (values * [1, -1]) % 1  # The texture repeats, and its rows run against v.
        return sampled(self.texture, wrapped * (width, height)) / 255
