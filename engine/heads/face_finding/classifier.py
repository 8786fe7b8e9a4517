"""Guo et al.'s classifier: AdaBoost over thresholded Gaussians of geometric contexts (their eqs. 8 and 9).

Each weak classifier looks at one feature. It says "face" if the context there is close to a Gaussian's mean, by the
Mahalanobis distance. `learning/modelling/face_boosting.py` chooses them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from .context import contexts

_CHUNK = 128  # depth maps


@dataclass(frozen=True)
class Classifier:
    """K weak classifiers. The fields' names are keys in `face_finder.npz`."""

    features: Array  # (K, 3) rows of `FEATURES`
    means: Array  # (K, 8)
    whiteners: Array  # (K, 8, 8) square roots of the inverse covariances
    limits: Array  # (K,) on the squared Mahalanobis distance, which is the same as a threshold on the density
    votes: Array  # (K,) summing to 1

    def __call__(self, depths: Array) -> Array:
        """For each of N depth maps, give the share of the votes that call it a face."""
        scores: list[Array] = [np.zeros(0)]  # N may be 0
        for seen in contexts_in_chunks(depths, self.features):
            says_face = squared_mahalanobis(seen, self.means, self.whiteners) < self.limits[:, None]
            scores.append(self.votes @ says_face)
        return np.concatenate(scores)


def squared_mahalanobis(seen: Array, means: Array, whiteners: Array) -> Array:
    """The (F, N) squared distances of (F, N, 8) contexts from F Gaussians."""
    return np.square((seen - means[:, None]) @ whiteners).sum(2)


def contexts_in_chunks(depths: Array, features: Array) -> Iterator[Array]:
    """Yield the (F, n, 8) contexts of a few depth maps at a time, to bound the memory."""
    for start in range(0, len(depths), _CHUNK):
        yield contexts(depths[start : start + _CHUNK], features).swapaxes(0, 1)
