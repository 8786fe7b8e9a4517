"""Finds where a surface passes through itself."""

import numpy as np
from scipy.spatial import cKDTree

from .arrays import Array

_SIZE_BANDS = 6


def crossing_triangles(vertices: Array, triangles: Array) -> Array:
    """The (N, 2) pairs of triangles that share no vertex and cut through each other."""
    corners = vertices[triangles].astype(np.float64)  # (T, 3, 3)
    centres = corners.mean(1)
    radii = np.linalg.norm(corners - centres[:, None], axis=2).max(1)
    first, second = touching_spheres(centres, radii).T
    low = corners.min(1)
    high = corners.max(1)
    for axis in range(3):
        boxes_overlap = (low[first, axis] <= high[second, axis]) & (low[second, axis] <= high[first, axis])
        first = first[boxes_overlap]
        second = second[boxes_overlap]
    share_no_vertex = (triangles[first][:, :, None] != triangles[second][:, None]).all((1, 2))
    first = first[share_no_vertex]
    second = second[share_no_vertex]
    do_cross = _edge_pierces(corners[first], corners[second]) | _edge_pierces(corners[second], corners[first])
    return np.stack([first[do_cross], second[do_cross]], axis=1)


def touching_spheres(centres: Array, radii: Array) -> Array:
    """The (N, 2) pairs of spheres that may touch.

    They are searched in bands of like size, so that a few large ones do not widen the search for all.
    """
    bands = [band for band in np.array_split(np.argsort(radii), _SIZE_BANDS) if len(band)]
    trees = [cKDTree(centres[band]) for band in bands]
    reaches = [radii[band[-1]] for band in bands]
    pairs = [np.zeros((0, 2), int)]
    for index, (band, tree, reach) in enumerate(zip(bands, trees, reaches, strict=True)):
        pairs.append(band[tree.query_pairs(2 * reach, output_type="ndarray")])
        for smaller in range(index):
            near = tree.sparse_distance_matrix(trees[smaller], reach + reaches[smaller], output_type="ndarray")
            pairs.append(np.stack([band[near["i"]], bands[smaller][near["j"]]], axis=1))
    return np.concatenate(pairs)


def _edge_pierces(piercing: Array, pierced: Array) -> Array:
    """Whether an edge of each (N, 3, 3) triangle passes through its partner (Moller and Trumbore's test).

    It solves start + along * edge = u * side_u + v * side_v by Cramer's rule, for the three edges at once.
    """
    origin = pierced[:, :1]
    side_u = pierced[:, 1:2] - origin  # (N, 1, 3)
    side_v = pierced[:, 2:3] - origin
    start = piercing - origin  # (N, 3, 3)
    edge = np.roll(piercing, -1, axis=1) - piercing

    edge_cross_v = np.cross(edge, side_v)
    start_cross_u = np.cross(start, side_u)
    determinant = (edge_cross_v * side_u).sum(-1)
    is_parallel = np.abs(determinant) < 1e-12
    determinant = np.where(is_parallel, np.inf, determinant)
    u = (start * edge_cross_v).sum(-1) / determinant
    v = (edge * start_cross_u).sum(-1) / determinant
    along = (side_v * start_cross_u).sum(-1) / determinant
    is_in_triangle = (u > 0) & (v > 0) & (u + v < 1)
    is_on_edge = (along > 0) & (along < 1)
    return (is_in_triangle & is_on_edge).any(1)
