"""The Reconstruct button."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import FloatVectorProperty, StringProperty

from .. import session
from ..engine.errors import HeraError
from ..photos import Photo, chosen_photo
from ..properties import PATH_OPTIONS, settings
from ..scene.record import Record
from .outcome import Outcome, fail, redraw

if TYPE_CHECKING:
    from ..engine.model.ear import Ear
    from ..engine.pipeline.settings import Settings

_POLL_SECONDS = 0.03


class HERA_OT_reconstruct(bpy.types.Operator):
    """Find the ear in the photo and add it to the scene, coloured and at true size"""

    bl_idname = "hera.reconstruct"
    bl_label = "Reconstruct"
    bl_options = {"UNDO"}

    filepath: StringProperty(  # type: ignore[valid-type]
        name="Photo",
        description="By default the selected reference image, else the panel's photo",
        subtype="FILE_PATH",
        options={"SKIP_SAVE"} | PATH_OPTIONS,
    )
    box: FloatVectorProperty(  # type: ignore[valid-type]
        name="Box",
        description="X0, Y0, X1, Y1 round the ear, in pixels from the top left",
        size=4,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not session.status.busy

    def execute(self, context: bpy.types.Context) -> Outcome:
        try:
            photo, wanted = self._request(context)
            return self._finish(context, photo.name, session.worker()(photo.source, wanted))
        except HeraError as error:
            return fail(self, error)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        try:
            photo, wanted = self._request(context)
            session.worker().submit(photo.source, wanted)
        except HeraError as error:
            return fail(self, error)
        self._photo_name, session.status.busy = photo.name, True
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            session.status.say("Cancelled.")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        redraw(context)
        # Changing the selection in the middle of a move or a brush stroke would wreck it.
        if any(
            other.bl_idname.startswith(("TRANSFORM_", "SCULPT_", "PAINT_")) for other in context.window.modal_operators
        ):
            return {"PASS_THROUGH"}
        try:
            ears = session.worker().poll()
        except HeraError as error:
            self._stop_waiting(context)
            return fail(self, error)
        if ears is None:
            return {"PASS_THROUGH"}
        self._stop_waiting(context)
        return self._finish(context, self._photo_name, ears)

    def cancel(self, context: bpy.types.Context) -> None:
        session.close()
        self._stop_waiting(context)

    def _stop_waiting(self, context: bpy.types.Context) -> None:
        session.status.busy = False
        context.window_manager.event_timer_remove(self._timer)
        redraw(context)

    def _request(self, context: bpy.types.Context) -> tuple[Photo, "Settings"]:
        from ..engine.pipeline.settings import Settings

        panel = settings(context)
        session.status.clear()
        return chosen_photo(context, self.filepath, panel.photo), Settings(
            box=tuple(self.box) if any(self.box) else None,
            side=None if panel.side == "ANY" else panel.side.lower(),
            ear_height=panel.ear_height if panel.use_ear_height else None,
        )

    def _finish(self, context: bpy.types.Context, photo_name: str, ears: list["Ear"]) -> Outcome:
        from ..scene.ear_object import add_ear

        if not ears:
            session.status.say("No ear was found. If there is one, mark it.", is_problem=True)
            self.report({"WARNING"}, f"No ear was found in {photo_name}")
            return {"CANCELLED"}
        add_ear(context, ears[0], Record(photo_name, [ear.to_record() for ear in ears], 0))
        session.status.say(f"Ran on the {session.worker().device}.")
        return {"FINISHED"}
