"""People put a landmark on the edge that they see. Which vertex lies on that edge depends on the view."""

from functools import lru_cache

import numpy as np

from ..geometry.arrays import Array, unit
from .ear_model import EarModel
from .landmarks import CHAINS, COUNT

# For each chain that follows an edge: how far a landmark may slide in mm, and to which side of the chain.
_SLIDES = {"outer rim": (4.0, 1), "helix edge": (1.0, -1), "concha border": (1.0, 1)}
_SLICE_MM = 0.6
_MOST_CHOICES = 24


def seen_landmarks(model: EarModel, pixels: Array, as_right_ear: bool) -> Array:
    """The 55 vertices, for a surface that projects to (V, 2) pixels."""
    choices, sideways = _choices(model), np.zeros((COUNT, 2))
    for name, (_, side) in _SLIDES.items():
        right, down = np.gradient(pixels[model.landmarks[CHAINS[name]]], axis=0).T
        sideways[CHAINS[name]] = np.c_[-down, right] * (side if as_right_ear else -side)
    return choices[np.arange(COUNT), np.einsum("lkc,lc->lk", pixels[choices], sideways).argmax(1)]


@lru_cache(maxsize=4)
def _choices(model: EarModel) -> Array:
    """(55, K) the vertices across the fold from each landmark, itself first. A chain's ends stay put."""
    choices = model.landmarks[:, None].repeat(_MOST_CHOICES, 1)
    # A scanned ear's inner edges are round and often open, and a landmark would slide down their slope. Only release
    # 0.1's models, which mark no gauges, have inner edges that always overhang.
    for name in ["outer rim"] if "Crus Gauge" in model.parts else _SLIDES:
        reach = _SLIDES[name][0]
        points = model.mean[model.landmarks[CHAINS[name]]]
        for index, along in list(enumerate(unit(np.gradient(points, axis=0))))[1:-1]:
            in_slice = model.pinna[np.abs(model.mean @ along - points[index] @ along)[model.pinna] < _SLICE_MM]
            distances = np.linalg.norm(model.mean[in_slice] - points[index], axis=1)
            near = in_slice[np.argsort(distances)[: min((distances < reach).sum(), _MOST_CHOICES - 1)]]
            choices[CHAINS[name].start + index, 1 : 1 + len(near)] = near
    return choices
