"""What the modal operators that follow the mouse share."""

import math
from typing import Any

import bpy
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Vector

from ..scene.shown_photo import main_region

CANCEL_EVENTS = ("ESC", "RIGHTMOUSE")
_WHEEL_ZOOMS = {"WHEELUPMOUSE": 1.25, "WHEELDOWNMOUSE": 1 / 1.25}
_TRACKPAD_ZOOM_PIXELS = 300  # A gesture this long zooms by e. Blender's image editor zooms as fast.
ZOOM_EVENTS = (*_WHEEL_ZOOMS, "TRACKPADZOOM", "TRACKPADPAN")


def mouse_in_window(event: bpy.types.Event) -> Vector:
    return Vector((event.mouse_x, event.mouse_y))


def is_press(event: bpy.types.Event) -> bool:
    return event.type == "LEFTMOUSE" and event.value == "PRESS"


def is_release(event: bpy.types.Event) -> bool:
    return event.type == "LEFTMOUSE" and event.value == "RELEASE"


def is_navigation(event: bpy.types.Event) -> bool:
    """Say whether an event turns, moves or zooms the viewport. With Alt, the left button may stand for the middle."""
    is_emulated = event.type == "LEFTMOUSE" and event.alt
    return is_emulated or event.type in (*ZOOM_EVENTS, "MIDDLEMOUSE") or event.type.startswith(("NUMPAD_", "NDOF_"))


def point_under_mouse(
    context: bpy.types.Context, event: bpy.types.Event, objects: list[Any]
) -> tuple[bpy.types.Object, Vector] | None:
    """Find the nearest of some meshes that the mouse is over, and the point of the world at which it is."""
    region = main_region(context.area)
    mouse = mouse_in_window(event) - Vector((region.x, region.y))
    origin = region_2d_to_origin_3d(region, region.data, mouse)
    direction = region_2d_to_vector_3d(region, region.data, mouse)
    hits = []
    for obj in objects:
        to_object = obj.matrix_world.inverted_safe()
        is_hit, point, *_ = obj.ray_cast(to_object @ origin, to_object.to_3x3() @ direction)
        if is_hit:
            hits.append((obj, obj.matrix_world @ point))
    return min(hits, key=lambda hit: (hit[1] - origin).length, default=None)


def zoom_factor(event: bpy.types.Event) -> float:
    """How much one of the `ZOOM_EVENTS` magnifies. A gesture comes as a step of the mouse: a pinch's is along x."""
    if event.type == "TRACKPADZOOM":
        return math.exp((event.mouse_prev_x - event.mouse_x) / _TRACKPAD_ZOOM_PIXELS)
    if event.type == "TRACKPADPAN":
        return math.exp((event.mouse_prev_y - event.mouse_y) / _TRACKPAD_ZOOM_PIXELS)
    return _WHEEL_ZOOMS[event.type]


def start_pointing(operator: bpy.types.Operator, context: bpy.types.Context, hint: str) -> None:
    """Send all events to the operator, and show a crosshair, with a hint in the viewport's header."""
    context.area.header_text_set(hint)
    context.window.cursor_modal_set("CROSSHAIR")
    context.window_manager.modal_handler_add(operator)


def stop_pointing(context: bpy.types.Context) -> None:
    context.window.cursor_modal_restore()
    if context.area:
        context.area.header_text_set(None)
