"""The sub-panel that makes a head for Mesh2HRTF."""

from typing import Any

import bpy

from ..properties import settings
from ..scene.ear_scans import scan_of
from ..scene.ear_state import EarState
from .of_ear import SubPanel


class HERA_PT_acoustics(SubPanel):
    bl_label = "Acoustics"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        layout = self.layout
        has_own = scan_of(context, obj) and not settings(context).is_property_set("head_width")
        layout.prop(settings(context), "hrtf_scan", placeholder="The ear's scan" if has_own else "Average head")
        layout.prop(settings(context), "head_width")
        layout.operator("hera.hrtf_head", icon="SPEAKER")
