"""Finds moles: round patches that are darker than the skin on every side, for no cause in the ear's shape."""

import numpy as np

from ...geometry.arrays import Array, smoothstep
from ...geometry.images import blurred
from .grid import BLUE, GREEN, RED
from .mosaic import Mosaic
from .shading import Shading

_REACHES = (7, 13)  # cells, from a mole's middle to the skin beside it
_DIRECTIONS = 6  # in half a turn
# Each pair is the (start, end) of a smoothstep.
_BROWN_DEPTH = (0.04, 0.1)  # in green
_BROWNNESS = (1.5, 2.1)  # the depth in blue over that in red. A shadow's is little more than 1.
_CREVICE_OPENNESS = (0.4, 0.6)  # Light that has bounced about a crevice is brown too.
_DARK_DEPTH = (0.15, 0.25)  # of a mole that is not brown, which must also lie in the open
_OPENNESS = (0.7, 0.85)


def moles_of(mosaic: Mosaic, shading: Shading) -> Array:
    """Return the (G, G, 3) change of colour that moles make."""
    colours = blurred(mosaic.colours, 0.8)
    in_the_open = smoothstep(*_OPENNESS, shading.openness)
    out_of_crevices = smoothstep(*_CREVICE_OPENNESS, shading.openness)
    moles = np.zeros_like(colours)
    for reach in _REACHES:
        depths = np.maximum(_depth(colours, reach), 0)
        red, green, blue = (depths[..., channel, None] for channel in (RED, GREEN, BLUE))
        unexplained = np.minimum(green, _depth(colours[..., GREEN, None] - shading.light, reach))
        is_brown = smoothstep(*_BROWN_DEPTH, green) * smoothstep(*_BROWNNESS, blue / (red + _BROWN_DEPTH[0] / 2))
        is_dark = smoothstep(*_DARK_DEPTH, unexplained) * in_the_open
        moles = np.minimum(moles, -depths * np.maximum(is_brown * out_of_crevices, is_dark) * mosaic.trust)
    return moles


def _depth(image: Array, reach: int) -> Array:
    """How far each cell lies below the mean of two on opposite sides, at the least. A line or a slope has none."""
    size = len(image)
    padded = np.pad(image, ((reach, reach), (reach, reach), (0, 0)), "edge")

    def shifted(down: int, across: int) -> Array:
        return padded[reach + down : reach + down + size, reach + across : reach + across + size]

    lowest = np.full_like(image, np.inf)
    for angle in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS:
        down, across = round(reach * np.sin(angle)), round(reach * np.cos(angle))
        np.minimum(lowest, shifted(down, across) + shifted(-down, -across), out=lowest)
    return lowest / 2 - image
