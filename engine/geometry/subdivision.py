"""Catmull-Clark subdivision as a sparse matrix, so that one operator serves the mean, the modes and the UVs."""

import numpy as np
from scipy import sparse

from .arrays import Array
from .mesh import unique_edges


def _averages(groups: Array, size: int) -> sparse.csr_array:
    """The matrix whose row i averages the items groups[i]."""
    count, members = groups.shape
    rows = np.repeat(np.arange(count), members)
    return sparse.csr_array((np.full(groups.size, 1 / members), (rows, groups.ravel())), shape=(count, size))


def _rows_normalised(matrix: sparse.sparray) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-12)) @ matrix)


def _choose(rows: Array, chosen: sparse.sparray, otherwise: sparse.sparray) -> sparse.sparray:
    return sparse.diags_array(rows * 1.0) @ chosen + sparse.diags_array(1.0 - rows) @ otherwise


def neighbour_average(faces: Array) -> sparse.csr_array:
    """The (V, V) matrix that replaces each vertex by the mean of its neighbours."""
    edges = unique_edges(faces)[0]
    both_ways, count = np.vstack([edges, edges[:, ::-1]]), faces.max() + 1
    return _rows_normalised(sparse.csr_array((np.ones(len(both_ways)), tuple(both_ways.T)), shape=(count, count)))


def catmull_clark(quads: Array) -> tuple[sparse.csr_array, Array]:
    """The matrix from cage vertices to fine vertices, and the fine quads.

    The fine vertices are the cage's own, then one for each edge, then one for each face. Borders become B-splines.
    """
    count = int(quads.max()) + 1
    edges, edge_of_corner, uses = unique_edges(quads)
    centres, midpoints, identity = _averages(quads, count), _averages(edges, count), sparse.eye_array(count)

    beside_edge = _rows_normalised(_averages(edge_of_corner, len(edges)).T) @ centres
    edge_points = _choose(uses == 1, midpoints, (midpoints + beside_edge) / 2)

    valence = np.bincount(edges.ravel(), minlength=count)
    around = _rows_normalised(centres.T) @ centres + 2 * _rows_normalised(midpoints.T) @ midpoints
    inner = sparse.diags_array(1 / valence) @ (around + sparse.diags_array(valence - 3.0))
    border = midpoints[np.flatnonzero(uses == 1)]
    vertex_points = _choose(border.sum(axis=0) > 0, (identity + _rows_normalised(border.T) @ border) / 2, inner)

    leaving = count + edge_of_corner
    centre = np.broadcast_to(count + len(edges) + np.arange(len(quads))[:, None], quads.shape)
    fine = np.stack([quads, leaving, centre, np.roll(leaving, 1, axis=1)], axis=-1).reshape(-1, 4)
    return sparse.csr_array(sparse.vstack([vertex_points, edge_points, centres])), fine
