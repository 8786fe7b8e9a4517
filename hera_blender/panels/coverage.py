"""The sub-panel that says which angles the views cover."""

from typing import Any

import bpy

from ..scene.ear_state import EarState, active_ear
from .common import paragraph
from .of_ear import OfActiveEar


class HERA_PT_coverage(OfActiveEar):
    bl_label = "Angles Covered"
    bl_parent_id = "HERA_PT_ear"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        active = active_ear(context)
        return active is not None and "coverage" in active.state.record

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        paragraph(self.layout, context, state.record["coverage"])
