"""The sliders of a head that ears were joined to. Blender's properties call this, so it imports nothing heavy.

Every shape key slows each redraw of the whole head. So one key, such as "Lobe Size", moves both ears, until they are
given different values. It is then split into "Lobe Size L" and "Lobe Size R".
"""

import math
from collections.abc import Sequence
from typing import Any

import bpy

from .joined_state import Side, chosen_sides, joined_state_of
from .objects import mesh_of

_SAME_VALUE = 1e-6


def joined_key(obj: Any, title: str, side: Side) -> bpy.types.ShapeKey | None:
    """Find the key by which a slider moves one ear, unless the user has deleted it."""
    state = joined_state_of(obj)
    if state is None or not obj.data.shape_keys:
        return None
    keys = obj.data.shape_keys.key_blocks
    name = title + state.key_suffix
    key: bpy.types.ShapeKey | None = keys.get(_name_on(side, name)) or keys.get(name)
    return key


def joined_value(obj: bpy.types.Object, title: str) -> float:
    """Read a slider for the chosen side, or its mean over both."""
    values = [key.value for side in chosen_sides(obj) if (key := joined_key(obj, title, side))]
    return sum(values) / len(values) if values else 0.0


def set_joined_value(obj: bpy.types.Object, title: str, value: float, sides: Sequence[Side] | None = None) -> None:
    """Set a slider for these sides, or else for the chosen ones."""
    state = joined_state_of(obj)
    if state is None:
        return
    sides = chosen_sides(obj) if sides is None else sides
    for side in sides:
        key = joined_key(obj, title, side)
        if key is None or math.isclose(key.value, value, abs_tol=_SAME_VALUE):
            continue
        if any(joined_key(obj, title, other) == key for other in state.ears if other not in sides):
            if mesh_of(obj).is_editmode:
                return  # Leaving Edit Mode would write the keys over.
            key = _split(obj, key)[side]
        key.value = value


def _name_on(side: Side, name: str) -> str:
    return f"{name} {side[0].upper()}"


def _split(obj: Any, left: bpy.types.ShapeKey) -> dict[Side, bpy.types.ShapeKey]:
    """Hand the right ear's share of a key over to a new one."""
    from .arrays import read_floats, write_floats
    from .graft_marks import graft_vertices

    name = left.name
    left.name = _name_on("left", name)
    right = obj.shape_key_add(name=_name_on("right", name), from_mix=False)
    for setting in ("relative_key", "vertex_group", "mute", "slider_min", "slider_max", "value"):
        setattr(right, setting, getattr(left, setting))

    on_right = graft_vertices(obj.data, "right")
    left_points = read_floats(left.points, "co", 3)
    right_points = read_floats(left.relative_key.points, "co", 3)
    left_points[on_right], right_points[on_right] = right_points[on_right], left_points[on_right]
    write_floats(left.points, "co", left_points)
    write_floats(right.points, "co", right_points)
    return {"left": left, "right": right}
