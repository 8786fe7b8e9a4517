"""The HERA tab of the 3D viewport's sidebar. Panels only draw."""

import textwrap

import bpy

from . import session
from .photos import selected_reference
from .properties import settings
from .scene.record import Record, active_ear, sliders

_CHARACTER_WIDTH = 6.5


class _HeraPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "HERA"


class HERA_PT_photo(_HeraPanel):
    bl_label = "Ear from a Photo"

    def draw(self, context: bpy.types.Context) -> None:
        layout, status = self.layout, session.status
        reference = selected_reference(context)
        layout.prop(settings(context), "photo", text="", placeholder="Choose or drop a photo")
        if reference and reference.data:
            layout.label(text=f"Using {reference.data.name}", icon="IMAGE_REFERENCE")
        button = layout.row()
        button.scale_y = 1.8
        button.operator("hera.reconstruct", icon="MESH_DATA")
        if status.busy:
            layout.progress(factor=session.worker().progress, text=session.worker().step)
            layout.label(text="Esc to cancel", icon="EVENT_ESC")
            return
        if status.message:
            _paragraph(layout, context, status.message, status.is_problem)
        if status.is_problem and (reference or settings(context).photo):
            layout.operator("hera.mark_box", icon="SELECT_SET")


class HERA_PT_options(_HeraPanel):
    bl_label = "Options"
    bl_parent_id = "HERA_PT_photo"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, panel = self.layout, settings(context)
        layout.row().prop(panel, "side", expand=True)
        layout.prop(panel, "use_ear_height")
        height = layout.row()
        height.active = panel.use_ear_height
        height.prop(panel, "ear_height")
        layout.operator("hera.mark_box", icon="SELECT_SET")


class HERA_PT_ear(_HeraPanel):
    bl_label = "Ear"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return active_ear(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        if (found := active_ear(context)) is None:
            return
        layout, (ear, record) = self.layout, found
        facts = layout.column(align=True)
        facts.label(text=f"{record.ear['side'].title()} ear, {record.ear['confidence']:.0%} confident")
        facts.label(text=f"Fitted {record.ear['measures']['d5']:.1f} mm tall ({record.ear['scale']})")
        _other_ears(layout, record)
        layout.operator("hera.toggle_landmarks", icon="EMPTY_DATA")
        resets = layout.row(align=True)
        for to, text in (("FIT", "Back to the Fit"), ("MEAN", "Back to the Mean")):
            resets.operator("hera.reset_shape", text=text).to = to
        column = layout.column(align=True)
        for key in sliders(ear).values():
            column.prop(key, "value", text=key.name, slider=True)


def _other_ears(layout: bpy.types.UILayout, record: Record) -> None:
    if len(record.ears) > 1:
        column = layout.column(align=True)
        column.label(text="Also in this photo:")
        for index, ear in enumerate(record.ears):
            if index != record.index:
                text = f"{ear['side'].title()} ear at x = {ear['box'][0]:.0f}, {ear['confidence']:.0%}"
                column.operator("hera.add_other_ear", text=text, icon="ADD").index = index


def _paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, is_problem: bool) -> None:
    """Labels do not wrap by themselves."""
    width = context.region.width / context.preferences.system.ui_scale - 80
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(12, int(width / _CHARACTER_WIDTH)))):
        column.label(text=line, icon="BLANK1" if number else "ERROR" if is_problem else "INFO")


register, unregister = bpy.utils.register_classes_factory([HERA_PT_photo, HERA_PT_options, HERA_PT_ear])  # type: ignore[attr-defined]
