"""Operators on the active ear."""

from dataclasses import replace

import bpy
from bpy.props import EnumProperty, IntProperty

from .. import session
from ..engine.errors import HeraError
from ..scene.record import Record, active_ear, sliders
from .outcome import Outcome, fail


class _OnActiveEar(bpy.types.Operator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an ear that HERA made")
        return active_ear(context) is not None

    def execute(self, context: bpy.types.Context) -> Outcome:
        found = active_ear(context)
        assert found
        try:
            self.act(context, *found)
        except HeraError as error:
            return fail(self, error)
        return {"FINISHED"}

    def act(self, context: bpy.types.Context, ear: bpy.types.Object, record: Record) -> None:
        raise NotImplementedError


class HERA_OT_reset_shape(_OnActiveEar):
    bl_idname = "hera.reset_shape"
    bl_label = "Reset Shape"

    to: EnumProperty(  # type: ignore[valid-type]
        name="To", items=[("FIT", "Fit", "The values fitted to the photo"), ("MEAN", "Mean", "The average ear")]
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        to_fit = properties.to == "FIT"
        return "Set every slider to " + (
            "the value fitted to the photo" if to_fit else "0, which gives the average ear"
        )

    def act(self, context: bpy.types.Context, ear: bpy.types.Object, record: Record) -> None:
        for index, key in sliders(ear).items():
            key.value = record.ear["shape"][index] if self.to == "FIT" else 0


class HERA_OT_add_other_ear(_OnActiveEar):
    """Add this ear from the same photo too"""

    bl_idname = "hera.add_other_ear"
    bl_label = "Add Other Ear"

    index: IntProperty(  # type: ignore[valid-type]
        name="Ear", description="Its place among the photo's ears, clearest first", default=1, min=0
    )

    def act(self, context: bpy.types.Context, ear: bpy.types.Object, record: Record) -> None:
        from ..engine.model.ear import Ear
        from ..scene.ear_object import add_ear

        if self.index >= len(record.ears):
            raise HeraError(f"The photo has no ear number {self.index}.")
        add_ear(
            context, Ear.from_record(record.ears[self.index], session.worker().model), replace(record, index=self.index)
        )


class HERA_OT_toggle_landmarks(_OnActiveEar):
    """Show or hide this ear's 55 landmarks"""

    bl_idname = "hera.toggle_landmarks"
    bl_label = "Show or Hide Landmarks"

    def act(self, context: bpy.types.Context, ear: bpy.types.Object, record: Record) -> None:
        empties = [
            child
            for child in ear.children_recursive
            if child.type == "EMPTY" and child.name in context.view_layer.objects
        ]
        any_shown = not all(empty.hide_get() for empty in empties)
        for empty in empties:
            empty.hide_set(any_shown)
