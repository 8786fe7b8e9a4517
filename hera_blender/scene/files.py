"""The formats that only Blender can write."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..engine.ear.frames import HEAD_TO_BLENDER, canal_position
from ..engine.errors import HeraError
from ..engine.outputs.asset import Asset, finished
from ..engine.outputs.finish import Finish
from .derived_ears import add_low_poly, add_mirrored
from .ear_state import EarState, state_of
from .ear_to_object import add_skin, plain_object
from .fbx_normals import add_shape_normals
from .frames import METRES_PER_MM
from .map_nodes import set_maps
from .material import map_node, shader_of

_Derive = Callable[[bpy.types.Context, bpy.types.Object, EarState], bpy.types.Object]


def fbx(asset: Asset) -> bytes:
    """As in our glTF, the base mesh is this ear, because importers hold a morph's weight between 0 and 1."""
    if "io_scene_fbx" not in bpy.context.preferences.addons:
        raise HeraError("Blender's FBX add-on is switched off. Enable it in the preferences.")
    ear = asset.ear
    scene = bpy.data.scenes.new("Export")
    obj = plain_object(ear, f"Ear {ear.side}", METRES_PER_MM, key_values=[0.0] * len(ear.key_names))
    temporary: list[Any] = [scene, obj, obj.data]
    try:
        with tempfile.TemporaryDirectory() as folder:
            material = add_skin(obj, ear, METRES_PER_MM)
            temporary.append(material)
            if asset.skin:
                images = {name: _loaded(jpeg, Path(folder), name) for name, jpeg in asset.skin.jpegs.items()}
                temporary += images.values()
                set_maps(material, images, METRES_PER_MM)
                give_thickness_a_slot(material)
            obj.location = METRES_PER_MM * HEAD_TO_BLENDER @ canal_position(ear.side)
            scene.collection.objects.link(obj)
            path = Path(folder) / "ear.fbx"
            _export_fbx(scene, path)
            add_shape_normals(path, ear.faces)
            return path.read_bytes()
    finally:
        bpy.data.batch_remove(temporary)


def blend(add_ear: Callable[[], bpy.types.Object], finish: Finish) -> bytes:
    """Save a scene that holds only what `add_ear` adds. This empties the open file, so it is for the command line."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    finished(add_ear(), finish, low_poly=partial(_replace, add_low_poly), mirrored=partial(_replace, add_mirrored))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ear.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True, relative_remap=False)
        return path.read_bytes()


def _loaded(jpeg: bytes, folder: Path, map_name: str) -> bpy.types.Image:
    path = folder / ("skin.jpg" if map_name == "colour" else f"skin_{map_name}.jpg")
    path.write_bytes(jpeg)
    return bpy.data.images.load(str(path))


def give_thickness_a_slot(material: bpy.types.Material) -> None:
    """FBX has none for it, so it travels as the strength of a black emission."""
    if thickness := map_node(material, "thickness"):
        inputs = shader_of(material).inputs
        inputs["Emission Color"].default_value = (0, 0, 0, 1)
        material.node_tree.links.new(thickness.outputs["Color"], inputs["Emission Strength"])


def _export_fbx(scene: bpy.types.Scene, path: Path) -> None:
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.context.view_layer.update()
        bpy.ops.export_scene.fbx(
            filepath=str(path), use_mesh_modifiers=False, bake_anim=False, path_mode="COPY", embed_textures=True
        )


def _replace(derive: _Derive, source: bpy.types.Object) -> bpy.types.Object:
    """Derive an ear from another, and delete the source with its collection, landmarks and cameras."""
    derived = derive(bpy.context, source, state_of(source))
    bpy.data.batch_remove([*source.users_collection, *source.children_recursive, source])
    return derived
