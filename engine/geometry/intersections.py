"""Finds where a surface passes through itself."""

import numpy as np
from scipy.spatial import cKDTree

from .arrays import Array


def crossing_triangles(vertices: Array, triangles: Array) -> Array:
    """(N, 2) pairs of triangles that share no vertex and cut through each other."""
    corners = vertices[triangles].astype(np.float64)
    first, second = _nearby_pairs(corners)
    low, high = corners.min(1), corners.max(1)
    for axis in range(3):
        overlap = (low[first, axis] <= high[second, axis]) & (low[second, axis] <= high[first, axis])
        first, second = first[overlap], second[overlap]
    apart = (triangles[first][:, :, None] != triangles[second][:, None]).all((1, 2))
    first, second = first[apart], second[apart]
    crossing = _edge_pierces(corners[first], corners[second]) | _edge_pierces(corners[second], corners[first])
    return np.stack([first[crossing], second[crossing]], axis=1)


def _nearby_pairs(corners: Array) -> tuple[Array, Array]:
    """Every pair whose bounding spheres may touch. Triangles are banded by size so that a few large ones stay cheap."""
    centres = corners.mean(1)
    radii = np.linalg.norm(corners - centres[:, None], axis=2).max(1)
    bands = [band for band in np.array_split(np.argsort(radii), 6) if len(band)]
    trees = [cKDTree(centres[band]) for band in bands]
    pairs = []
    for index, (band, tree) in enumerate(zip(bands, trees, strict=True)):
        pairs.append(band[tree.query_pairs(2 * radii[band[-1]], output_type="ndarray")])
        for smaller, other in zip(bands[:index], trees, strict=False):
            near = tree.sparse_distance_matrix(other, radii[band[-1]] + radii[smaller[-1]], output_type="ndarray")
            pairs.append(np.stack([band[near["i"]], smaller[near["j"]]], axis=1))
    first, second = np.concatenate(pairs).T
    return first, second


def _edge_pierces(piercing: Array, pierced: Array) -> Array:
    """Whether an edge of each (N, 3, 3) triangle passes through its partner (Moller and Trumbore's test)."""
    side_u, side_v = (pierced[:, corner, None] - pierced[:, :1] for corner in (1, 2))
    start, step = piercing - pierced[:, :1], np.roll(piercing, -1, axis=1) - piercing
    across_v, across_u = np.cross(step, side_v), np.cross(start, side_u)
    volume = (across_v * side_u).sum(-1)
    volume = np.where(np.abs(volume) < 1e-12, np.inf, volume)
    u, v = (start * across_v).sum(-1) / volume, (step * across_u).sum(-1) / volume
    along = (side_v * across_u).sum(-1) / volume
    return ((u > 0) & (v > 0) & (u + v < 1) & (along > 0) & (along < 1)).any(1)
