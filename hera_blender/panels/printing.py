"""The panels for solids, moulds and prostheses."""

from typing import Any

import bpy

from ..properties import settings
from ..scene.ear_state import EarState
from ..scene.prosthesis_state import DEPTH_KEY, DIAMETER_KEY, active_prosthesis, markers_on, shown_mould
from .common import HeraPanel, paragraph
from .of_ear import SubPanel, export_buttons


class HERA_PT_print(SubPanel):
    bl_label = "Print"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        from .measures_table import draw_size_warning

        layout = self.layout
        export_buttons(layout, "SOLID", "MOULD")
        _draw_mould_buttons(layout, context)
        layout.separator()
        layout.prop(settings(context), "head")
        layout.operator("hera.prosthesis", icon="MOD_MIRROR")
        draw_size_warning(layout, context, obj, state)
        paragraph(layout, context, "Not a medical device. Depth from a photo is an estimate.")


class HERA_PT_prosthesis(HeraPanel):
    bl_label = "Prosthesis"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return active_prosthesis(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        prosthesis = active_prosthesis(context)
        refit = layout.row()
        refit.alert = prosthesis.needs_refit
        refit.operator("hera.prosthesis", text="Refit to Skin", icon="MOD_SHRINKWRAP")
        layout.operator("hera.add_recess", text="Add Recess at Cursor", icon="CURSOR")
        _draw_mould_buttons(layout, context)
        export_buttons(layout, "SOLID")
        for marker in markers_on(prosthesis.head) if prosthesis.head else []:
            column = layout.column(align=True)
            column.label(text=marker.name, icon="SPHERE")
            for key in (DIAMETER_KEY, DEPTH_KEY):
                column.prop(marker, f'["{key}"]')
        if refit.alert:
            paragraph(layout, context, "It no longer fits the skin or the markers. Refit it.", is_problem=True)
        else:
            paragraph(layout, context, "Move or turn it as any object, then refit it.")
        paragraph(layout, context, "Not a medical device.")


def _draw_mould_buttons(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    export_buttons(layout, "MOULD_PARTS")
    row = layout.row(align=True)
    row.operator("hera.show_mould", icon="HIDE_OFF")
    if shown_mould(context):
        row.operator("hera.hide_mould", text="", icon="X")
