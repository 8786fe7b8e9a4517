"""What the panels share."""

import textwrap

import bpy

_CHARACTER_WIDTH = 6.2


class HeraPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "HERA"


def paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, is_problem: bool = False) -> None:
    """Labels do not wrap by themselves."""
    width = context.region.width / context.preferences.system.ui_scale - 80
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(textwrap.wrap(text, max(12, int(width / _CHARACTER_WIDTH)))):
        column.label(text=line, icon="BLANK1" if number else "ERROR" if is_problem else "INFO")
