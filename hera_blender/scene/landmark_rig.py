"""The 55 landmark empties.

Parented to the ear's own vertices they would jump under any modifier that renumbers them. So they ride on a *carrier*:
a hidden 55-vertex mesh whose keys copy the ear's, through drivers that need no Python.
"""

from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix

from ..engine.ear.landmarks import COUNT, NAMES
from ..engine.ear.shape_keys import ShapeKeys
from ..engine.geometry.arrays import Array
from .objects import mesh_of
from .shape_keys import object_with_keys, read_shown_keys, rewrite_keys, set_key
from .sliders import key_named, keys_of

_EMPTY_SIZE_MM = 0.45


def add_landmarks(obj: bpy.types.Object, vertices: Array, world_per_mm: float) -> None:
    """`vertices` are the landmarks' present numbers in the mesh. The empties start hidden, to leave the skin clear."""
    collection = obj.users_collection[0]
    carrier = _new_carrier(obj, vertices)
    collection.objects.link(carrier)
    for landmark, name in enumerate(NAMES):
        empty = bpy.data.objects.new(name, None)
        empty.empty_display_type = "SPHERE"
        empty.empty_display_size = _EMPTY_SIZE_MM * world_per_mm
        empty.parent = carrier
        empty.parent_type = "VERTEX"
        empty.parent_vertices = (landmark, 0, 0)
        collection.objects.link(empty)
    show_landmarks(bpy.context, obj, is_shown=False)


def seat_landmarks(obj: bpy.types.Object, vertices: Array, world_per_mm: float) -> None:
    """Lay the carrier on the ear as that is now. An empty that was moved by hand keeps its offset."""
    keys = read_shown_keys(obj, vertices)
    ear_keys = {key.name: key for key in keys_of(obj)}
    still = np.zeros_like(keys.basis)
    for carrier in carriers(obj):
        names = [key.name for key in keys_of(carrier)[1:]]
        offsets = {name: keys.offsets.get(name, still) for name in names}
        # Its drivers copy the value of a muted key too.
        values = {name: ear_keys[name].value if name in ear_keys else 0.0 for name in names}
        rewrite_keys(carrier, ShapeKeys.showing(keys.mixed(), offsets, values))
        carrier.matrix_parent_inverse = Matrix.Identity(4)
        carrier.matrix_basis = Matrix.Identity(4)
    for empty in empties(obj).values():
        empty.empty_display_size = _EMPTY_SIZE_MM * world_per_mm


def copy_key_to_landmarks(obj: bpy.types.Object, name: str, offsets: Array) -> None:
    """Make the landmarks follow one of the ear's keys, which moves them by (55, 3) offsets."""
    for carrier in carriers(obj):
        is_new = key_named(carrier, name) is None
        set_key(carrier, name, offsets, value=0.0)
        if is_new:
            _drive(carrier, obj, name)


def remove_key(obj: bpy.types.Object, name: str) -> None:
    """Delete a key from the ear and from its landmarks' carrier, if they have it."""
    for each in (*carriers(obj), obj):
        if key := key_named(each, name):
            key.driver_remove("value")
            each.shape_key_remove(key)


def carriers(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """The user's own meshes, such as an earring, may be children of the ear too."""
    meshes = [child for child in obj.children if child.type == "MESH"]
    return [child for child in meshes if len(mesh_of(child).vertices) == COUNT and not mesh_of(child).edges]


def empties(obj: bpy.types.Object) -> dict[int, bpy.types.Object]:
    """Find the empties that the ear still has, by their landmarks' numbers."""
    found = {}
    for carrier in carriers(obj):
        for child in carrier.children:
            if child.type == "EMPTY" and child.parent_type == "VERTEX":
                found[child.parent_vertices[0]] = child
    return found


def are_landmarks_shown(obj: bpy.types.Object) -> bool:
    return any(empty.visible_get() for empty in empties(obj).values())


def show_landmarks(context: bpy.types.Context, obj: bpy.types.Object, is_shown: bool) -> None:
    context.view_layer.update()
    for empty in empties(obj).values():
        if empty.name in context.view_layer.objects:
            empty.hide_set(not is_shown)


def _new_carrier(obj: bpy.types.Object, vertices: Array) -> bpy.types.Object:
    keys = read_shown_keys(obj, vertices)
    carrier = object_with_keys(f"{obj.name} Landmarks", replace(keys, values=dict.fromkeys(keys.values, 0.0)))
    carrier.parent = obj
    carrier.hide_viewport = True
    carrier.hide_render = True
    for name in keys.offsets:
        _drive(carrier, obj, name)
    return carrier


def _drive(carrier: bpy.types.Object, obj: bpy.types.Object, name: str) -> None:
    """Make the carrier's key of this name copy the value of the ear's."""
    driver = mesh_of(carrier).shape_keys.key_blocks[name].driver_add("value").driver
    driver.type = "AVERAGE"  # The average of one variable is a plain copy.
    target = driver.variables.new().targets[0]
    target.id_type = "KEY"
    target.id = mesh_of(obj).shape_keys
    target.data_path = target.id.key_blocks[name].path_from_id("value")
