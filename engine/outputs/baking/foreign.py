"""Finds what a photo shows on an ear that is not its skin: hair, background, jewellery and glints.

Colours are logarithms, as in `grid`. A pair of constants is the (start, end) of a `smoothstep`.
"""

import numpy as np

from ...geometry.arrays import LUMA, Array, smoothstep
from ...geometry.images import blurred, spread
from .grid import BLUE, GREEN, RED

_WELL_SEEN = 0.5  # a cell's weight
_SEEN_AT_ALL = 0.05
_OUTLIER = (1, 2)  # the squared distance, in tolerances

# How far skin may stray from the colour model. Shadows stray further than highlights.
_HUE_TOLERANCE = 0.2
_LIGHTER_TOLERANCE = 0.5
_DARKER_TOLERANCE = 0.7
_PATCH_SIGMA = 4.0  # cells
_PATCH_NEARBY = (0.3, 0.1)  # the share of a cell's surroundings
# A brown patch may be a mole, so it must be larger to count.
_BROWN_SIGMA = 11.0
_BROWN_NEARBY = (0.45, 0.3)

# How far a small thing may stray from the skin round it. Pigment and shadows both take out blue first and red last.
_SURROUNDINGS_SIGMA = 12.0
_BLUER_TOLERANCE = 0.17  # blue against red
_GREENER_TOLERANCE = 0.13  # green against red
_STUD_SIGMA = 3.0
_STUD_NEARBY = (0.16, 0.04)


def likeness_to_skin(colours: Array, model_colours: Array, weights: Array) -> Array:
    """Return (G, G, 1) weights that are low in and near anything foreign. A mole is skin."""
    is_well_seen = weights[..., 0] > _WELL_SEEN
    if not is_well_seen.any():
        return weights
    residuals = colours - model_colours
    residuals -= np.median(residuals[is_well_seen], axis=0)  # the photo's exposure and white balance
    is_seen = weights > _SEEN_AT_ALL
    outliers = is_seen * _unlike_the_model(residuals)
    is_brown = (residuals[..., BLUE] <= residuals[..., GREEN]) & (residuals[..., GREEN] <= residuals[..., RED])
    is_brown = (is_brown & (residuals[..., GREEN] < 0))[..., None]

    clear_of_patches = smoothstep(*_PATCH_NEARBY, blurred(outliers * ~is_brown, _PATCH_SIGMA))
    share_of_seen = blurred(outliers, _BROWN_SIGMA) / (blurred(is_seen, _BROWN_SIGMA) + 0.1)
    clear_of_brown = smoothstep(*_BROWN_NEARBY, share_of_seen)
    studs = is_seen * _unlike_surroundings(colours, weights * (1 - outliers))
    return clear_of_patches * clear_of_brown * smoothstep(*_STUD_NEARBY, blurred(studs, _STUD_SIGMA))


def _unlike_the_model(residuals: Array) -> Array:
    lightness = residuals @ LUMA
    hue = np.linalg.norm(residuals - lightness[..., None], axis=2)
    lightness_tolerance = np.where(lightness > 0, _LIGHTER_TOLERANCE, _DARKER_TOLERANCE)
    squared_distance = np.square(hue / _HUE_TOLERANCE) + np.square(lightness / lightness_tolerance)
    return smoothstep(*_OUTLIER, squared_distance)[..., None]


def _unlike_surroundings(colours: Array, weights: Array) -> Array:
    """Metal, stones, pearls and glints are all less red than the skin that they lie on."""
    hues = colours[..., [GREEN, BLUE]] - colours[..., RED, None]
    excess = np.maximum(hues - spread(hues, weights, _SURROUNDINGS_SIGMA), 0)
    squared_distance = np.square(excess / [_GREENER_TOLERANCE, _BLUER_TOLERANCE]).max(2, keepdims=True)
    return smoothstep(*_OUTLIER, squared_distance)
