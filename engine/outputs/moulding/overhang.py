"""Finds the air under the pinna, which the wedge must fill. A height map's first row is at the back."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...errors import HeraError
from ...geometry.arrays import Array
from ...geometry.height_maps import Crossings

_LEAST_MOUTH_MM = 0.5  # of a gap that is worth a wedge


@dataclass(frozen=True, eq=False)
class Overhang:
    is_under: Array  # (X, Y)
    underside: Array  # the pinna's, where `is_under`
    top: Array  # the lowest surface of the ear's front, and +inf on the skin behind and beside the ear
    hollows: Array  # `top`, where it cannot be seen from behind

    @classmethod
    def of(cls, front: Crossings, floor: Array, rise: float) -> "Overhang":
        """Follow the lowest gap over `floor` forwards, from where it is first seen from behind until it closes.

        `front` has the layers of the cast without its back. The line of sight climbs by `rise` for each row.
        """
        underside = front.first_above(floor, facing=-1)
        over_gap = front.first_above(underside, facing=1)
        has_gap = np.isfinite(over_gap)
        horizon = swept_forward(np.maximum(front.highest, floor), rise, keep=np.maximum)

        is_under = np.zeros(floor.shape, bool)
        is_past = np.zeros(floor.shape, bool)  # the root of the ear
        for row in range(1, len(floor)):
            behind = row - 1
            is_mouth = underside[row] > np.maximum(horizon[behind], floor[row]) + _LEAST_MOUTH_MM
            goes_on = (floor[row] < underside[behind]) & (underside[row] > floor[behind])
            is_past[row] = is_past[behind] | (is_under[behind] & ~goes_on)
            is_under[row] = has_gap[row] & ~is_past[row] & np.where(is_under[behind], goes_on, is_mouth)

        # The helix's own curl can be seen from behind too, but it is apart from the back of the ear.
        patches, count = ndimage.label(is_under, np.ones((3, 3)))
        if count == 0:
            raise HeraError("This ear leaves no room behind it for a wedge. Stand it further out from the head.")
        is_under = patches == np.bincount(patches[is_under]).argmax()
        is_past &= np.logical_or.accumulate(is_under)
        top = np.where(is_under, over_gap, np.where(is_past, floor, np.inf))
        return cls(
            is_under,
            np.where(is_under, underside, floor),
            top,
            np.where(is_past | (top < horizon - _LEAST_MOUTH_MM), top, np.inf),
        )


def swept_forward(heights: Array, rise: float, keep: np.ufunc) -> Array:
    """The greatest or least of the heights behind each node, carried to it down lines that fall by `rise` a row."""
    falls = rise * np.arange(len(heights))[:, None]
    return keep.accumulate(heights + falls) - falls


def swept_back(heights: Array, rise: float) -> Array:
    """The greatest of the heights before each node, carried to it up lines that climb by `rise` a row."""
    return swept_forward(heights[::-1], -rise, keep=np.maximum)[::-1]
