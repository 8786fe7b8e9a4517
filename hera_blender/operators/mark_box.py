"""Marking an ear with a box, on the photo drawn over the viewport. Nothing is added to the file."""

import bpy
from mathutils import Vector

from .. import session
from ..engine.errors import HeraError
from ..photos import chosen_photo
from ..properties import settings
from .outcome import Outcome, fail, redraw

_ZOOM_STEP = 1.25
_SHORTEST_DRAG = 6


class HERA_OT_mark_box(bpy.types.Operator):
    """Show the photo, and drag a box round the ear to reconstruct it"""

    bl_idname = "hera.mark_box"
    bl_label = "Mark the Ear"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not session.status.busy and context.area is not None and context.area.type == "VIEW_3D"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        from ..photo_overlay import PhotoOverlay

        try:
            photo = chosen_photo(context, "", settings(context).photo).picture
        except HeraError as error:
            return fail(self, error)
        self._overlay = PhotoOverlay(photo, context.area)
        context.area.header_text_set("Drag a box tightly round the ear.  Wheel: zoom.  Esc: cancel.")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        redraw(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        overlay, mouse = self._overlay, Vector((event.mouse_x, event.mouse_y))
        redraw(context)
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type in ("WHEELUPMOUSE", "WHEELDOWNMOUSE"):
            overlay.zoom(mouse, _ZOOM_STEP if event.type == "WHEELUPMOUSE" else 1 / _ZOOM_STEP)
        elif event.type == "LEFTMOUSE" and event.value == "PRESS":
            overlay.corners = [overlay.to_photo(mouse)] * 2
        elif overlay.corners:
            overlay.corners[1] = overlay.to_photo(mouse)
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                (left, right), (top, bottom) = (sorted(axis) for axis in zip(*overlay.corners, strict=True))
                overlay.corners = []
                if min(right - left, bottom - top) * overlay.scale >= _SHORTEST_DRAG:
                    self.cancel(context)
                    bpy.ops.hera.reconstruct("INVOKE_DEFAULT", True, box=(left, top, right, bottom))  # type: ignore[attr-defined]
                    return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        self._overlay.remove()
        context.window.cursor_modal_restore()
        if context.area:
            context.area.header_text_set(None)
