"""The five named sliders of an ear that release 0.1 saved. Each is a direction in the 40 shape values.

The ear stores a unit row for each. That row times the shape is the feature, in standard deviations.
"""

import numpy as np

from ..geometry.arrays import Array


def with_feature(rows: Array, shape: Array, feature: int, value: float) -> Array:
    """The nearest shape in which one feature has this value and the others stay as they are."""
    return shape + np.linalg.pinv(rows)[:, feature] * (value - rows[feature] @ shape)
