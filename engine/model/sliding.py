"""People put a landmark on the edge that they see. Which vertex lies on that edge depends on the view."""

import numpy as np

from ..geometry.arrays import Array, unit
from .ear_model import EarModel
from .landmarks import CHAINS

_REACH_MM, _SLICE_MM = 4.0, 0.7


def seen_landmarks(model: EarModel, pixels: Array, as_right_ear: bool) -> Array:
    """The 55 vertices, for a surface that projects to (V, 2) pixels. The outer rim's slide out to the silhouette."""
    rim = model.landmarks[CHAINS["outer rim"]]
    along = unit(np.gradient(model.mean[rim], axis=0))
    right, down = np.gradient(pixels[rim], axis=0).T
    outward = np.c_[-down, right] * (1 if as_right_ear else -1)
    chosen = model.landmarks.copy()
    for index in range(1, len(rim) - 1):
        offsets = model.mean[model.pinna] - model.mean[rim[index]]
        in_slice = np.abs(offsets @ along[index]) < _SLICE_MM
        near = np.r_[rim[index], model.pinna[in_slice][np.linalg.norm(offsets[in_slice], axis=1) < _REACH_MM]]
        chosen[index] = near[(pixels[near] @ outward[index]).argmax()]
    return chosen
