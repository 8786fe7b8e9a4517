"""The sub-panel for the ear's size and measures."""

from typing import Any

import bpy

from ..scene.ear_state import EarState
from .of_ear import SubPanel, export_buttons


class HERA_PT_measure(SubPanel):
    bl_label = "Measure"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        from .measures_table import draw_measures

        layout = self.layout
        row = layout.row(align=True)
        row.operator("hera.set_size", text="Type the Height")
        row.operator("hera.ruler", text="Two Points")
        export_buttons(layout, "CSV")
        export_buttons(layout, "STL")
        draw_measures(layout, context, obj, state)
