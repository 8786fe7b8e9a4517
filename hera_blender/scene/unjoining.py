"""Takes an ear off a joined head, and puts back the faces that it replaced. The user's work on the head stays."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ..engine.ear.ear_frame import EarFrame
from ..engine.geometry.arrays import Array
from ..engine.geometry.transforms import transformed
from ..engine.heads.grafting.restoring import restoring_patch
from .arrays import corner_vertices, read_integers
from .attributes import read_attributes, uv_maps_among
from .graft_marks import SKIN, border_numbers, graft_numbers, polygon_kinds, unmark_graft
from .graft_record import GraftRecord
from .head_mesh import key_moves, polygons_at
from .joined_ears import ear_key_names, pinna_slot
from .joined_state import Side, joined_state_of
from .objects import mesh_of
from .shape_keys import read_basis
from .splicing import Splice, splice

_MATERIAL_NUMBERS = "material_index"  # Slots come and go, so an old number may mean another material by now.


def plan_removals(head: bpy.types.Object, sides: Sequence[Side]) -> dict[Side, Splice | None]:
    """For each of these sides that has an ear, the splice that takes it off. None, if its mesh has been remade."""
    mesh = mesh_of(head)
    state = joined_state_of(head)
    removals: dict[Side, Splice | None] = {}
    for side in sides:
        if state and side in state.ears:
            record = GraftRecord.of(mesh, side)
            in_head = _border_vertices(mesh, side, len(record.replaced.points)) if record else None
            removals[side] = _restoration(head, side, record, in_head) if record and in_head is not None else None
    return removals


def unjoin(head: bpy.types.Object, removals: dict[Side, Splice | None]) -> None:
    """The head must be like the one that was planned on. An ear that has no splice stays, as a part of the head."""
    if not removals:
        return
    mesh = mesh_of(head)
    if splices := {side: each for side, each in removals.items() if each}:
        slots = {slot for side in splices if (slot := pinna_slot(head, side)) is not None}
        splice(head, list(splices.values()), still_keys=ear_key_names(head))
        unused = slots - set(np.unique(read_integers(mesh.polygons, "material_index")).tolist())
        for slot in sorted(unused & set(range(len(mesh.materials))), reverse=True):
            mesh.materials.pop(index=slot)
    for side in removals:
        unmark_graft(mesh, side)
        GraftRecord.forget(mesh, side)
    state = joined_state_of(head)
    replace(state, ears={side: ear for side, ear in state.ears.items() if side not in removals}).store(mesh)


def _border_vertices(mesh: bpy.types.Mesh, side: Side, count: int) -> Array | None:
    """The head's number for each vertex of the replaced faces, or -1. None, if they would no longer fit the hole."""
    kinds = polygon_kinds(mesh, side)
    is_graft_corner = (kinds > 0).repeat(read_integers(mesh.polygons, "loop_total"))
    corners = corner_vertices(mesh)
    is_of_graft = np.bincount(corners[is_graft_corner], minlength=len(mesh.vertices)) > 0
    is_of_head = np.bincount(corners[~is_graft_corner], minlength=len(mesh.vertices)) > 0
    numbers = border_numbers(mesh, side)
    border = np.flatnonzero((numbers >= 0) & is_of_graft)
    is_whole = (numbers[is_of_graft & is_of_head] >= 0).all() and len(np.unique(numbers[border])) == len(border)
    if not (is_whole and (kinds == SKIN).any() and numbers.max() < count):
        return None
    in_head = np.full(count, -1)
    in_head[numbers[border]] = border
    return in_head


def _restoration(head: bpy.types.Object, side: Side, record: GraftRecord, in_head: Array) -> Splice:
    mesh = mesh_of(head)
    ear_keys = ear_key_names(head)
    head_moves = key_moves(head, leaving_out=ear_keys)
    points = read_basis(mesh) + head_moves

    rest = record.points(with_keys_applied=not ear_keys)
    numbers = graft_numbers(mesh, side)
    grafted = np.flatnonzero((numbers >= 0) & (numbers < len(rest)))
    as_joined = np.array(joined_state_of(head).ears[side].to_object)
    to_object = EarFrame.fitted(rest[numbers[grafted]], points[grafted], np.eye(4), as_joined).to_object
    polygons = polygons_at(mesh, transformed(points, np.linalg.inv(to_object)))
    sculpting = np.zeros_like(polygons.vertices)
    sculpting[grafted] = polygons.vertices[grafted] - rest[numbers[grafted]]
    replaced = record.replaced
    is_kept = in_head >= 0
    sculpting[in_head[is_kept]] = polygons.vertices[in_head[is_kept]] - replaced.points[is_kept]

    attributes = read_attributes(mesh)
    kinds = polygon_kinds(mesh, side)
    graft, skin = np.flatnonzero(kinds), np.flatnonzero(kinds == SKIN)
    patch = restoring_patch(polygons, replaced, in_head, graft, skin, uv_maps_among(attributes))
    values = {name: each.carried_to(patch) for name, each in attributes.items()}
    for name, own in record.attributes_still_true(mesh, side).items():
        if name != _MATERIAL_NUMBERS and (own.data_type, own.domain) == values[name][:2]:
            values[name] = own._replace(values=own.values[~is_kept]) if own.domain == "POINT" else own
    basis = transformed(patch.points + patch.following(sculpting), to_object) - patch.following(head_moves)
    return Splice(patch, basis, values)
