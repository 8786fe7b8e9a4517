"""Finds moles: round patches that are darker than the skin on every side, for no cause in the ear's shape."""

from functools import reduce

import numpy as np

from ...geometry.arrays import Array, smoothstep
from ...geometry.images import blurred, stacked
from .grid import GREEN
from .mosaic import Mosaic
from .shading import Shading

_REACHES = (7, 13)  # cells, from a mole's middle to the skin beside it
_DIRECTIONS = 6  # in half a turn
# Each pair is the (start, end) of a smoothstep.
_DEPTH_OVER_UNEVENNESS = (0.4, 0.9)  # of the skin round it. The end of a crease lies in uneven light.
_SEEN_NEARBY = (0.6, 0.85)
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
    layers = stacked(colours, colours[..., GREEN, None] - shading.light)
    is_amid_seen = mosaic.trust * smoothstep(*_SEEN_NEARBY, blurred(mosaic.trust, _REACHES[0] / 2))
    moles = np.zeros_like(colours)
    for reach in _REACHES:
        ring = _ring(layers, reach)
        # The least depth below two opposite cells. A slope has none, nor has a line.
        depths = reduce(np.minimum, map(np.add, ring[:_DIRECTIONS], ring[_DIRECTIONS:])) / 2 - layers
        red, green, blue, unexplained = np.split(np.maximum(depths, 0), 4, axis=2)
        greens = [each[..., GREEN, None] for each in ring]
        unevenness = reduce(np.maximum, greens) - reduce(np.minimum, greens)
        is_brown = smoothstep(*_BROWN_DEPTH, green) * smoothstep(*_BROWNNESS, blue / (red + _BROWN_DEPTH[0] / 2))
        is_dark = smoothstep(*_DARK_DEPTH, np.minimum(green, unexplained)) * in_the_open
        stands_alone = smoothstep(*_DEPTH_OVER_UNEVENNESS, green / (unevenness + 1e-3))
        is_mole = np.maximum(is_brown * out_of_crevices, is_dark) * stands_alone * is_amid_seen
        moles = np.minimum(moles, -is_mole * stacked(red, green, blue))
    return moles


def _ring(image: Array, reach: int) -> list[Array]:
    """Shift the image so that each cell holds, in turn, each of those on a circle round it."""
    size = len(image)
    padded = np.pad(image.transpose(2, 0, 1), ((0, 0), (reach, reach), (reach, reach)), "edge").transpose(1, 2, 0)
    angles = np.arange(2 * _DIRECTIONS) * np.pi / _DIRECTIONS
    corners = reach + np.round(reach * np.c_[np.sin(angles), np.cos(angles)]).astype(int)
    return [padded[top : top + size, left : left + size] for top, left in corners]
