"""Topology and normals of polygon meshes, whose faces run anticlockwise seen from outside."""

import numpy as np

from .arrays import Array, unit


def triangulate(faces: Array) -> Array:
    """Split (F, K) polygons into fans of triangles, each face's triangles side by side."""
    fan = [(0, corner, corner + 1) for corner in range(1, faces.shape[1] - 1)]
    return faces[:, fan].reshape(-1, 3)


def half_edges(faces: Array) -> Array:
    """(F * K, 2) directed edges, in the order of the faces' corners."""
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
    following = dict(half_edges(faces)[uses[edge_of_corner.ravel()] == 1].tolist())
    loops = []
    while following:
        loop = [min(following)]
        while (vertex := following.pop(loop[-1])) != loop[0]:
            loop.append(vertex)
        loops.append(np.array(loop))
    return loops


def face_normals(vertices: Array, triangles: Array) -> Array:
    """(T, 3) normals, each twice as long as its triangle's area."""
    first, second, third = (vertices.take(corner, axis=0) for corner in triangles.T)
    return np.cross(second - first, third - first)


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """(V, 3) unit normals, weighted by area."""
    corners = triangles.ravel()
    sums = [np.bincount(corners, axis.repeat(3), len(vertices)) for axis in face_normals(vertices, triangles).T]
    return unit(np.stack(sums, axis=1)).astype(vertices.dtype)


def cluster_vertices(vertices: Array, triangles: Array, cell: float) -> tuple[Array, Array]:
    """The mesh with the vertices in each cube of side `cell` merged into their mean (Rossignac and Borrel)."""
    if not len(triangles):
        return vertices, triangles
    cubes = ((vertices - vertices.min(0)) / cell).astype(np.int64)
    keys = (cubes[:, 0] << 42) + (cubes[:, 1] << 21) + cubes[:, 2]
    _, cluster, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(cluster, axis) for axis in vertices.T], axis=1) / counts[:, None]
    corners = cluster[triangles]
    return means, corners[(corners != np.roll(corners, 1, axis=1)).all(1)]


def scatter_weights(rng: np.random.Generator, areas: Array, count: int) -> tuple[Array, Array]:
    """Points spread evenly, in random order: the triangle of each, and its (count, 3) barycentric coordinates."""
    shares = np.cumsum(areas)
    chosen = rng.permutation(np.searchsorted(shares, (np.arange(count) + 0.5) * (shares[-1] / count)))
    along = np.sqrt(rng.random(count))
    across = rng.random(count)
    return chosen, np.c_[1 - along, along * (1 - across), along * across]


def scatter(
    rng: np.random.Generator, vertices: Array, triangles: Array, areas: Array, count: int
) -> tuple[Array, Array]:
    """Points spread evenly, in random order, and the triangle of each."""
    chosen, weights = scatter_weights(rng, areas, count)
    return np.einsum("nk,nkc->nc", weights, vertices.take(triangles.take(chosen, 0), 0)), chosen
