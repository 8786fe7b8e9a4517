"""An ear's own shape keys: "Shape 01" to "Shape 40", "Photo Detail", the named sliders, and "Correction"."""

from collections.abc import Sequence

import bpy

from ..engine.ear.named_sliders import TITLES

# These repeat the engine's names and numbers, which cannot be imported without NumPy.
SLIDER_COUNT = 40
SLIDER_LIMIT = 3.0
SLIDER_PREFIX = "Shape "
DETAIL_NAME = "Photo Detail"

CORRECTION_NAME = "Correction"  # what the pins do; only an ear with pins has it
DETAIL_NAMES = (DETAIL_NAME, CORRECTION_NAME)  # The engine's detail is their sum.


def keys_of(obj: bpy.types.Object) -> list[bpy.types.ShapeKey]:
    """List all of an object's shape keys, the basis first."""
    if isinstance(obj.data, bpy.types.Mesh) and obj.data.shape_keys:
        return list(obj.data.shape_keys.key_blocks)
    return []


def value_in_effect(key: bpy.types.ShapeKey) -> float:
    return 0.0 if key.mute else key.value


def sliders(obj: bpy.types.Object) -> dict[int, bpy.types.ShapeKey]:
    """Find the numbered sliders that the object still has, by their place in the shape vector."""
    found = {}
    for key in keys_of(obj):
        number = key.name.removeprefix(SLIDER_PREFIX)
        if key.name.startswith(SLIDER_PREFIX) and number.isdecimal() and 1 <= int(number) <= SLIDER_COUNT:
            found[int(number) - 1] = key
    return found


def key_named(obj: bpy.types.Object, name: str) -> bpy.types.ShapeKey | None:
    if isinstance(obj.data, bpy.types.Mesh) and obj.data.shape_keys:
        return obj.data.shape_keys.key_blocks.get(name)
    return None


def named_values(obj: bpy.types.Object) -> dict[str, float]:
    """Read the named sliders that the ear has keys for, by their titles."""
    return {key.name: value_in_effect(key) for key in keys_of(obj) if key.name in TITLES}


def shape_of(obj: bpy.types.Object) -> list[float]:
    """Read the 40 values, in standard deviations. A slider that is muted or deleted counts as 0."""
    shape = [0.0] * SLIDER_COUNT
    for index, key in sliders(obj).items():
        shape[index] = value_in_effect(key)
    return shape


def set_shape(obj: bpy.types.Object, shape: Sequence[float]) -> None:
    for index, key in sliders(obj).items():
        key.value = shape[index]


def set_values(obj: bpy.types.Object, names: Sequence[str], value: float) -> None:
    for name in names:
        if key := key_named(obj, name):
            key.value = value
