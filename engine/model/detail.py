"""Photo Detail: what one ear has beyond the 40 modes, as a move of each vertex of the cage."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, single
from .bumps import bump_centres, bumps
from .ear_model import PARAMETER_COUNT, EarModel, decode

NAME = "Photo Detail"
NO_DETAIL = np.zeros((0, 3))
_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class Detail:
    weights: Array  # (C, 3) mm: the move of each cage vertex or, from release 0.1's weights, of each bump
    offsets: Array  # (V, 3) mm, the move of each vertex

    @classmethod
    def of(cls, model: EarModel, shape: Array, weights: Array) -> "Detail":
        if len(weights) == len(model.cage_mean):
            return cls(weights, model.cage.subdivided(single(weights)))
        surface = model.vertices(shape)
        return cls(weights, bumps(surface, bump_centres(model, surface)[: len(weights)]) @ single(weights))


def detail_of_cage(model: EarModel, shape: Array, cage: Array) -> Array:
    """The weights that take 40 shape values to a (C, 3) cage. They are rounded, to keep records short."""
    return (cage.astype(float) - decode(model.cage_mean, model.cage_modes, shape)).round(_DECIMALS)


def detailed(model: EarModel, shape: Array, detail: Array = NO_DETAIL) -> Array:
    """The (V, 3) surface of 40 shape values and their detail, or of values for the model's full basis."""
    if len(shape) > PARAMETER_COUNT:
        return model.full_basis.vertices(shape)
    return model.vertices(shape) + Detail.of(model, shape, detail).offsets
