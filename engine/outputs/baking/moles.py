"""Finds moles: round patches that are darker than the skin on every side, for no cause in the ear's shape."""

from functools import reduce

import numpy as np

from ...geometry.arrays import Array, smoothstep
from ...geometry.images import blurred
from .grid import GREEN
from .mosaic import Mosaic
from .shading import Shading

_REACHES = (7, 13)  # cells, from a mole's middle to the skin beside it
_DIRECTIONS = 6  # in half a turn
# Each pair is the (start, end) of a smoothstep.
_ROUNDNESS = (0.35, 0.6)  # the least depth over the most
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
        least, most = _depths(np.dstack([colours, colours[..., GREEN, None] - shading.light]), reach)
        red, green, blue, unexplained = np.split(np.maximum(least, 0), 4, axis=2)
        is_brown = smoothstep(*_BROWN_DEPTH, green) * smoothstep(*_BROWNNESS, blue / (red + _BROWN_DEPTH[0] / 2))
        is_dark = smoothstep(*_DARK_DEPTH, np.minimum(green, unexplained)) * in_the_open
        is_round = smoothstep(*_ROUNDNESS, green / np.maximum(most[..., GREEN, None], 1e-3))
        is_mole = np.maximum(is_brown * out_of_crevices, is_dark) * is_round * mosaic.trust
        moles = np.minimum(moles, -is_mole * np.dstack([red, green, blue]))
    return moles


def _depths(image: Array, reach: int) -> tuple[Array, Array]:
    """How far each cell lies below the mean of two on opposite sides: at the least, and at the most.

    A slope has no depth, and a line has none at the least.
    """
    size = len(image)
    padded = np.pad(image, ((reach, reach), (reach, reach), (0, 0)), "edge")

    def shifted(down: int, across: int) -> Array:
        return padded[reach + down : reach + down + size, reach + across : reach + across + size]

    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    steps = np.round(reach * np.c_[np.sin(angles), np.cos(angles)]).astype(int)
    sums = [shifted(*step) + shifted(*-step) for step in steps]
    return reduce(np.minimum, sums) / 2 - image, reduce(np.maximum, sums) / 2 - image
