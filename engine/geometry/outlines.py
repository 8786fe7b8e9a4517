"""Convex outlines: (L, 2 or 3) loops in mm that run anticlockwise seen from +z."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import ConvexHull

from .arrays import Array, unit

_SPACING_MM = 0.7  # between vertices


def outline_round(points: Array, clearance: float, rounding: float) -> Array:
    """A convex outline `clearance` round (N, 2) points, with its corners blurred over `rounding` of its length."""
    corners = _hull(points)
    closed = np.vstack([corners, corners[:1]])
    travelled = np.r_[0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()]
    stops = np.linspace(0, travelled[-1], int(travelled[-1] / _SPACING_MM), endpoint=False)
    even = np.stack([np.interp(stops, travelled, axis) for axis in closed.T], axis=1)
    smooth = gaussian_filter1d(even, rounding / _SPACING_MM, axis=0, mode="wrap")
    along = unit(np.roll(smooth, -1, axis=0) - np.roll(smooth, 1, axis=0))
    return smooth + clearance * np.c_[along[:, 1], -along[:, 0]]


def inset(points: Array, outline: Array) -> Array:
    """How far (..., 2 or 3) points lie inside an outline. It is negative outside."""
    corners = _hull(outline[:, :2])
    along = unit(np.roll(corners, -1, axis=0) - corners)
    inwards = np.c_[-along[:, 1], along[:, 0]]
    return (points[..., :2] @ inwards.T - (corners * inwards).sum(1)).min(-1)


def _hull(points: Array) -> Array:
    return points[ConvexHull(points).vertices]
