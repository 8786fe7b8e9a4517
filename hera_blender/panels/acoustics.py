"""The sub-panel that makes a head for Mesh2HRTF."""

from typing import Any

import bpy

from ..properties import settings
from ..scene.ear_state import EarState
from .of_ear import SubPanel


class HERA_PT_acoustics(SubPanel):
    bl_label = "Acoustics"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        layout = self.layout
        layout.prop(settings(context), "hrtf_scan", placeholder="Average head")
        layout.prop(settings(context), "head_width")
        layout.operator("hera.hrtf_head", icon="SPEAKER")
