"""Attaching an ear to a head, and the controls of a head that has been given one."""

from typing import Any

import bpy

from ..properties import settings
from ..scene.ear_state import EarState, active_ear, parse_state
from ..scene.joined_state import active_head, chosen_sides, joined_state_of
from ..scene.sliders import DETAIL_NAME, SLIDER_PREFIX, keys_of, sliders
from .common import HeraPanel, paragraph
from .of_ear import SubPanel, export_buttons
from .slider_rows import draw_named_sliders, draw_numbered_sliders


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
        row.operator("hera.place_at")
        join_as_placed = layout.operator("hera.attach", text="Join as Placed")
        join_as_placed.place = False
        for button in (place_and_join, join_as_placed):
            button.mirror = panel.both_sides
            button.match_colour = panel.match_colour


class HERA_PT_attached(HeraPanel):
    bl_label = "Attached Ears"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(active_head(context) or (context.object and not active_ear(context) and sliders(context.object)))

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        head = active_head(context)
        if head is None:
            _draw_keys(layout, context.object)
            return
        layout.prop(head.hera, "side", expand=True)
        if not chosen_sides(head):
            paragraph(layout, context, "This side has been given no ear.")
        elif context.mode == "EDIT_MESH" and head.hera.side != "BOTH":
            paragraph(layout, context, "Leave Edit Mode to shape one ear alone.")


class _OfJoinedHead(HeraPanel):
    bl_parent_id = "HERA_PT_attached"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(chosen_sides(active_head(context)))


class HERA_PT_attached_shape(_OfJoinedHead):
    bl_label = "Shape"

    def draw(self, context: bpy.types.Context) -> None:
        draw_named_sliders(self.layout, active_head(context))


class HERA_PT_attached_sliders(_OfJoinedHead):
    bl_label = "The Model's 40 Sliders"
    bl_parent_id = "HERA_PT_attached_shape"

    def draw(self, context: bpy.types.Context) -> None:
        head = active_head(context)
        state = joined_state_of(head)
        ear_state = parse_state(state.ears[chosen_sides(head)[0]].ear_state)
        draw_numbered_sliders(self.layout, head, ear_state.record["model"] if ear_state else "")


class HERA_PT_attached_measure(_OfJoinedHead):
    bl_label = "Measure"

    def draw(self, context: bpy.types.Context) -> None:
        from .measures_table import draw_joined_measures

        export_buttons(self.layout, "CSV")
        export_buttons(self.layout, "STL")
        draw_joined_measures(self.layout, context, active_head(context))


class HERA_PT_attached_export(_OfJoinedHead):
    bl_label = "Export"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        export_buttons(layout, "GLB", "FBX")
        export_buttons(layout, "OBJ", "PLY")
        export_buttons(layout, "SOLID", "MOULD")
        if active_head(context).hera.side == "BOTH":
            paragraph(layout, context, "glTF and FBX hold the whole head. Choose a side to get its ear alone.")


def _draw_keys(layout: bpy.types.UILayout, head: bpy.types.Object) -> None:
    """A head that release 0.1 joined has only its shape keys. Those of a later ear have a suffix."""
    column = layout.column(align=True)
    for key in keys_of(head):
        if key.name.startswith((SLIDER_PREFIX, DETAIL_NAME)):
            column.prop(key, "value", text=key.name, slider=True)
