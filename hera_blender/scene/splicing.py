"""Applies patches to a head's mesh, keeping all that it holds: shape keys, vertex groups, UVs and other attributes."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import bmesh
import bpy
import numpy as np

from ..engine.geometry.arrays import Array
from ..engine.heads.grafting.patch import Patch
from .arrays import read_floats, read_integers, write_floats
from .attributes import Attribute, Elements, write_attribute
from .objects import mesh_of
from .shape_keys import read_basis
from .sliders import keys_of

# These attributes last only for the edit, after which Blender numbers everything afresh.
_OLD_VERTEX = ".hera old vertex"  # its number; a new vertex is numbered after the old ones
_NEW_POLYGON = ".hera new polygon"  # 1 + its number among the new ones
_LEAST_WEIGHT = 1e-4


class Splice(NamedTuple):
    patch: Patch
    basis: Array  # (N, 3) where the new vertices are, in the mesh's coordinates, with every key at 0
    attributes: dict[str, Attribute]  # the values of the new elements


class Spliced(NamedTuple):
    added: list[Elements]  # for each splice, in its patch's order
    renumbered: Array  # (V,) the number that each old vertex now has, or -1 if it went


def splice(obj: bpy.types.Object, splices: Sequence[Splice], still_keys: Collection[str] = ()) -> Spliced:
    """The new vertices follow the old under every shape key but the `still_keys`."""
    mesh = mesh_of(obj)
    patches = [each.patch for each in splices]
    basis = np.vstack([each.basis for each in splices])
    old_basis = read_basis(mesh)
    key_points = {}
    for key in keys_of(obj):
        key_points[key.name] = basis
        if key.name not in still_keys:
            moves = read_floats(key.points, "co", 3) - old_basis
            key_points[key.name] = basis + np.vstack([patch.following(moves) for patch in patches])

    spliced = _rebuild(mesh, patches, basis, [_group_weights(mesh, patch) for patch in patches])

    new_vertices = np.concatenate([added.vertices for added in spliced.added])
    for key in keys_of(obj):
        set_points(key.points, new_vertices, key_points[key.name])
    for each, added in zip(splices, spliced.added, strict=True):
        for name, attribute in each.attributes.items():
            write_attribute(mesh, name, attribute, added)
    mesh.update()
    return spliced


def set_points(points: Any, vertices: Array, places: Array) -> None:
    """Move some of a mesh's vertices, or of a shape key's points."""
    every = read_floats(points, "co", 3)
    every[vertices] = places
    write_floats(points, "co", every)


def _group_weights(mesh: bpy.types.Mesh, patch: Patch) -> list[dict[int, float]]:
    """For each new vertex, its weight in each group, so that it follows the head's armature."""
    sources = np.unique(patch.vertex_mix.sources).tolist()
    memberships = [(vertex, each.group, each.weight) for vertex in sources for each in mesh.vertices[vertex].groups]
    if not memberships:
        return [{}] * len(patch.points)
    vertices, groups, weights = map(np.array, zip(*memberships, strict=True))
    groups, columns = np.unique(groups, return_inverse=True)
    table = np.zeros((len(mesh.vertices), len(groups)), np.float32)
    table[vertices, columns] = weights
    return [
        {group: weight for group, weight in zip(groups.tolist(), row, strict=True) if weight > _LEAST_WEIGHT}
        for row in patch.following(table).tolist()
    ]


def _rebuild(mesh: Any, patches: list[Patch], basis: Array, weights: list[list[dict[int, float]]]) -> Spliced:
    old_count = len(mesh.vertices)
    write_attribute(mesh, _OLD_VERTEX, Attribute("INT", "POINT", np.arange(old_count)))
    mesh.attributes.new(_NEW_POLYGON, "INT", "FACE")
    editor: Any = bmesh.new()
    editor.from_mesh(mesh, vertex_normals=False, face_normals=False, use_shape_key=True)
    _edit(editor, patches, basis, weights)
    editor.to_mesh(mesh)
    editor.free()

    old_numbers = read_integers(mesh.attributes[_OLD_VERTEX].data, "value")
    polygon_marks = read_integers(mesh.attributes[_NEW_POLYGON].data, "value")
    for name in (_OLD_VERTEX, _NEW_POLYGON):
        mesh.attributes.remove(mesh.attributes[name])
    numbers = np.full(old_count + len(basis), -1)
    numbers[old_numbers] = np.arange(len(old_numbers))
    polygons = np.flatnonzero(polygon_marks)
    polygons = polygons[np.argsort(polygon_marks[polygons])]
    first_corners = read_integers(mesh.polygons, "loop_start")

    vertex_lots = np.split(numbers[old_count:], np.cumsum([len(patch.points) for patch in patches[:-1]], dtype=int))
    polygon_lots = np.split(polygons, np.cumsum([len(patch.sizes) for patch in patches[:-1]], dtype=int))
    added = []
    for patch, its_vertices, its_polygons in zip(patches, vertex_lots, polygon_lots, strict=True):
        shifts = first_corners[its_polygons] - (np.cumsum(patch.sizes) - patch.sizes)
        added.append(Elements(its_vertices, np.arange(len(patch.corners)) + shifts.repeat(patch.sizes), its_polygons))
    return Spliced(added, numbers[:old_count])


def _edit(editor: Any, patches: list[Patch], basis: Array, weights: list[list[dict[int, float]]]) -> None:
    # Adding a layer invalidates the references to elements, and adding an element does so to the lookup tables.
    weights_layer = editor.verts.layers.deform.verify() if any(map(any, weights)) else None
    number_layer = editor.verts.layers.int[_OLD_VERTEX]
    polygon_layer = editor.faces.layers.int[_NEW_POLYGON]
    editor.verts.ensure_lookup_table()
    editor.faces.ensure_lookup_table()
    needed = np.unique(np.concatenate([np.r_[patch.corners, patch.twins.ravel()] for patch in patches]))
    old = {number: editor.verts[number] for number in needed[needed >= 0].tolist()}
    removed = [editor.faces[number] for patch in patches for number in patch.removed.tolist()]

    numbered_points = enumerate(basis.tolist(), len(editor.verts))
    polygon_count = 0
    for patch, its_weights in zip(patches, weights, strict=True):
        new = []
        for by_group, (number, point) in zip(its_weights, numbered_points, strict=False):
            new.append(editor.verts.new(point))
            new[-1][number_layer] = number
            for group, weight in by_group.items():
                new[-1][weights_layer][group] = weight
        corners = [old[number] if number >= 0 else new[~number] for number in patch.corners.tolist()]
        for end, size in zip(np.cumsum(patch.sizes).tolist(), patch.sizes.tolist(), strict=True):
            polygon_count += 1
            editor.faces.new(corners[end - size : end])[polygon_layer] = polygon_count

    bmesh.ops.delete(editor, geom=removed, context="FACES")
    twins = [(old[twin], old[kept]) for patch in patches for twin, kept in patch.twins.tolist()]
    if targets := {twin: kept for twin, kept in twins if twin.is_valid}:  # A twin may have gone with its faces.
        bmesh.ops.weld_verts(editor, targetmap=targets)
