"""Adds a reconstructed ear to the scene."""

import bpy
import numpy as np
from mathutils import Vector

from ..engine.geometry.arrays import srgb_to_linear
from ..engine.geometry.camera import view_axes
from ..engine.model.ear import Ear
from ..engine.model.frames import HEAD_TO_BLENDER, canal_position, model_to_head
from . import view
from .landmark_rig import add_landmarks
from .material import skin_material
from .record import Record
from .shape_keys import morphable_object

_COLOURS = "Colour"
_SHOWN_FROM_AZIMUTH = 25


def add_ear(context: bpy.types.Context, ear: Ear, record: Record | None = None) -> bpy.types.Object:
    """At true size, where it would sit on a head that is centred on the 3D cursor and faces -Y. It ends up active."""
    per_mm = 0.001 / context.scene.unit_settings.scale_length
    to_scene, canal = per_mm * HEAD_TO_BLENDER.T, canal_position(ear.side)
    fitted, modes = (ear.vertices - canal) @ to_scene, ear.modes @ to_scene
    mean = fitted - np.tensordot(ear.shape, modes, 1)
    obj = morphable_object(f"Ear.{ear.side[0].upper()}", mean, modes, ear.shape, ear.faces)
    obj.location = context.scene.cursor.location + Vector(canal @ to_scene)
    assert isinstance(obj.data, bpy.types.Mesh)
    _dress(obj.data, ear, per_mm)
    (record or Record("", [ear.to_record()], 0)).store(obj.data)
    for name, members in ear.model.parts.items():
        obj.vertex_groups.new(name=name).add(members.tolist(), 1.0, "REPLACE")

    collection = bpy.data.collections.new(obj.name)
    context.scene.collection.children.link(collection)
    collection.objects.link(obj)
    add_landmarks(obj, mean[ear.model.landmarks], modes[:, ear.model.landmarks], per_mm, collection)
    _make_active(context, obj)
    to_viewer = HEAD_TO_BLENDER @ model_to_head(ear.side) @ view_axes(_SHOWN_FROM_AZIMUTH, 0)[2]
    view.frame(
        context, obj.location + Vector((fitted.min(0) + fitted.max(0)) / 2), Vector(to_viewer), ear.height * per_mm
    )
    return obj


def _dress(mesh: bpy.types.Mesh, ear: Ear, per_mm: float) -> None:
    mesh.shade_smooth()
    mesh.uv_layers.new(name="UVMap").data.foreach_set("uv", ear.model.uvs[ear.faces].ravel())
    linear = srgb_to_linear(ear.colours)
    colours = mesh.color_attributes.new(_COLOURS, "FLOAT_COLOR", "POINT")
    assert isinstance(colours, bpy.types.FloatColorAttribute)
    colours.data.foreach_set("color", np.c_[linear, np.ones(len(linear))].astype(np.float32).ravel())
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = _COLOURS
    mesh.materials.append(skin_material(_COLOURS, tuple(linear.mean(0)), per_mm))


def _make_active(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    context.view_layer.update()
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    if isinstance(space := context.space_data, bpy.types.SpaceView3D) and space.local_view:
        obj.local_view_set(space, True)
