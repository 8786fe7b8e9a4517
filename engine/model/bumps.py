"""A smooth warp of space: a sum of Gaussian bumps, one on each coarse point of an ear. Release 0.1's detail is one.

A warp whose Jacobian's symmetric part is positive definite never takes two points to one place, so it cannot fold the
surface.
"""

import numpy as np

from ..geometry.arrays import Array, single
from .ear_model import COARSE_POINT_COUNT, EarModel

_BUMP_WIDTH_MM = 3.4
_MOST_SQUEEZE = 0.65


def bump_centres(model: EarModel, surface: Array) -> Array:
    return surface[model.dense_points[:COARSE_POINT_COUNT]]


def bumps(points: Array, centres: Array) -> Array:
    """(N, C) the height of each bump at each point."""
    points, centres = single(points) / _BUMP_WIDTH_MM, single(centres) / _BUMP_WIDTH_MM
    exponent = (
        np.c_[points, np.square(points).sum(1), np.ones_like(points[:, 0])]
        @ np.r_[centres.T, single([np.full(len(centres), -0.5), -0.5 * np.square(centres).sum(1)])]
    )
    # Smaller values would be denormal in products, which is many times slower.
    return np.exp(np.maximum(exponent, -30, out=exponent), out=exponent)


def without_folds(model: EarModel, surface: Array, detail: Array) -> Array:
    """The detail, weakened if it would squeeze any part of the ear too far."""
    centres, points = bump_centres(model, surface), surface[: len(model.cage_mean)]
    heights = bumps(points, centres)
    towards_centres = heights @ single(detail[:, :, None] * centres[:, None]).reshape(-1, 9)
    jacobian = towards_centres.reshape(-1, 3, 3) - (heights @ single(detail))[:, :, None] * points[:, None]
    strain = (jacobian + jacobian.swapaxes(1, 2)) / (2 * _BUMP_WIDTH_MM**2)
    suspect = strain[np.linalg.norm(strain, axis=(1, 2)) > _MOST_SQUEEZE]
    return detail * _MOST_SQUEEZE / -np.linalg.eigvalsh(suspect).min(initial=-_MOST_SQUEEZE)
