"""Reads and sets a slider by its title, whatever stands behind it. A panel reads them all at each redraw.

On an ear, a slider is usually one shape key. If release 0.1 saved the ear, five are directions in the 40 instead.
On a head that ears were joined to, it moves those of the chosen side.
"""

import bpy

from ..engine.ear.named_sliders import TITLES
from .ear_state import EarState, state_of
from .joined_sliders import joined_value, set_joined_value
from .joined_state import joined_state_of
from .sliders import key_named, set_shape, shape_of

# In the order of the rows of `EarState.features`.
FEATURE_TITLES = ("Lobe Size", "Lobe Attachment", "Protrusion", "Width", "Concha Size")


def has_sliders(obj: bpy.types.Object | None) -> bool:
    return bool(state_of(obj) or joined_state_of(obj))


def slider_value(obj: bpy.types.Object, title: str) -> float:
    if joined_state_of(obj):
        return joined_value(obj, title)
    if key := key_named(obj, title):
        return key.value
    state = state_of(obj)
    if state and _is_feature(state, title):
        weights = state.features[FEATURE_TITLES.index(title)]
        return sum(weight * value for weight, value in zip(weights, shape_of(obj), strict=True))
    return 0.0


def set_slider(obj: bpy.types.Object, title: str, value: float) -> None:
    """An ear that lacks a named slider's key is given it."""
    if joined_state_of(obj):
        set_joined_value(obj, title, value)
    elif key := key_named(obj, title):
        key.value = value
    elif state := state_of(obj):
        _set_without_key(obj, state, title, value)


def _set_without_key(obj: bpy.types.Object, state: EarState, title: str, value: float) -> None:
    if _is_feature(state, title):
        _set_feature(obj, state, title, value)
    elif title in TITLES and value:
        from .late_keys import add_named_key

        add_named_key(obj, state, title, value)


def _is_feature(state: EarState, title: str) -> bool:
    return bool(state.features) and title in FEATURE_TITLES


def _set_feature(obj: bpy.types.Object, state: EarState, title: str, value: float) -> None:
    import numpy as np

    from ..engine.ear.features import with_feature

    shape = with_feature(np.array(state.features), np.array(shape_of(obj)), FEATURE_TITLES.index(title), value)
    set_shape(obj, shape.tolist())
