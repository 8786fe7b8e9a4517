"""Takes an ear off a joined head, and puts back the faces that it replaced. The user's work on the head stays."""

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
from .joined_ears import key_names, pinna_slot
from .joined_state import SIDES, Side, joined_state_of
from .objects import mesh_of
from .shape_keys import read_basis
from .splicing import Splice, splice

_MATERIAL_NUMBERS = "material_index"  # Slots come and go, so an old number may mean another material by now.


def unjoin(head: bpy.types.Object, side: Side) -> bool:
    """Return False if the mesh round the ear has been remade. The ear then stays, as a part of the head."""
    mesh = mesh_of(head)
    state = joined_state_of(head)
    record = GraftRecord.of(mesh, side)
    in_head = _border_vertices(mesh, side, len(record.replaced.points)) if record else None
    if record and in_head is not None:
        slot = pinna_slot(head, side)
        _restore(head, side, record, in_head)
        if slot is not None and slot < len(mesh.materials):
            _drop_if_unused(mesh, slot)
    unmark_graft(mesh, side)
    GraftRecord.forget(mesh, side)
    replace(state, ears={other: ear for other, ear in state.ears.items() if other != side}).store(mesh)
    return in_head is not None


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


def _restore(head: bpy.types.Object, side: Side, record: GraftRecord, in_head: Array) -> None:
    mesh = mesh_of(head)
    ear_keys = {name for each in SIDES for name in key_names(head, each).values()}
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
    splice(head, [Splice(patch, basis, values)], still_keys=ear_keys)


def _drop_if_unused(mesh: bpy.types.Mesh, slot: int) -> None:
    if slot not in read_integers(mesh.polygons, "material_index"):
        mesh.materials.pop(index=slot)
