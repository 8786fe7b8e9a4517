"""Reads and sets a slider by its title, whatever stands behind it. A panel reads them all at each redraw.

A slider is usually one shape key. On an ear that release 0.1 saved, five of them are directions in the 40 instead.
"""

import bpy

from .ear_state import EarState, state_of
from .sliders import key_named, set_shape, shape_of

# In the order of the rows of `EarState.features`.
FEATURE_TITLES = ("Lobe Size", "Lobe Attachment", "Protrusion", "Width", "Concha Size")


def driven_keys(obj: bpy.types.Object, title: str) -> list[bpy.types.ShapeKey]:
    key = key_named(obj, title)
    return [key] if key else []


def slider_value(obj: bpy.types.Object, title: str) -> float:
    if keys := driven_keys(obj, title):
        return sum(key.value for key in keys) / len(keys)
    state = state_of(obj)
    if state and _is_feature(state, title):
        weights = state.features[FEATURE_TITLES.index(title)]
        return sum(weight * value for weight, value in zip(weights, shape_of(obj), strict=True))
    return 0.0


def set_slider(obj: bpy.types.Object, title: str, value: float) -> None:
    """An ear that lacks a named slider's key is given it."""
    if keys := driven_keys(obj, title):
        for key in keys:
            key.value = value
        return
    state = state_of(obj)
    if state and _is_feature(state, title):
        _set_feature(obj, state, title, value)
    elif state and value:
        from .late_keys import add_named_key

        add_named_key(obj, state, title, value)


def _is_feature(state: EarState, title: str) -> bool:
    return bool(state.features) and title in FEATURE_TITLES


def _set_feature(obj: bpy.types.Object, state: EarState, title: str, value: float) -> None:
    import numpy as np

    from ..engine.ear.features import with_feature

    shape = with_feature(np.array(state.features), np.array(shape_of(obj)), FEATURE_TITLES.index(title), value)
    set_shape(obj, shape.tolist())
