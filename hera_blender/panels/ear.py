"""The active ear's panel, with its sub-panels for correcting and shaping."""

from typing import Any

import bpy

from ..engine.ear.named_sliders import NAMED_SLIDERS
from ..properties import settings
from ..scene.ear_state import EarState, photo_image
from ..scene.objects import mesh_of
from ..scene.shown_photo import shown_photo
from ..scene.sliders import DETAIL_NAME, key_named, sliders
from .common import paragraph
from .of_ear import OfActiveEar, SubPanel


class HERA_PT_ear(OfActiveEar):
    bl_label = "Ear"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        from ..scene.object_to_ear import shown_side

        layout = self.layout
        side = shown_side(obj, state)
        name = f"{side.title()} ear" if side else "Ear"
        layout.label(text=f"{name}, {state.record['confidence']:.0%} confident")
        if state.record["advice"]:
            paragraph(layout, context, state.record["advice"], is_problem=True)
        if len(state.ears) > 1:
            column = layout.column(align=True)
            column.label(text="Also in this photo:")
            for index, other in enumerate(state.ears):
                if index != state.index:
                    text = f"{other['side'].title()} ear at x = {other['box'][0]:.0f}, {other['confidence']:.0%}"
                    column.operator("hera.add_other_ear", text=text, icon="ADD").index = index


class HERA_PT_correct(SubPanel):
    bl_label = "Correct"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        layout = self.layout
        shown = shown_photo(context)
        column = layout.column(align=True)
        for number, view in enumerate(state.views):
            if shown and shown.obj == obj and shown.view_number == number:
                column.operator("hera.leave_photo", icon="CHECKMARK", depress=True)
            elif photo_image(mesh_of(obj), number):
                text = view.name if len(state.views) > 1 else "Show the Photo"
                if view.time is not None:
                    text = f"Frame at {view.time:.1f} s"
                column.operator("hera.show_photo", text=text, icon="IMAGE_DATA").view = number
        layout.prop(settings(context), "stiffness")
        row = layout.row(align=True)
        row.operator("hera.refit")
        row.operator("hera.refit", text=f"Remove Pins ({state.pin_count})").remove_pins = True
        if shown:
            backgrounds = context.space_data.camera.data.background_images  # type: ignore[attr-defined]
            if backgrounds:
                layout.prop(backgrounds[0], "alpha", text="Photo Opacity")
            paragraph(layout, context, "Drag a dot to where it belongs. Click a red one to free it.")


class HERA_PT_shape(SubPanel):
    bl_label = "Shape"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        layout = self.layout
        column = layout.column(align=True)
        for slider in NAMED_SLIDERS:
            column.prop(obj.hera, slider.name, slider=True)
        if detail := key_named(obj, DETAIL_NAME):
            layout.prop(detail, "value", text=DETAIL_NAME, slider=True)
        row = layout.row(align=True)
        row.operator("hera.reset_shape", text="Back to the Fit").to = "FIT"
        row.operator("hera.reset_shape", text="Back to the Mean").to = "MEAN"
        layout.operator("hera.toggle_landmarks", icon="EMPTY_DATA")


class HERA_PT_sliders(SubPanel):
    bl_label = "All 40 Sliders"
    bl_parent_id = "HERA_PT_shape"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        column = self.layout.column(align=True)
        for key in sliders(obj).values():
            column.prop(key, "value", text=key.name, slider=True)
