"""Writes a joined head with its ears, through Blender's own exporters. Its armature goes with it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..engine.errors import HeraError
from ..engine.outputs.gltf_thickness import with_thickness
from .arrays import read_floats, write_floats
from .files import give_thickness_a_slot
from .head_mesh import key_moves
from .joined_ears import ear_key_names, pinna_material, pinna_slot
from .joined_state import joined_state_of
from .shape_keys import read_basis
from .sliders import keys_of
from .textures import shown_skin

HEAD_FORMATS = {"glb": ("io_scene_gltf2", "glTF"), "fbx": ("io_scene_fbx", "FBX")}  # the add-on, and its name


def head_file(head: bpy.types.Object, format_name: str) -> bytes:
    add_on, label = HEAD_FORMATS[format_name]
    if add_on not in bpy.context.preferences.addons:
        raise HeraError(f"Blender's {label} add-on is switched off. Enable it in the preferences.")
    with tempfile.TemporaryDirectory() as folder, _selected_copy(head) as copy:
        path = Path(folder) / f"head.{format_name}"
        return _glb(copy, path) if format_name == "glb" else _fbx(copy, path)


def _glb(head: bpy.types.Object, path: Path) -> bytes:
    bpy.ops.export_scene.gltf(
        filepath=str(path), use_selection=True, use_active_scene=True, export_animations=False, export_tangents=True
    )
    ears = joined_state_of(head).ears
    materials = [material for side in ears if (material := pinna_material(head, side))]
    skins = {material.name: shown_skin(material) for material in materials}
    jpegs = {name: skin.jpegs["thickness"] for name, skin in skins.items() if skin and skin.thickness}
    per_mm = float(np.mean([np.cbrt(abs(np.linalg.det(ear.to_object))) for ear in ears.values()]))
    return with_thickness(path.read_bytes(), jpegs, per_mm)


def _fbx(head: Any, path: Path) -> bytes:
    slots = [slot for side in joined_state_of(head).ears if (slot := pinna_slot(head, side)) is not None]
    copies = []
    try:
        for slot in (head.material_slots[number] for number in slots if head.material_slots[number].material):
            slot.material = slot.material.copy()
            copies.append(slot.material)
            give_thickness_a_slot(slot.material)
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            use_selection=True,
            use_mesh_modifiers=False,
            add_leaf_bones=False,
            bake_anim=False,
            path_mode="COPY",
            embed_textures=True,
        )
    finally:
        bpy.data.batch_remove(copies)
    return path.read_bytes()


@contextmanager
def _selected_copy(head: Any) -> Iterator[bpy.types.Object]:
    """For a while, a copy has the head's name, and only it and its armature are selected."""
    layer = bpy.context.view_layer
    was_selected = list(layer.objects.selected)
    name = head.name
    copy = head.copy()
    copy.data = head.data.copy()
    try:
        if not head.library:
            head.name = copy.name + " original"
            copy.name = name
        bpy.context.scene.collection.objects.link(copy)
        copy.hide_select = False
        _apply_ear_keys(copy)
        _select([copy, head.find_armature()])
        yield copy
    finally:
        bpy.data.batch_remove([copy, copy.data])
        if not head.library:
            head.name = name
        _select(was_selected)


def _select(objects: list[Any]) -> None:
    layer = bpy.context.view_layer
    layer.update()
    for obj in layer.objects:
        obj.select_set(obj in objects)


def _apply_ear_keys(head: Any) -> None:
    """The base mesh gets the ears as they are shown, because importers hold a morph's weight between 0 and 1."""
    of_ears = ear_key_names(head)
    moves = key_moves(head, leaving_out={key.name for key in keys_of(head)} - of_ears)
    for key in keys_of(head):
        write_floats(key.points, "co", read_floats(key.points, "co", 3) + moves)
        if key.name in of_ears:
            key.driver_remove("value")
            key.value = 0
    write_floats(head.data.vertices, "co", read_basis(head.data))
    head.data.update()
