"""The active ear's panel, with its sub-panels for correcting and shaping."""

from typing import Any

import bpy

from ..properties import settings
from ..scene.ear_state import EarState, photo_image
from ..scene.objects import mesh_of
from ..scene.shown_photo import shown_photo
from ..scene.sliders import DETAIL_NAME, key_named, named_values
from .common import paragraph
from .of_ear import OfActiveEar, SubPanel
from .slider_rows import draw_named_sliders, draw_numbered_sliders


class HERA_PT_ear(OfActiveEar):
    bl_label = "Ear"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        from ..scene.landmark_rig import are_landmarks_shown
        from ..scene.object_to_ear import shown_side

        layout = self.layout
        side = shown_side(obj, state)
        name = f"{side.title()} ear" if side else "Ear"
        layout.label(text=f"{name}, {state.record['confidence']:.0%} confident")
        if state.record["advice"]:
            paragraph(layout, context, state.record["advice"], is_problem=True)
        row = layout.row(align=True)
        row.operator("hera.mirror", icon="MOD_MIRROR")
        row.operator("hera.toggle_landmarks", text="Landmarks", icon="CURVE_PATH", depress=are_landmarks_shown(obj))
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
            if any(named_values(obj).values()):
                paragraph(layout, context, "The dots leave out what the named sliders do.")


class HERA_PT_shape(SubPanel):
    bl_label = "Shape"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator("hera.reset_shape", text="Back to the Fit").to = "FIT"
        row.operator("hera.reset_shape", text="Back to the Mean").to = "MEAN"
        draw_named_sliders(layout, obj)


class HERA_PT_sliders(SubPanel):
    bl_label = "The Model's 40 Sliders"
    bl_parent_id = "HERA_PT_shape"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        if detail := key_named(obj, DETAIL_NAME):
            self.layout.prop(detail, "value", text=DETAIL_NAME, slider=True)
        draw_numbered_sliders(self.layout, obj, state.record["model"])
