"""Allows for sliders that have been applied to an ear's basis, as Apply All Shape Keys and Convert to Mesh do.

They would otherwise be taken for a slight turn and stretch. The keys are gone by then, so their model stands in.
"""

from dataclasses import replace
from functools import lru_cache

import bpy
import numpy as np

from .. import session
from ..engine.ear.detail import Detail
from ..engine.ear.ear import Ear
from ..engine.ear.ear_frame import applied_key_values, is_only_transformed
from ..engine.ear.ear_model import EarModel
from ..engine.geometry.arrays import Array
from .as_made import AsMade, has_its_counts
from .ear_state import EarState
from .shape_keys import read_basis


def with_applied_keys(made: AsMade, mesh: bpy.types.Mesh, state: EarState) -> AsMade:
    basis = read_basis(mesh)
    if not has_its_counts(mesh, state) or not np.isfinite(basis).all() or is_only_transformed(made.rest, basis):
        return made
    record = state.record
    model = session.model_with_id(record["model"])
    if model.id != record["model"]:
        return made
    is_cage = len(model.mean) != state.vertex_count
    weights = tuple(map(tuple, record["detail"]))
    moves = _key_moves(model, tuple(record["shape"]), weights, is_cage)[:, made.numbers]
    rest = made.rest + np.tensordot(applied_key_values(made.rest, moves, basis), moves, 1)
    return made._replace(rest=rest) if is_only_transformed(rest, basis) else made


@lru_cache(maxsize=2)
def _key_moves(
    model: EarModel, shape: tuple[float, ...], weights: tuple[tuple[float, ...], ...], is_cage: bool
) -> Array:
    from ..engine.outputs.low_poly import low_poly

    detail = Detail.of(model, np.array(shape), np.reshape(weights, (-1, 3)))
    ear = replace(Ear.mean(model, "right"), shape=np.array(shape), detail=detail)
    return (low_poly(ear) if is_cage else ear).key_moves
