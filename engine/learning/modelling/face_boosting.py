"""Trains a `Classifier` by discrete AdaBoost.

Guo et al. fit each feature's Gaussian once, to all the faces. Faces as varied as these make such a Gaussian too broad
to exclude much. So each round fits its own, to the examples that are still hard, and shapes it to exclude the others.
"""

import numpy as np

from ...geometry.arrays import Array, single
from ...heads.face_finding.classifier import Classifier, contexts_in_chunks, squared_mahalanobis
from ...heads.face_finding.context import FEATURES, OCTANTS

_FEATURES_TRIED = 40  # in a round
_EXAMPLES_DRAWN = 4000  # in a round, by their weights
_LEAST_VARIANCE = 0.03**2
_LEAST_CURVATURE = 0.05  # keeps a Gaussian finite along any axis on which the others spread less than faces do
_ERROR_RANGE = (1e-4, 0.499)  # keeps every vote finite and positive
_LEARNING_RATE = 0.5  # Half steps keep a few odd examples from taking over.


def boost(faces: Array, others: Array, rounds: int) -> Classifier:
    """Choose one weak classifier a round, to tell the depth maps of faces from those of other things."""
    rng = np.random.default_rng(0)
    chunks = contexts_in_chunks(np.concatenate([faces, others]), FEATURES)
    seen = np.concatenate([chunk.astype(np.float16) for chunk in chunks], axis=1)  # (F, N, 8)
    labels = np.r_[np.ones(len(faces)), -np.ones(len(others))]
    weights = np.where(labels > 0, 0.5 / len(faces), 0.5 / len(others))

    chosen = []
    for _ in range(rounds):
        tried = rng.choice(len(FEATURES), _FEATURES_TRIED, replace=False)
        drawn = rng.choice(len(labels), _EXAMPLES_DRAWN, p=weights)
        sample = single(seen[tried[:, None], drawn])
        means, whiteners = telling_gaussians(sample[:, labels[drawn] > 0], sample[:, labels[drawn] < 0])
        best, limit = _best_stump(squared_mahalanobis(sample, means, whiteners), labels[drawn])

        (distances,) = squared_mahalanobis(seen[tried[[best]]], means[[best]], whiteners[[best]])
        predictions = np.where(distances < limit, 1, -1)
        error = np.clip(weights[predictions != labels].sum(), *_ERROR_RANGE)
        vote = _LEARNING_RATE * 0.5 * np.log((1 - error) / error)
        weights *= np.exp(-vote * predictions * labels)
        weights /= weights.sum()
        chosen.append((FEATURES[tried[best]], means[best], whiteners[best], limit, vote))

    features, means, whiteners, limits, votes = map(np.array, zip(*chosen, strict=True))
    return Classifier(features, means, whiteners, single(limits), single(votes / votes.sum()))


def telling_gaussians(faces: Array, others: Array) -> tuple[Array, Array]:
    """For F features, divide the Gaussian of the faces' (F, N, 8) contexts by that of the others'.

    Return the quotients' (F, 8) means and (F, 8, 8) whiteners. A threshold on one is a likelihood-ratio test.
    """
    face_means, face_covariances = _moments(faces)
    other_means, other_covariances = _moments(others)

    # Along these axes the faces are N(0, 1), and the others are N(offsets, variances), each axis independently.
    axes = np.linalg.cholesky(np.linalg.inv(face_covariances))
    variances, turns = np.linalg.eigh(axes.swapaxes(1, 2) @ other_covariances @ axes)
    axes = axes @ turns
    offsets = np.einsum("fc,fca->fa", other_means - face_means, axes)

    # z^2 - (z - offset)^2 / variance = curvature (z - centre)^2 + a constant.
    curvatures = np.maximum(1 - 1 / variances, _LEAST_CURVATURE)
    centres = -offsets / (variances * curvatures)
    means = face_means + np.einsum("fa,fac->fc", centres, np.linalg.inv(axes))
    return single(means), single(axes * np.sqrt(curvatures)[:, None])


def _moments(seen: Array) -> tuple[Array, Array]:
    """The (F, 8) means and (F, 8, 8) covariances of (F, N, 8) contexts."""
    means = seen.mean(1)
    offsets = seen - means[:, None]
    return means, offsets.swapaxes(1, 2) @ offsets / seen.shape[1] + _LEAST_VARIANCE * np.eye(OCTANTS)


def _best_stump(distances: Array, labels: Array) -> tuple[int, float]:
    """The row of (F, N) distances, and the limit on it, that get the fewest of the (N,) labels wrong."""
    # Calling the nearest n examples faces gains the sum of their labels. The last cannot be among them.
    nearest_first = np.argsort(distances, axis=1)
    gains = labels.take(nearest_first).cumsum(1)[:, :-1]
    row, last_face = np.unravel_index(gains.argmax(), gains.shape)
    either_side = nearest_first[row, last_face : last_face + 2]
    return int(row), distances[row, either_side].mean()
