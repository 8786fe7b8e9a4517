"""Draws the sliders of an ear, or of a head that ears were joined to."""

from itertools import groupby
from typing import Any

import bpy

from ..engine.ear.named_sliders import NAMED_SLIDERS, property_name
from ..engine.ear.shipped_tooltips import shipped_tooltips
from ..scene.sliders import sliders


def draw_named_sliders(layout: bpy.types.UILayout, obj: Any) -> None:
    row = layout.row(align=True)
    row.operator("hera.randomise", icon="FILE_REFRESH").seed = obj.hera.seed
    row.prop(obj.hera, "seed")
    for group, members in groupby(NAMED_SLIDERS, key=lambda slider: slider.group):
        column = layout.column(align=True)
        column.label(text=group)
        for slider in members:
            column.prop(obj.hera, slider.name, slider=True)


def draw_numbered_sliders(layout: bpy.types.UILayout, obj: Any, model_id: str) -> None:
    """A property's tooltip is fixed, and fits the shipped model. So any other model's are on a button beside it."""
    column = layout.column(align=True)
    shipped = shipped_tooltips()
    if model_id == shipped.model_id:
        for title in shipped.by_title:
            column.prop(obj.hera, property_name(title), slider=True)
        return
    for index, key in sliders(obj).items():
        row = column.row(align=True)
        row.prop(key, "value", text=key.name, slider=True)
        row.operator("hera.describe_slider", text="", icon="QUESTION").index = index
