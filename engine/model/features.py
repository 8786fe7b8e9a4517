"""A few sliders that mean something, as directions in the 40 shape values."""

import numpy as np

from ..geometry.arrays import Array, unit
from .ear_model import EarModel


def _gauges(marks: Array) -> Array:
    """Lobe size, lobe attachment, protrusion, width and concha size in mm, for a right ear's (55, 3) landmarks."""

    def apart(first: list[int], second: list[int]) -> float:
        return float(np.linalg.norm(marks[first].mean(0) - marks[second].mean(0)))

    return np.array(
        [
            apart([39, 40, 41], [15, 16, 17]),
            marks[15:17, 1].mean() - marks[18:20, 1].mean(),
            marks[6:12, 2].mean() - marks[35:38, 2].mean(),
            apart([21, 22, 36], [7, 8, 9, 10, 11]),
            apart([36, 37], [43, 44, 45]) + apart([39, 40], [47, 48]),
        ]
    )


def gradients(model: EarModel) -> Array:
    """(5, 40) unit rows. A row times the shape is that feature, in standard deviations."""
    marks, modes = model.mean[model.landmarks].astype(float), model.modes[:, model.landmarks]
    return unit(np.array([_gauges(marks + mode) - _gauges(marks - mode) for mode in modes]).T)


def with_feature(rows: Array, shape: Array, feature: int, value: float) -> Array:
    """The nearest shape in which one feature has this value and the others stay as they are."""
    return shape + np.linalg.pinv(rows)[:, feature] * (value - rows[feature] @ shape)
