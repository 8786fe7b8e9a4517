"""Grafts ears into a head's mesh. All that can be refused is done in `plan_joins`, which changes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array, linear_to_srgb
from ..engine.geometry.transforms import transformed
from ..engine.heads.grafting.graft import Graft, graft
from ..engine.heads.grafting.polygons import Polygons
from ..engine.heads.grafting.restoring import Replaced, replaced_by
from ..engine.outputs.skin import Skin
from .arrays import opaque
from .attributes import Attribute, Elements, read_attributes, uv_maps_among
from .frames import unless_the_scenes
from .graft_marks import mark_graft, polygon_kinds
from .graft_record import GraftRecord
from .head_baking import Baked, Root, bake_roots
from .head_mesh import keep_texture_space, key_moves
from .joined_keys import NewEar, add_ear_keys
from .joined_skin import blended_skin, joined_material
from .joined_state import SIDES, JoinedEar, joined_state_of
from .objects import mesh_of
from .placing import Placed
from .splicing import Splice, splice


class Join(NamedTuple):
    placed: Placed
    graft: Graft
    to_object: Array  # 4 x 4, from the ear's model frame to the head's coordinates
    attributes: dict[str, Attribute]  # the head's, carried over to the graft
    baked: Baked
    skin: Skin
    colours: Array  # (V, 3) linear, of the ear's vertices
    replaced: Replaced
    replaced_elements: Elements
    replaced_attributes: dict[str, Attribute]


def plan_joins(
    head: bpy.types.Object, polygons: Polygons, ears: Sequence[Placed], skins: Sequence[Skin], match_colour: float
) -> list[Join]:
    """`polygons` are the head's, in the world."""
    mesh = mesh_of(head)
    attributes = read_attributes(mesh)
    # Blender leaves these out for as long as they are all 0.
    attributes.setdefault("material_index", Attribute("INT", "FACE", np.zeros((len(mesh.polygons), 1), np.int32)))
    attributes.setdefault("sharp_face", Attribute("BOOLEAN", "FACE", np.zeros((len(mesh.polygons), 1), bool)))
    to_head = np.linalg.inv(np.array(head.matrix_world, float))
    is_taken = np.any([polygon_kinds(mesh, side) for side in SIDES], 0)

    roots = []
    replacements = []
    for placed in ears:
        in_model_frame = polygons.transformed(np.linalg.inv(placed.placement))
        joint = graft(placed.ear, in_model_frame, uv_maps_among(attributes))
        if is_taken[joint.removed].any():
            raise HeraError("The two ears would overlap. Move the ear away from the middle, or untick Both Sides.")
        is_taken[joint.removed] = True
        carried = {name: each.carried_to(joint) for name, each in attributes.items()}
        roots.append(Root(joint, to_head @ placed.placement, carried))
        replacements.append(replaced_by(joint, in_model_frame))

    joins = []
    bakes = bake_roots(head, roots)
    for placed, root, baked, skin, replacement in zip(ears, roots, bakes, skins, replacements, strict=True):
        replaced, vertices, corners = replacement
        elements = Elements(vertices, corners, root.graft.removed)
        own = {name: each.at(elements) for name, each in attributes.items()}
        blended, colours = blended_skin(root.graft, skin, baked, match_colour)
        joins.append(Join(placed, *root, baked, blended, colours, replaced, elements, own))
    return joins


def join(head: bpy.types.Object, joins: Sequence[Join]) -> None:
    """Change the head, whose mesh must be like the one that was planned on, and must have a `JoinedState`."""
    mesh = mesh_of(head)
    keep_texture_space(mesh, mesh)
    head_moves = key_moves(head)
    splices = []
    for each in joins:
        basis = transformed(each.graft.points, each.to_object) - each.graft.following(head_moves)
        splices.append(Splice(each.graft, basis, _with_ears_own(mesh, each, _add_material(mesh, each))))
    spliced = splice(head, splices)

    new_ears = []
    for each, added in zip(joins, spliced.added, strict=True):
        survivors = spliced.renumbered[each.replaced_elements.vertices]
        mark_graft(mesh, each.placed.side, added, each.graft.is_pinna, survivors)
        new_ears.append(NewEar(each.placed.side, each.graft, each.to_object, added.vertices))
    state = joined_state_of(head)
    replace(state, ears=state.ears | {each.placed.side: _joined_ear(each) for each in joins}).store(mesh)
    for each, rest in zip(joins, add_ear_keys(head, new_ears), strict=True):
        GraftRecord.store(mesh, each.placed.side, each.graft, rest, each.replaced, each.replaced_attributes)


def _add_material(mesh: bpy.types.Mesh, each: Join) -> int:
    if not mesh.materials:
        mesh.materials.append(None)  # The head's own faces keep the first slot.
    per_mm = float(np.cbrt(abs(np.linalg.det(each.to_object)))) * each.graft.ear.size
    mesh.materials.append(joined_material(each.skin, each.colours, each.baked, per_mm))
    return len(mesh.materials) - 1


def _with_ears_own(mesh: Any, each: Join, slot: int) -> dict[str, Attribute]:
    """The graft's attributes: the head's, but with the ear's own material, UVs and colours on the pinna."""
    joint = each.graft
    attributes = {name: carried._replace(values=carried.values.copy()) for name, carried in each.attributes.items()}
    pinna_corners = np.flatnonzero(joint.is_pinna.repeat(joint.sizes))
    at_corners = ~joint.corners[pinna_corners]
    attributes["material_index"].values[joint.is_pinna] = slot
    is_new_surface = np.bincount(joint.polygon_of_corner, joint.corners < 0) > 0
    attributes["sharp_face"].values[is_new_surface] = False

    if not mesh.uv_layers:
        attributes["UVMap"] = Attribute("FLOAT2", "CORNER", np.zeros((len(joint.corners), 2), np.float32))
    for uvs in uv_maps_among(attributes):
        uvs[pinna_corners] = joint.ear.mesh.uvs[at_corners]

    if painted := attributes.get(mesh.color_attributes.active_color_name):
        colours = opaque(linear_to_srgb(each.colours) if painted.data_type == "BYTE_COLOR" else each.colours)
        if painted.domain == "POINT":
            pinna = np.flatnonzero(joint.root.depths > 0)
            painted.values[pinna] = colours[pinna]
        else:
            painted.values[pinna_corners] = colours[at_corners]
    # Normals that are stored as plain vectors would be the old skin's. Blender works out any that are 0.
    if normals := attributes.get("custom_normal"):
        normals.values[:] = 0
    return attributes


def _joined_ear(each: Join) -> JoinedEar:
    placed = each.placed
    return JoinedEar(
        ear_state=replace(placed.state, head_per_mm=unless_the_scenes(placed.world_per_mm)).to_json(),
        is_measured=placed.ear.is_measured,
        to_object=each.to_object.tolist(),
        size=placed.scale / placed.world_per_mm,
    )
