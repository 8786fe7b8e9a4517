"""What the operators on the active ear share."""

import bpy

from .. import session
from ..engine.errors import HeraError
from ..photos import Photo
from ..scene.record import Record, active_ear, mesh_of, photo_of
from ..scene.selection import leave_edit_mode
from .outcome import Outcome, fail


class OnActiveEar(bpy.types.Operator):
    bl_options = {"UNDO"}
    changes_the_ear = True

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not (found := active_ear(context)):
            cls.poll_message_set("Select an ear that HERA made")
            return False
        cls.poll_message_set("This ear is linked from another file. Make it local first")
        return not (cls.changes_the_ear and (found[0].library or found[0].data.library))

    def execute(self, context: bpy.types.Context) -> Outcome:
        try:
            leave_edit_mode(context)
            context.view_layer.update()
            session.status.clear()
            if not (found := active_ear(context)):
                raise HeraError("Select an ear that HERA made.")
            self.act(context, *found)
        except (HeraError, OSError) as error:
            return fail(self, error)
        return {"FINISHED"}

    def act(self, context: bpy.types.Context, ear: bpy.types.Object, record: Record) -> None:
        raise NotImplementedError


def photo_for(ear: bpy.types.Object, record: Record, number: int) -> Photo:
    """One of the ear's photos, read and checked."""
    if number >= len(record.views) or not (image := photo_of(mesh_of(ear), number)):
        raise HeraError(
            "This ear has no such photo. An ear from a scan has none. Nor has a mirrored ear: work on the first, "
            "and mirror it again."
        )
    photo, view = Photo.of(image), record.views[number]
    try:
        size = list(photo.picture.size)
    except HeraError as error:
        advice = "If it has moved, use File > External Data > Find Missing Files."
        raise HeraError(f"{view.name}: {error} {advice}") from error
    if size != view.size:
        raise HeraError(f"{view.name} is not the photo that this ear was made from: its size has changed.")
    return photo
