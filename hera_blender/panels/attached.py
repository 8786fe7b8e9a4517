"""Attaching an ear to a head, and the sliders of a head that has been given one."""

from typing import Any

import bpy

from ..properties import settings
from ..scene.ear_state import EarState, active_ear
from ..scene.sliders import DETAIL_NAME, SLIDER_PREFIX, keys_of, sliders
from .common import HeraPanel
from .of_ear import SubPanel


class HERA_PT_attach(SubPanel):
    bl_label = "Attach to Head"

    def draw_ear(self, context: bpy.types.Context, obj: Any, state: EarState) -> None:
        layout = self.layout
        panel = settings(context)
        for name in ("head", "both_sides", "match_colour"):
            layout.prop(panel, name)
        place_and_join = layout.operator("hera.attach", icon="USER")
        row = layout.row(align=True)
        row.operator("hera.place")
        join_as_placed = row.operator("hera.attach", text="Join as Placed")
        join_as_placed.place = False
        for button in (place_and_join, join_as_placed):
            button.mirror = panel.both_sides
            button.match_colour = panel.match_colour


class HERA_PT_attached(HeraPanel):
    bl_label = "Attached Ears"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.object and not active_ear(context) and sliders(context.object))

    def draw(self, context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        for key in keys_of(context.object):
            # The keys of a later ear have a suffix.
            if key.name.startswith((SLIDER_PREFIX, DETAIL_NAME)):
                column.prop(key, "value", text=key.name, slider=True)
