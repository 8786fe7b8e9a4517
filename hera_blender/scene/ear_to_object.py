"""Builds an ear's object, and links it into the scene. `object_to_ear` goes the other way."""

from typing import TypedDict

import bpy
import numpy as np

from ..engine.ear.ear import Ear
from ..engine.ear.frames import HEAD_TO_BLENDER, canal_position
from ..engine.ear.shape_keys import ShapeKeys
from ..engine.geometry.arrays import Array, single, srgb_to_linear
from ..engine.geometry.camera import Side
from .arrays import opaque, write_floats
from .as_made import AsMade
from .cameras import aimed_camera
from .ear_state import EarState, photo_image
from .frames import model_to_object
from .landmark_rig import add_landmarks
from .material import COLOUR_ATTRIBUTE, skin_material
from .object_to_ear import is_intact, read_as_made, read_frame
from .objects import make_active, mesh_of
from .parts import add_parts
from .shape_keys import object_with_keys, read_basis


class MeshFields(TypedDict):
    """The fields of an `EarState` that follow from the ear's mesh."""

    counts: list[int]
    landmarks: list[int]
    parts: list[str]


def mesh_fields(ear: Ear) -> MeshFields:
    return MeshFields(
        counts=[len(ear.mesh.rest), len(ear.mesh.faces)],
        landmarks=ear.mesh.landmarks.tolist(),
        parts=list(ear.mesh.parts),
    )


def name_for(side: Side) -> str:
    return f"Ear.{side[0].upper()}"


def editable_object(ear: Ear, name: str, per_mm: float, shown_uvs: Array | None = None) -> bpy.types.Object:
    """Build a `plain_object` with its keys at the ear's values, its parts marked, and a memory of how it was made."""
    obj = plain_object(ear, name, per_mm, ear.key_values)
    mesh = mesh_of(obj)
    if shown_uvs is not None:
        write_floats(mesh.uv_layers[0].uv, "vector", shown_uvs[ear.faces])
    add_parts(obj, ear.mesh.parts)
    rest = read_basis(mesh) @ model_to_object(ear.side).T / per_mm
    AsMade(rest, ear.mesh.uvs, np.arange(len(rest)), ear.mesh.faces.ravel()).store(mesh)
    return obj


def plain_object(ear: Ear, name: str, per_mm: float, key_values: list[float]) -> bpy.types.Object:
    """Build the mesh with its shape keys, UVs and colours. It shows `ear` when its keys have these values."""
    obj = object_with_keys(name, _shape_keys(ear, per_mm, key_values), ear.faces)
    mesh = mesh_of(obj)
    mesh.shade_smooth()
    write_floats(mesh.uv_layers.new(name="UVMap").uv, "vector", ear.mesh.uvs[ear.faces])
    colours = mesh.color_attributes.new(COLOUR_ATTRIBUTE, "FLOAT_COLOR", "POINT")
    assert isinstance(colours, bpy.types.FloatColorAttribute)
    write_floats(colours.data, "color", opaque(srgb_to_linear(ear.colours)))
    mesh.color_attributes.active_color_name = COLOUR_ATTRIBUTE
    mesh.color_attributes.default_color_name = COLOUR_ATTRIBUTE
    return obj


def add_skin(obj: bpy.types.Object, ear: Ear, per_mm: float) -> bpy.types.Material:
    """Give the ear a material that shows its vertex colours."""
    average_colour = tuple(srgb_to_linear(ear.colours).mean(0))
    material = skin_material(average_colour, per_mm)
    mesh_of(obj).materials.append(material)
    return material


def link_to_scene(context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
    """Store the state, and put the ear in a collection of its own with its landmarks and cameras. It ends up active."""
    mesh = mesh_of(obj)
    state.store(mesh)
    collection = bpy.data.collections.new(obj.name)
    context.scene.collection.children.link(collection)
    collection.objects.link(obj)
    context.view_layer.update()
    frame = read_frame(obj, state)
    if is_intact(obj, state):
        add_landmarks(obj, read_as_made(obj, state).order[state.views[0].landmarks], frame.scale)
    numbers = [number for number in range(len(state.views)) if photo_image(mesh, number)]
    cameras = [aimed_camera(obj, state, frame, number) for number in numbers]
    make_active(context, obj)
    for camera in cameras:
        camera.hide_set(True)


def _shape_keys(ear: Ear, per_mm: float, values: list[float]) -> ShapeKeys:
    head_to_object = single(per_mm * HEAD_TO_BLENDER.T)
    shown = (ear.vertices - canal_position(ear.side)) @ head_to_object  # (V, 3)
    offsets = ear.keys_in(per_mm * HEAD_TO_BLENDER)  # (K, V, 3)
    return ShapeKeys(
        basis=shown - np.tensordot(values, offsets, 1),  # as `ShapeKeys.showing`, but summed in float64
        offsets=dict(zip(ear.key_names, offsets, strict=True)),
        values=dict(zip(ear.key_names, values, strict=True)),
    )
