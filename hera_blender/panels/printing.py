"""The sub-panel for solids and moulds."""

from typing import Any

import bpy

from ..scene.ear_state import EarState
from .common import paragraph
from .of_ear import SubPanel, export_buttons


class HERA_PT_print(SubPanel):
    bl_label = "Print"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        from .measures_table import draw_size_warning

        layout = self.layout
        export_buttons(layout, "SOLID", "MOULD")
        draw_size_warning(layout, context, obj, state)
        paragraph(layout, context, "Not a medical device. Depth from a photo is an estimate.")
