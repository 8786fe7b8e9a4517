"""Correcting an ear against its photo."""

import bpy
from bpy.props import BoolProperty, FloatVectorProperty, IntProperty
from mathutils import Vector

from ..engine.errors import HeraError
from ..properties import settings
from ..scene import viewport
from ..scene.ear_state import LANDMARK_COUNT, EarState, active_ear
from ..scene.objects import make_active
from ..scene.shown_photo import pixel_under_mouse, shown_photo
from .on_ear import OnActiveEar
from .outcome import OperatorResult, fail, redraw, tell
from .pointing import CANCEL_EVENTS, is_release, mouse_in_window

_FARTHEST_PIXEL = 1e6
_LONGEST_CLICK = 2  # pixels; a mouse that moves further is dragging


class HERA_OT_show_photo(OnActiveEar):
    """Look at the ear through this photo's camera, where you can drag its landmarks"""

    bl_idname = "hera.show_photo"
    bl_label = "Show the Photo"

    view: IntProperty(name="Photo", description="Its place among the ear's photos", min=0)  # type: ignore[valid-type]

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.photo_display import show_photo

        tell(self, show_photo(context, obj, state, self.view))


class HERA_OT_leave_photo(bpy.types.Operator):
    """Go back to the free view. The pins stay"""

    bl_idname = "hera.leave_photo"
    bl_label = "Done"

    def execute(self, context: bpy.types.Context) -> OperatorResult:
        viewport.leave_photo(context)
        return {"FINISHED"}


class HERA_OT_refit(OnActiveEar):
    bl_idname = "hera.refit"
    bl_label = "Refit"

    remove_pins: BoolProperty(name="Remove Pins", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.remove_pins:
            return "Take out every pin, and what it did to the ear"
        return "Bend the ear to its pins, and to any landmark empties that you have moved"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.pins import Pinning

        pinning = Pinning(obj, state, settings(context).stiffness)
        pinning.pin_moved_empties()
        if self.remove_pins:
            pinning.unpin_all()
        pinning.apply()
        make_active(context, obj)


# A script gives the pixel to `act`. A press on a landmark's handle starts `invoke`, and `modal` follows the mouse.
class HERA_OT_pin(OnActiveEar):
    """Drag this landmark to where it belongs, and the ear follows. Click a pinned one to free it"""

    bl_idname = "hera.pin"
    bl_label = "Pin Landmark"
    bl_options = {"UNDO", "BLOCKING"}

    landmark: IntProperty(name="Landmark", min=0, max=LANDMARK_COUNT - 1)  # type: ignore[valid-type]
    view: IntProperty(name="Photo", min=0, options={"SKIP_SAVE"})  # type: ignore[valid-type]
    pixel: FloatVectorProperty(name="Pixel", size=2, options={"SKIP_SAVE"})  # type: ignore[valid-type]
    remove: BoolProperty(name="Remove", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return shown_photo(context) is not None or super().poll(context)

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.pins import Pinning

        if self.view >= len(state.views) or not all(abs(value) < _FARTHEST_PIXEL for value in self.pixel):
            raise HeraError("The pin is in none of this ear's photos.")
        pinning = Pinning(obj, state, settings(context).stiffness)
        if self.remove:
            pinning.unpin(self.view, self.landmark)
        else:
            pinning.pin(self.view, self.landmark, list(self.pixel))
        pinning.apply()

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> OperatorResult:
        from ..scene.object_to_ear import read_ear
        from ..scene.pins import Pinning

        shown = shown_photo(context)
        if shown is None:
            return fail(self, HeraError("Show the ear's photo first."))
        self.view = shown.view_number
        try:
            self._pinning = Pinning(shown.obj, shown.state, settings(context).stiffness)
            ear = read_ear(shown.obj, shown.state, shown.view_number)
        except HeraError as error:
            return fail(self, error)
        active = active_ear(context)
        if active is None or active.obj != shown.obj:
            make_active(context, shown.obj)

        self._was_pinned = shown.view.is_pinned(self.landmark)
        self._is_dragging = False
        self._pressed_at = mouse_in_window(event)
        # The landmark keeps its offset from the mouse, so that it does not jump when it is pressed.
        landmark_pixel = Vector(ear.pixels[shown.view.landmarks[self.landmark]])
        self._from_mouse = landmark_pixel - pixel_under_mouse(context, event)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> OperatorResult:
        if event.type in CANCEL_EVENTS:
            self._pinning.revert()
            return {"CANCELLED"}
        if event.type == "MOUSEMOVE":
            if (mouse_in_window(event) - self._pressed_at).length > _LONGEST_CLICK:
                self._is_dragging = True
            if self._is_dragging:
                self._pin_at_mouse(context, event)
        elif is_release(event):
            if not self._is_dragging:
                self._toggle_pin(context, event)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def _toggle_pin(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        if self._was_pinned:
            self._pinning.unpin(self.view, self.landmark)
            self._refit(context)
        else:
            self._pin_at_mouse(context, event)

    def _pin_at_mouse(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        pixel = self._from_mouse + pixel_under_mouse(context, event)
        self._pinning.pin(self.view, self.landmark, [pixel.x, pixel.y])
        self._refit(context)

    def _refit(self, context: bpy.types.Context) -> None:
        self._pinning.apply()
        redraw(context)
