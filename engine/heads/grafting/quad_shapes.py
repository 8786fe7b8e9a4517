"""Moves the vertices of a flat mesh until its faces are convex, and as square as they can be.

A corner with sides a and b costs  (|a|² + |b|²) / (a x b),  which is least for a square and has no bound as the corner
flattens. The denominator is kept positive by a softening that shrinks in stages, so that a folded start can come
undone. This follows Garanzha and others, "Foldover-free maps in 50 lines of code" (2021).
"""

import numpy as np
from scipy.optimize import minimize

from ...geometry.arrays import Array, group_sums

_SOFTENINGS = (0.5, 0.1, 0.01)  # as shares of the product of a corner's sides
_ITERATIONS = 40  # for each


def squared_up(places: Array, faces: list[list[int]], is_free: Array) -> Array:
    """Return the (V, 2) places with the free ones moved. The faces run anticlockwise."""
    corners = _corners(faces)
    places = places.astype(float)
    side_lengths = np.linalg.norm(places[corners[:, 1:]] - places[corners[:, :1]], axis=2).mean(1)
    # Each vertex moves in units of its own sides, so that large and small faces settle at the same pace.
    vertices = corners[:, 0]
    units = (np.bincount(vertices, side_lengths) / np.bincount(vertices))[is_free, None]

    def cost(moved: Array, softening: float) -> tuple[float, Array]:
        places[is_free] = moved.reshape(-1, 2) * units
        total, gradient = corner_cost(places, corners, softening * side_lengths**2)
        return total, (gradient[is_free] * units).ravel()

    moved = (places[is_free] / units).ravel()
    for softening in _SOFTENINGS:
        moved = minimize(cost, moved, (softening,), "L-BFGS-B", jac=True, options={"maxiter": _ITERATIONS}).x
    places[is_free] = moved.reshape(-1, 2) * units
    return places


def is_folded(places: Array, faces: list[list[int]]) -> bool:
    """Say whether any corner is flat or turns the wrong way."""
    here, following, before = places[_corners(faces).T]
    return bool((_cross(following - here, before - here) <= 0).any())


def corner_cost(places: Array, corners: Array, softenings: Array) -> tuple[float, Array]:
    """The cost of (C, 3) corners with (C,) softenings in mm², and its (V, 2) gradient."""
    here, following, before = places[corners.T]
    first = following - here
    second = before - here
    areas = _cross(first, second)
    roots = np.hypot(areas, softenings)
    soft_areas = (areas + roots) / 2
    costs = (np.square(first) + np.square(second)).sum(1) / soft_areas

    by_area = (-costs / roots)[:, None]
    by_first = 2 * first / soft_areas[:, None] + by_area * second[:, ::-1] * [1, -1]
    by_second = 2 * second / soft_areas[:, None] + by_area * first[:, ::-1] * [-1, 1]
    gradient = group_sums(np.vstack([-by_first - by_second, by_first, by_second]), corners.T.ravel(), len(places))
    return float(costs.sum()), gradient


def _corners(faces: list[list[int]]) -> Array:
    """The (C, 3) vertex of each corner, the one that follows it and the one before it."""
    return np.array([(face[at - 1], face[at], face[at - 2]) for face in faces for at in range(len(face))])


def _cross(first: Array, second: Array) -> Array:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
