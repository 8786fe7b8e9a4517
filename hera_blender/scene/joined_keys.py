"""Gives a head the shape keys of the ears that have just been spliced into it. Both ears share one set."""

from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import bpy
import numpy as np

from ..engine.ear.ear import KEY_NAMES
from ..engine.ear.named_sliders import TITLES
from ..engine.geometry.arrays import Array, single
from ..engine.heads.grafting.graft import Graft
from .arrays import read_floats, write_floats
from .joined_sliders import joined_key, set_joined_value
from .joined_state import Side, joined_state_of
from .objects import mesh_of
from .shape_keys import add_key, read_basis
from .sliders import DETAIL_NAME, key_named, keys_of, value_in_effect
from .splicing import set_points


class NewEar(NamedTuple):
    side: Side
    graft: Graft
    to_object: Array  # 4 x 4, from the ear's model frame to the head's coordinates
    vertices: Array  # (N,) the head's number for each of the graft's


def unused_suffix(head: bpy.types.Object) -> str:
    """Find an ending that sets the ears' keys apart from the head's own. Those of release 0.1's ears are taken over."""
    if key_named(head, DETAIL_NAME):
        return ""
    names = {key.name for key in keys_of(head)}
    suffixes = chain([" (Ear)"], (f" (Ear {number})" for number in count(2)))
    return next(
        suffix
        for suffix in chain([""], suffixes)
        if not any(title + suffix + side in names for title in KEY_NAMES for side in ("", " L", " R"))
    )


def add_ear_keys(head: bpy.types.Object, ears: Sequence[NewEar]) -> list[Array]:
    """The ears show as they did before. Return each graft's (N, 3) points in its model frame, with these keys at 0."""
    _set_values(head, ears)
    mesh = mesh_of(head)
    vertices = np.concatenate([ear.vertices for ear in ears])
    ends = np.cumsum([len(ear.vertices) for ear in ears])
    moves = {key.name: np.zeros((len(vertices), 3), np.float32) for key in keys_of(head)}
    shifts = []
    rests = []
    for ear, end in zip(ears, ends, strict=True):
        keys = [joined_key(head, title, ear.side) for title in KEY_NAMES]
        linear = single(ear.to_object[:3, :3].T)
        for key, its_moves in zip(keys, ear.graft.keys, strict=True):
            moves[key.name][end - len(ear.vertices) : end] = its_moves @ linear
        displacement = np.tensordot([value_in_effect(key) for key in keys], ear.graft.keys, 1)
        rests.append(ear.graft.points - displacement)
        shifts.append(-displacement @ linear)

    shift = np.vstack(shifts)
    for key in keys_of(head):
        points = read_floats(key.points, "co", 3)
        points[vertices] += shift + moves[key.name]
        write_floats(key.points, "co", points)
    set_points(mesh.vertices, vertices, read_basis(mesh)[vertices])
    mesh.update()
    return rests


def _set_values(head: bpy.types.Object, ears: Sequence[NewEar]) -> None:
    """Each ear keeps its named sliders. The model's take the first ear's values, unless another ear has set them."""
    state = joined_state_of(head)
    if not keys_of(head):
        head.shape_key_add(name="Basis")
    basis = read_basis(mesh_of(head))
    is_only_ear = len(state.ears) == len(ears) and not _moves_anything(head, state.key_suffix)
    for number, title in enumerate(KEY_NAMES):
        first_value = ears[0].graft.ear.key_values[number]
        if not all(joined_key(head, title, ear.side) for ear in ears):
            add_key(head, title + state.key_suffix, basis, first_value)
        elif is_only_ear:
            set_joined_value(head, title, first_value, list(state.ears))
        if title in TITLES:
            for ear in ears:
                set_joined_value(head, title, ear.graft.ear.key_values[number], [ear.side])


def _moves_anything(head: bpy.types.Object, suffix: str) -> bool:
    """Say whether the model's sliders still move an ear that is not in the head's state, such as one of release 0.1."""
    key = key_named(head, KEY_NAMES[0] + suffix)
    return bool(key) and not np.array_equal(read_floats(key.points, "co", 3), read_basis(mesh_of(head)))
