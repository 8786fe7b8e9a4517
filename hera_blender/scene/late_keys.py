"""Gives a shape key to an ear that is already in the scene."""

import bpy
import numpy as np

from .. import session
from ..engine.ear.ear import KEY_NAMES
from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array
from .ear_state import EarState
from .landmark_rig import copy_key_to_landmarks
from .object_to_ear import read_as_made, read_ear, read_frame
from .objects import mesh_of
from .shape_keys import read_shown_keys, set_key


def ear_key_moves(obj: bpy.types.Object, state: EarState, name: str) -> Array:
    """Read what a key does at its present value, in the form that `set_ear_key` takes. An absent one does nothing."""
    keys = read_shown_keys(obj, read_as_made(obj, state).order)
    if name not in keys.offsets:
        return np.zeros_like(keys.basis)
    return keys.values[name] * keys.offsets[name] @ np.linalg.inv(read_frame(obj, state).to_object[:3, :3]).T


def set_ear_key(obj: bpy.types.Object, state: EarState, name: str, moves: Array, value: float) -> None:
    """`moves` are (V, 3) mm in the model frame, in the order in which the vertices were made. The landmarks follow."""
    made = read_as_made(obj, state)
    offsets = moves @ read_frame(obj, state).to_object[:3, :3].T
    set_key(obj, name, offsets[made.numbers], value)
    copy_key_to_landmarks(obj, name, offsets[state.views[0].landmarks])


def add_named_key(obj: bpy.types.Object, state: EarState, title: str, value: float) -> None:
    """A property's setter calls this, and cannot report. So a refusal goes to the panel."""
    try:
        if mesh_of(obj).is_editmode:
            raise HeraError(f"Leave Edit Mode to give this ear its {title} slider.")
        set_ear_key(obj, state, title, read_ear(obj, state).key_moves[KEY_NAMES.index(title)], value)
    except HeraError as error:
        session.status.say(str(error), is_problem=True)
