"""Turns a cast into a mesh and back. Hidden attributes say where each vertex was made, and if it is on the back."""

import math
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..engine.ear.ear_frame import EarFrame
from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array
from ..engine.geometry.camera import Side
from ..engine.geometry.solids import Solid
from ..engine.geometry.transforms import affine, transformed
from ..engine.outputs.cast import Cast
from .arrays import read_floats, read_integers, write_floats
from .frames import scene_units_per_mm
from .material import shader_of
from .modelling import new_mesh
from .objects import mesh_of
from .prosthesis_state import Prosthesis
from .shape_keys import read_shown_keys

_REST = ".hera rest"
_BACK = ".hera back"
_SHARP_EDGE = math.radians(40)
_SCULPTED_MM = 0.01


def mesh_in_place(name: str, solid: Solid, placement: Array) -> tuple[bpy.types.Mesh, Matrix]:
    """Make the mesh and the object's matrix that show a solid at a placement. The matrix only turns and moves."""
    to_object = _to_object(placement)
    mesh = new_mesh(name, solid.moved(to_object))
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=_SHARP_EDGE)
    return mesh, Matrix((placement @ np.linalg.inv(to_object)).tolist())


def plain_material(name: str, colour: Iterable[float]) -> bpy.types.Material:
    """Make a material of one linear colour, in solid shading and in renders."""
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*colour, 1)
    if material.node_tree:  # From Blender 5, every material has nodes.
        shader_of(material).inputs["Base Color"].default_value = material.diffuse_color
    return material


def store_cast(mesh: Any, cast: Cast) -> None:
    write_floats(mesh.attributes.new(_REST, "FLOAT_VECTOR", "POINT").data, "vector", cast.solid.vertices)
    mesh.attributes.new(_BACK, "INT", "POINT").data.foreach_set("value", cast.is_on_back.astype(np.int32))


def read_frame(prosthesis: Prosthesis) -> EarFrame:
    """Find where a prosthesis stands, even if its transform has been applied."""
    obj, state = prosthesis
    rest = read_floats(_attribute(obj, _REST), "vector", 3)
    points = _shown_points(obj)
    is_mirrored = np.ptp(points[:, 0]) > 0 and np.corrcoef(rest[:, 0], points[:, 0])[0, 1] < 0
    likely = affine(state.per_mm * np.diag([-1 if is_mirrored else 1, 1, 1]))
    return EarFrame.fitted(rest, points, np.array(obj.matrix_world, float), likely)


def is_sculpted(prosthesis: Prosthesis) -> bool:
    rest = read_floats(_attribute(prosthesis.obj, _REST), "vector", 3)
    in_model = transformed(_shown_points(prosthesis.obj), np.linalg.inv(read_frame(prosthesis).to_object))
    return bool(np.abs(in_model - rest).max() > _SCULPTED_MM)


def read_cast(prosthesis: Prosthesis) -> tuple[Cast, Side, Array]:
    """Read a prosthesis as the viewport shows it, but without its modifiers. Also return its side and its placement."""
    obj, state = prosthesis
    frame = read_frame(prosthesis)
    units = (state.per_mm, scene_units_per_mm(bpy.context.scene))
    per_mm = min(units, key=lambda unit: abs(math.log(frame.scale / unit)))
    placement = frame.placement @ affine(per_mm / frame.scale * np.eye(3))
    points = transformed(_shown_points(obj), np.linalg.inv(placement) @ np.array(obj.matrix_world))
    solid = Solid(points, read_integers(mesh_of(obj).loop_triangles, "vertices", 3))
    if not solid.is_closed:
        raise HeraError(f"{obj.name} has been edited, and is no longer closed. Mend it, or click Refit to Skin.")
    if solid.volume < 0:
        solid = Solid(points, solid.triangles[:, ::-1])
    return Cast(solid.storable(), read_integers(_attribute(obj, _BACK), "value") > 0), frame.side, placement


def _to_object(placement: Array) -> Array:
    per_mm = np.linalg.norm(placement[:3, 0])
    return affine(per_mm * np.diag([np.sign(np.linalg.det(placement)), 1, 1]))


def _shown_points(obj: bpy.types.Object) -> Array:
    keys = read_shown_keys(obj)
    return keys.basis.astype(float) + keys.displacement()


def _attribute(obj: bpy.types.Object, name: str) -> Any:
    attribute: Any = mesh_of(obj).attributes.get(name)
    if attribute is None:
        raise HeraError(f"{obj.name} has been remeshed, and has lost its axes. Make it again from the healthy ear.")
    return attribute.data
