"""Gives a head its ears. The first time, that makes a copy of the head. After that, the copy's ears are replaced."""

from dataclasses import replace
from typing import Any, NamedTuple

import bpy
from mathutils import Matrix

from ..engine.outputs.skin import Skin
from ..engine.outputs.texture import model_texture
from . import viewport
from .ear_state import ActiveEar
from .head_mesh import is_half
from .head_print import fingerprint
from .joined_keys import unused_suffix
from .joined_state import SIDES, JoinedState, Side, joined_state_of
from .joining import Join, join, plan_joins
from .material import skin_of
from .object_to_ear import read_frame
from .objects import hide_with_children, make_active, mesh_of
from .pairs import partner_of
from .placing import Placed, checked_head, placed_by_face, placed_by_hand
from .splicing import Splice
from .textures import shown_skin
from .unjoining import plan_removals, unjoin
from .uv_maps import check_own_layout

_ENDINGS = (" with Ear", " with Ears")


class Attached(NamedTuple):
    head: bpy.types.Object
    notes: list[str]  # what the user must be told


def attach_ear(
    context: bpy.types.Context,
    ear: ActiveEar,
    chosen: bpy.types.Object,
    *,
    by_face: bool,
    both_sides: bool,
    match_colour: float,
) -> Attached:
    """Join the ear where the head's face puts it, or else where it is now. The head that has it ends up active."""
    sources = [ear, partner_of(context, *ear) or ear] if both_sides else [ear]
    head = head_in_use(context, chosen)
    side = read_frame(*ear).side
    sides = SIDES if both_sides or is_half(head) else [side]
    is_in_place = joined_state_of(head) is not None and not (head.library or head.data.library)
    removals = plan_removals(head, sides)

    # The plan is made on a copy, so that a refusal leaves everything as it was.
    copy = _add_copy(context, head)
    try:
        unjoin(copy, removals)
        joins, size_note = _planned(copy, sources, by_face, match_colour)
    except BaseException:
        _delete(copy)
        raise
    if is_in_place:
        _delete(copy)
        notes = _replace_ears(head, removals, joins)
    else:
        notes = _finish_copy(context, copy, head, joins)
    for left_on in (each for each, removal in removals.items() if removal is None):
        notes.append(f"The mesh round the earlier {left_on} ear was remade, so HERA took that ear for the head's own.")

    joined = head if is_in_place else copy
    viewport.leave_photo(context)
    for source in sources:
        hide_with_children(context, source.obj)
        _hide(context, source.obj)
    joined.hide_render = joined.hide_viewport = False
    joined.hide_set(False)
    make_active(context, joined)
    viewport.frame_head(context, Matrix(joins[0].placed.placement.tolist()))
    viewport.show_colours(context, textured=True)
    return Attached(joined, [*notes, size_note])


def head_in_use(context: bpy.types.Context, chosen: bpy.types.Object) -> bpy.types.Object:
    """A head that has been given ears stands for its copy, unless the user has worked on it since."""
    copies = _copies_of(context, chosen)
    as_it_is = fingerprint(chosen) if copies else ""
    return next((copy for copy in copies if joined_state_of(copy).original_print == as_it_is), chosen)


def _copies_of(context: bpy.types.Context, head: bpy.types.Object) -> list[bpy.types.Object]:
    """List the joined heads that were made from this one, those that can be seen first."""
    if joined_state_of(head):
        return []
    states = {obj: state for obj in context.view_layer.objects if (state := joined_state_of(obj))}
    copies = [obj for obj, state in states.items() if state.original_name == head.name]
    return sorted(copies, key=lambda obj: (not obj.visible_get(), obj.name))


def _planned(head: bpy.types.Object, sources: list[ActiveEar], by_face: bool, match: float) -> tuple[list[Join], str]:
    target = checked_head(head)
    ears, note = (placed_by_face if by_face else placed_by_hand)(sources, target)
    skins: dict[bpy.types.Object, Skin] = {}
    for source, placed in zip(sources, ears, strict=False):
        skins[source.obj] = skins.get(source.obj) or _skin_of(source, placed)
    return plan_joins(head, target.polygons, ears, [skins[each.obj] for each in sources[: len(ears)]], match), note


def _skin_of(source: ActiveEar, placed: Placed) -> Skin:
    """Read the maps that the ear shows, or make one from its vertex colours."""
    skin = shown_skin(skin_of(source.obj))
    if skin is None:
        return Skin(model_texture(placed.ear))
    check_own_layout(*source)  # The maps are faded into the head's in that layout.
    return skin


def _replace_ears(head: bpy.types.Object, removals: dict[Side, Splice | None], joins: list[Join]) -> list[str]:
    if mesh_of(head).users - mesh_of(head).use_fake_user > 1:
        head.data = mesh_of(head).copy()
    unjoin(head, removals)
    join(head, joins)
    return [f"{head.name} has its new {'ears' if len(joins) > 1 else 'ear'}."]


def _finish_copy(
    context: bpy.types.Context, copy: bpy.types.Object, head: bpy.types.Object, joins: list[Join]
) -> list[str]:
    state = joined_state_of(copy) or JoinedState(ears={}, key_suffix=unused_suffix(copy))
    replace(state, original_name=head.name, original_print=fingerprint(head)).store(mesh_of(copy))
    join(copy, joins)

    notes = []
    for earlier in _copies_of(context, head):
        if earlier != copy and not earlier.library:
            replace(joined_state_of(earlier), original_name="").store(mesh_of(earlier))
            earlier.name += " (Earlier)"
            _hide(context, earlier)
            notes.append(f"{head.name} has changed since it was last given ears. {earlier.name} is kept, hidden.")
    name = next((head.name.removesuffix(ending) for ending in _ENDINGS if head.name.endswith(ending)), head.name)
    copy.name = name + _ENDINGS[len(joins) > 1 or is_half(head) or head.name.endswith(_ENDINGS[1])]
    _hide(context, head)
    return [f"{copy.name} is a new object. {head.name} is hidden, and unchanged.", *notes]


def _add_copy(context: bpy.types.Context, head: bpy.types.Object) -> bpy.types.Object:
    copy = head.copy()
    copy.data = mesh_of(head).copy()
    # A collection that is linked from another file takes no new objects.
    collection = context.scene.collection if context.collection.library else context.collection
    collection.objects.link(copy)
    return copy


def _delete(obj: Any) -> None:
    bpy.data.batch_remove([obj, obj.data])


def _hide(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    if obj.name in context.view_layer.objects:
        obj.hide_set(True)
    if not obj.library:
        obj.hide_render = True
