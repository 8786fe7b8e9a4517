"""The sub-panel for the ear's skin and its exports."""

from typing import Any

import bpy

from ..properties import settings
from ..scene.ear_state import EarState
from ..scene.material import skin_of, texture_of
from .of_ear import SubPanel, export_buttons


class HERA_PT_look(SubPanel):
    bl_label = "Texture and Export"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        layout = self.layout
        panel = settings(context)
        switch = layout.row()
        switch.enabled = texture_of(skin_of(obj)) is not None
        switch.prop(obj.hera, "use_texture")

        column = layout.column(align=True)
        column.prop(panel, "evenness")
        row = column.row(align=True)
        row.prop(panel, "texture_size", text="")
        row.operator("hera.bake")

        layout.operator("hera.low_poly", icon="MESH_GRID")
        export_buttons(layout, "GLB", "FBX", "OBJ", "PLY")
