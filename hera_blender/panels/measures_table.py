"""The table of an ear's measures. They are taken afresh at each redraw, so that they follow the sliders."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import bpy

from ..engine.ear.ear import Ear
from ..engine.ear.measures import LENGTHS, NAMES
from ..engine.errors import HeraError
from ..scene.ear_state import EarState
from ..scene.joined_ears import read_joined_ear
from ..scene.joined_state import chosen_sides
from ..scene.object_to_ear import read_shown_ear
from .common import TEXT_LINE_HEIGHT, paragraph

Read = TypeVar("Read")

_NAMES_SHARE = 0.66  # of the table's width


def draw_measures(
    layout: bpy.types.UILayout, context: bpy.types.Context, obj: bpy.types.Object, state: EarState
) -> None:
    if ear := _read_or_explain(layout, context, lambda: read_shown_ear(obj, state)):
        _draw_table(layout, context, ear, state)


def draw_joined_measures(layout: bpy.types.UILayout, context: bpy.types.Context, head: bpy.types.Object) -> None:
    for side in chosen_sides(head):
        if read := _read_or_explain(layout, context, partial(read_joined_ear, head, side)):
            layout.label(text=f"{read[0].side.title()} ear")
            _draw_table(layout, context, *read)


def draw_size_warning(
    layout: bpy.types.UILayout, context: bpy.types.Context, obj: bpy.types.Object, state: EarState
) -> None:
    ear = _read_or_explain(layout, context, lambda: read_shown_ear(obj, state))
    if ear and not ear.is_measured:
        paragraph(layout, context, "The size is assumed. Set the true one under Measure.", is_problem=True)


def _draw_table(layout: bpy.types.UILayout, context: bpy.types.Context, ear: Ear, state: EarState) -> None:
    column = layout.column(align=True)
    column.scale_y = TEXT_LINE_HEIGHT
    for name, value in ear.measures.items():
        cells = column.split(factor=_NAMES_SHARE)
        cells.label(text=_name_text(name, is_estimated=name in state.record["estimated"]))
        cells.label(text=_value_text(name, value, ear.errors.get(name), ear.is_measured))

    notes = ["In mm, ± the usual error." if ear.errors else "In mm."]
    if not ear.is_measured:
        cause = ", since the ear has been resized" if state.is_measured else ""
        notes.append(f"~ The scale is assumed{cause}.")
    notes.append("* Unseen, so estimated.")
    paragraph(layout, context, " ".join(notes))


def _read_or_explain(layout: bpy.types.UILayout, context: bpy.types.Context, read: Callable[[], Read]) -> Read | None:
    if context.mode == "EDIT_MESH":
        paragraph(layout, context, "Leave Edit Mode to see the ear's size.", is_problem=True)
        return None
    try:
        return read()
    except HeraError as error:
        paragraph(layout, context, str(error), is_problem=True)
        return None


def _name_text(name: str, is_estimated: bool) -> str:
    symbol = name.replace("theta", "θ")
    footnote = "*" if is_estimated else ""
    return f"{symbol}{footnote} {NAMES[name]}"


def _value_text(name: str, value: float, error: float | None, is_measured: bool) -> str:
    text = f"{value:.1f}"
    if error is not None:
        text += f" ± {error:.1f}"
    if name not in LENGTHS:
        return f"{text}°"
    return text if is_measured else f"~{text}"
