"""Outlines on the side of a head, seen from outside: only x and y count."""

import numpy as np
from scipy.spatial import ConvexHull

from ...geometry.arrays import Array
from ...geometry.loops import interpolate_by_bearing

_POINTS_PER_EDGE = 8


def hull(points: Array) -> Array:
    """The (H, 2) corners of the convex hull of (N, 2 or 3) points, anticlockwise."""
    return points[ConvexHull(points[:, :2]).vertices, :2]


def distance_outside(outline: Array, points: Array) -> Array:
    """How far each of (N, 2 or 3) points lies beyond an outline's convex hull. Inside is negative."""
    x, y = np.ascontiguousarray(points[:, :2].T)
    distances = np.full(len(points), -np.inf)
    for normal_x, normal_y, offset in ConvexHull(outline[:, :2]).equations:
        np.maximum(distances, normal_x * x + normal_y * y + offset, out=distances)
    return distances


def along_edges(loop: Array) -> Array:
    """Points all along the edges of an (L, D) loop, in order."""
    shares = np.arange(_POINTS_PER_EDGE)[:, None] / _POINTS_PER_EDGE
    edges = np.roll(loop, -1, 0) - loop
    return (loop[:, None] + shares * edges[:, None]).reshape(-1, loop.shape[1])


def radii_at(loop: Array, points: Array, middle: Array) -> Array:
    """The (N,) distances from the (2,) middle to a loop, at the bearings of (N, 2 or 3) points."""
    outline = along_edges(loop[:, :2])
    radii = np.linalg.norm(outline - middle, axis=1, keepdims=True)
    return interpolate_by_bearing(radii, outline, points, middle)[:, 0]
