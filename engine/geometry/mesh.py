"""Topology and normals of polygon meshes, whose faces run anticlockwise seen from outside."""

import numpy as np

from .arrays import Array, group_means, unit


def triangulate(faces: Array) -> Array:
    """Split (F, K) polygons into fans of triangles, each face's triangles side by side."""
    fan = [(0, corner, corner + 1) for corner in range(1, faces.shape[1] - 1)]
    return faces[:, fan].reshape(-1, 3)


def half_edges(faces: Array) -> Array:
    """The (F * K, 2) directed edges, in the order of the faces' corners."""
    return np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2)


def unique_edges(faces: Array) -> tuple[Array, Array, Array]:
    """The (E, 2) edges, the (F, K) edge that leaves each corner, and how many faces share each edge."""
    edges, edge_of_corner, uses = np.unique(
        np.sort(half_edges(faces), axis=1), axis=0, return_inverse=True, return_counts=True
    )
    return edges, edge_of_corner.reshape(faces.shape), uses


def boundary_vertices(faces: Array) -> Array:
    edges, _, uses = unique_edges(faces)
    return np.unique(edges[uses == 1])


def boundary_loops(faces: Array) -> list[Array]:
    """The vertices of each open border, in the direction of its faces."""
    _, edge_of_corner, uses = unique_edges(faces)
    is_open = uses[edge_of_corner.ravel()] == 1
    following = dict(half_edges(faces)[is_open].tolist())
    loops = []
    while following:
        loop = [min(following)]
        while (vertex := following.pop(loop[-1])) != loop[0]:
            loop.append(vertex)
        loops.append(np.array(loop))
    return loops


def rewound(faces: Array) -> Array:
    """The (F, K) polygons facing the other way. Each keeps its first corner, and so is triangulated as before."""
    return np.roll(faces[:, ::-1], 1, axis=1)


def without_loose_vertices(faces: Array) -> tuple[Array, Array]:
    """The vertices that (F, K) faces use, and the faces with their corners numbered among those."""
    is_used = np.bincount(faces.ravel()) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[faces]


def face_normals(vertices: Array, triangles: Array) -> Array:
    """The (T, 3) normals, each twice as long as its triangle's area."""
    first, second, third = (vertices.take(corner, axis=0) for corner in triangles.T)
    return np.cross(second - first, third - first)


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """The (V, 3) unit normals, to which each triangle adds by its area."""
    corners = triangles.ravel()
    normals = face_normals(vertices, triangles)
    sums = [np.bincount(corners, weights=axis.repeat(3), minlength=len(vertices)) for axis in normals.T]
    return unit(np.stack(sums, axis=1)).astype(vertices.dtype)


def cluster_vertices(vertices: Array, triangles: Array, cell: float) -> tuple[Array, Array]:
    """Simplify a mesh by merging the vertices in each cube of side `cell` into their mean (Rossignac and Borrel)."""
    if not len(triangles):
        return vertices, triangles
    cubes = ((vertices - vertices.min(0)) / cell).astype(np.int64)
    keys = (cubes[:, 0] << 42) + (cubes[:, 1] << 21) + cubes[:, 2]  # one integer sorts faster than three
    _, cluster, counts = np.unique(keys, return_inverse=True, return_counts=True)
    corners = cluster[triangles]
    has_three_corners = (corners != np.roll(corners, 1, axis=1)).all(1)
    return group_means(vertices, cluster, counts), corners[has_three_corners]


def scatter_weights(rng: np.random.Generator, areas: Array, count: int) -> tuple[Array, Array]:
    """Spread points evenly over triangles of (T,) areas, in random order.

    Return the (count,) triangle of each point, and its (count, 3) barycentric coordinates.
    """
    # Systematic sampling: equal steps through the running total give each triangle its fair share.
    running_area = np.cumsum(areas)
    steps = (np.arange(count) + 0.5) * (running_area[-1] / count)
    chosen = rng.permutation(np.searchsorted(running_area, steps))
    along = np.sqrt(rng.random(count))
    across = rng.random(count)
    return chosen, np.c_[1 - along, along * (1 - across), along * across]


def scatter(
    rng: np.random.Generator, vertices: Array, triangles: Array, areas: Array, count: int
) -> tuple[Array, Array]:
    """Spread (count, 3) points evenly over a mesh, in random order. Return them, and the triangle of each."""
    chosen, weights = scatter_weights(rng, areas, count)
    corners = vertices.take(triangles.take(chosen, 0), 0)
    return np.einsum("nk,nkc->nc", weights, corners), chosen
