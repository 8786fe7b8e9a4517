"""The skin's small relief and its shine. What is small and dark in a photo, and is no freckle, is taken to be deep."""

from functools import lru_cache

import numpy as np
from PIL import Image

from ...geometry.arrays import Array, single, smoothstep
from ...geometry.images import blurred, from_planes, resized
from .grid import GRID_SIZE, to_picture
from .pigment import Pigment

_CELL_MM = 0.3
_CREASE_SIGMA = 2.0  # cells
_CREASE_MM = 3.0  # of depth, for each unit of darkening
_DEEPEST_CREASE_MM = 0.16
_PORE_MM = 1.0  # likewise
_DEEPEST_PORE_MM = 0.05
_USUAL_PORE_MM = 0.011  # the root mean square of the relief. A photo that shows less gets made-up pores for the rest.
_MADE_UP_SIZE = 448  # pores along a side of the texture

_ROUGHNESS = 0.48
_OILINESS = 0.12  # how much smoother the deepest hollows are
_GLOSS = (0.0, 0.15)
_GLOSS_SMOOTHING = 0.1
_ROUGHENING = 1.5  # for each mm of a crease's or a pore's depth
_LARGEST_ROUGHNESS_MAP = 512


def heights_of(grain: Array, pigment: Pigment, hairs: Array) -> Array:
    """Return (S, S, 1) mm above the mesh."""
    size = len(grain)
    creases = (pigment.lines - blurred(pigment.lines, _CREASE_SIGMA)) * pigment.clarity**2 * (1 - hairs)
    creases = _softly_limited(_CREASE_MM * blurred(creases, 0.6), _DEEPEST_CREASE_MM)
    pores = _softly_limited(_PORE_MM * (grain - resized(resized(grain, GRID_SIZE), size)), _DEEPEST_PORE_MM)
    lacking = np.sqrt(max(_USUAL_PORE_MM**2 - np.square(pores[::7, ::7]).mean(), 0))
    return resized(creases, size) + pores + np.float32(lacking) * _made_up_pores(size)


def normal_map(heights: Array) -> Image.Image:
    down, across = np.gradient(heights[..., 0], np.float32(_CELL_MM * GRID_SIZE / len(heights)))
    outwards = 1 / np.sqrt(1 + across**2 + down**2)
    # Rows run down, against v.
    return to_picture(0.5 + 0.5 * from_planes([-across * outwards, down * outwards, outwards]))


def roughness_map(heights: Array, pigment: Pigment, openness: Array) -> Image.Image:
    """Skin is smoother in the ear's oily hollows and where it shone in the photo, and rougher in creases and pores."""
    size = min(len(heights), _LARGEST_ROUGHNESS_MAP)
    shone = smoothstep(*_GLOSS, blurred(pigment.gloss, 5.0))
    broad = _ROUGHNESS - _OILINESS * (1 - blurred(openness, 3.0).clip(0, 1)) - _GLOSS_SMOOTHING * shone
    return to_picture(resized(broad, size) - _ROUGHENING * resized(heights, size))


def _softly_limited(values: Array, limit: float) -> Array:
    return values / (1 + np.abs(values) / limit)


@lru_cache(maxsize=1)
def _made_up_pores(size: int) -> Array:
    """(S, S, 1) scattered pits, with a root mean square of 1 where the texture is large enough to hold them."""
    pits = -np.random.default_rng(0).standard_exponential((_MADE_UP_SIZE, _MADE_UP_SIZE, 1), np.float32)
    return single(1.5 * resized(pits + 1, size))
