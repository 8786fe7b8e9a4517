"""The Reconstruct button."""

import contextlib
from typing import TYPE_CHECKING

import bpy
from bpy.props import CollectionProperty, FloatVectorProperty, StringProperty

from .. import session
from ..engine.errors import HeraError
from ..photos import Photo, chosen_photo
from ..preferences import preferences
from ..properties import PATH_OPTIONS, settings
from .outcome import Outcome, fail, redraw

if TYPE_CHECKING:
    from ..engine.worker.job import Result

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
    more_photos: CollectionProperty(  # type: ignore[valid-type]
        name="More Photos",
        description="Others of the same ear, each as {'name': path}",
        type=bpy.types.OperatorFileListElement,
        options={"SKIP_SAVE"},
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
            self._start(context)
            while (result := self._poll(wait=0.2)) is None:
                pass
            return self._finish(context, result)
        except HeraError as error:
            return fail(self, error)
        except KeyboardInterrupt:
            session.close()
            raise

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        try:
            self._start(context)
        except HeraError as error:
            return fail(self, error)
        session.status.busy = True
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
            if (result := self._poll(wait=0)) is None:
                return {"PASS_THROUGH"}
            outcome = self._finish(context, result)
        except HeraError as error:
            outcome = fail(self, error)
        except BaseException:
            self.cancel(context)
            raise
        self._stop_waiting(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        session.close()
        self._stop_waiting(context)

    def _stop_waiting(self, context: bpy.types.Context) -> None:
        session.status.busy = False
        context.window_manager.event_timer_remove(self._timer)
        redraw(context)

    def _start(self, context: bpy.types.Context) -> None:
        from ..engine.pipeline.settings import Settings, check_photos_of_one_ear
        from ..engine.worker.job import Job

        panel, box = settings(context), tuple(self.box) if any(self.box) else None
        session.status.clear()
        first = chosen_photo(context, self.filepath, panel.photo)
        # The panel's further photos go with the panel's own, and a box marks one photo only.
        more = self.more_photos if self.filepath or first.image_name or box else panel.more_photos
        self._photos = list(dict.fromkeys([first, *(Photo.at(each.name) for each in more)]))
        side = None if panel.side == "ANY" else panel.side.lower()
        wanted = Settings(box, side, panel.ear_height if panel.use_ear_height else None)
        check_photos_of_one_ear(len(self._photos), wanted)
        sources, self._weights = [photo.for_job for photo in self._photos], session.weights()
        self._job = Job(sources, wanted, len(sources) > 1, weights=str(self._weights), device=preferences().device)
        self._has_crashed = False
        session.worker().submit(self._job)
        # Decoded for the texture while the worker is busy. If it cannot be, the worker says why.
        with contextlib.suppress(HeraError):
            _ = first.picture

    def _poll(self, wait: float) -> "Result | None":
        from ..engine.worker.client import WorkerStopped

        try:
            return session.worker().poll(wait)
        except WorkerStopped:
            if self._has_crashed:
                raise
            self._has_crashed = True
            session.worker().submit(self._job.after_a_crash())
            return None

    def _finish(self, context: bpy.types.Context, result: "Result") -> Outcome:
        from ..engine.model.ear import Ear
        from ..scene.ear_object import add_ear

        outcomes = list(zip(self._photos, result.photos, strict=True))
        for photo, each in outcomes:
            if each.status == "error":
                raise HeraError(f"{photo.name}: {each.message}")
        if not (found := [(photo, each.ears) for photo, each in outcomes if each.ears]):
            session.status.say("No ear was found. If there is one, mark it.", is_problem=True)
            self.report({"WARNING"}, f"No ear was found in {self._photos[0].name}")
            return {"CANCELLED"}
        seen = [(photo, Ear.from_record(ears[0], session.model(self._weights))) for photo, ears in found]
        add_ear(context, seen, settings(context).finish(), found[0][1])
        notes = [f"Ran on the {result.device}{', after a crash' * self._has_crashed}."]
        session.status.say(
            " ".join(notes + [f"{photo.name}: {each.message}" for photo, each in outcomes if not each.ears])
        )
        return {"FINISHED"}
