"""The linear solve inside each round of a robust fit."""

import numpy as np

from .arrays import Array

_BLOCK_PIVOTS = 15
_MOST_PIVOTS = 500
_TOLERANCE = 1e-10


def weighted_ridge(design: Array, targets: Array, weights: Array, damping: float) -> Array:
    """The (K,) x that minimises sum(weights * (design @ x - targets)^2) + damping * |x|^2, for an (N, K) design."""
    hessian = design.T * weights @ design + damping * np.eye(design.shape[1])
    return np.linalg.solve(hessian, design.T @ (weights * targets))


def non_negative_least_squares(normal_matrix: Array, moments: Array) -> Array:
    """The (K,) values, none below 0, that minimise x' A x - 2 b' x, for a positive definite (K, K) A and a (K,) b.

    This is block principal pivoting. SciPy has a solver too, but takes longer to import than a bake does to run.
    """
    is_free = np.ones(len(moments), bool)
    for attempt in range(_MOST_PIVOTS):
        values = np.zeros(len(moments))
        values[is_free] = np.linalg.solve(normal_matrix[np.ix_(is_free, is_free)], moments[is_free])
        slopes = normal_matrix @ values - moments
        wrong = np.flatnonzero(np.where(is_free, values, slopes) < -_TOLERANCE)
        if not len(wrong):
            break
        # Changing all at once is quick but can cycle. Changing only the last cannot (Murty's rule).
        is_free[wrong if attempt < _BLOCK_PIVOTS else wrong[-1]] ^= True
    return np.maximum(values, 0)
