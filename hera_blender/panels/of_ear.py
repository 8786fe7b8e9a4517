"""What the panels of the active ear share."""

from typing import Any

import bpy

from ..operators.export import FORMATS
from ..scene.ear_state import EarState, active_ear
from .common import HeraPanel

_MOST_BUTTONS_WITH_ICONS = 2  # in one row


def export_buttons(layout: bpy.types.UILayout, *formats: str) -> None:
    has_room = len(formats) <= _MOST_BUTTONS_WITH_ICONS
    row = layout.row(align=True)
    for name in formats:
        button = row.operator("hera.export", text=FORMATS[name].label, icon="EXPORT" if has_room else "NONE")
        button.format = name


class OfActiveEar(HeraPanel):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return active_ear(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        self.draw_ear(context, *active_ear(context))

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        raise NotImplementedError


class SubPanel(OfActiveEar):
    bl_parent_id = "HERA_PT_ear"
    bl_options = {"DEFAULT_CLOSED"}
