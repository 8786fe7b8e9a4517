"""Procrustes alignment."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array


@dataclass(frozen=True)
class Similarity:
    linear: Array  # acts on row vectors
    shift: Array

    def __call__(self, points: Array) -> Array:
        return points @ self.linear + self.shift


def similarity(source: Array, target: Array) -> Similarity:
    """The rotation or reflection, scale and shift that best lay (N, 3) points on their partners."""
    centred = source - source.mean(0)
    left, strengths, right = np.linalg.svd(centred.T @ (target - target.mean(0)))
    linear = left @ right * strengths.sum() / max(np.square(centred).sum(), 1e-300)
    return Similarity(linear, target.mean(0) - source.mean(0) @ linear)
