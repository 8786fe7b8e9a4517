"""Reads a head out of its object."""

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ..engine.ear.shape_keys import ShapeKeys
from ..engine.geometry.arrays import Array
from ..engine.geometry.transforms import transformed
from ..engine.heads.grafting.polygons import Polygons
from ..engine.heads.grafting.target_head import TargetHead
from .arrays import corner_vertices, read_floats, read_integers
from .frames import FLIP_X
from .objects import mesh_of
from .shape_keys import limited_to_groups, read_basis
from .sliders import keys_of, value_in_effect


def read_head(obj: bpy.types.Object) -> TargetHead:
    to_world = obj.matrix_world
    to_other_half = np.array(to_world @ FLIP_X @ to_world.inverted()) if is_half(obj) else None
    return TargetHead(read_polygons(obj), np.array(to_world), to_other_half)


def read_polygons(obj: bpy.types.Object) -> Polygons:
    """Read the mesh in the world, as its shape keys make it, without modifiers."""
    points = read_basis(mesh_of(obj)).astype(float) + key_moves(obj)
    return polygons_at(mesh_of(obj), transformed(points, np.array(obj.matrix_world)))


def polygons_at(mesh: bpy.types.Mesh, vertices: Array) -> Polygons:
    corners = corner_vertices(mesh)
    return Polygons(
        vertices=vertices,
        corners=corners,
        sizes=read_integers(mesh.polygons, "loop_total"),
        triangles=corners[read_integers(mesh.loop_triangles, "loops", 3)],
        polygon_of_triangle=read_integers(mesh.loop_triangle_polygons, "value"),
    )


def key_moves(obj: bpy.types.Object, leaving_out: Collection[str] = ()) -> Array:
    """The (V, 3) moves that the shape keys make together. A head may have many that are at 0, which are not read."""
    values = {key.name: 0.0 if key.name in leaving_out else value_in_effect(key) for key in keys_of(obj)[1:]}
    keys = [key for key in keys_of(obj)[1:] if values[key.name] or key.vertex_group]
    offsets = {
        key.name: read_floats(key.points, "co", 3) - read_floats(key.relative_key.points, "co", 3) for key in keys
    }
    in_effect = ShapeKeys(read_basis(mesh_of(obj)), offsets, values)
    return limited_to_groups(obj, in_effect).displacement()


def is_half(obj: bpy.types.Object) -> bool:
    """Say whether a Mirror modifier makes the head's other half."""
    return any(isinstance(modifier, bpy.types.MirrorModifier) and modifier.use_axis[0] for modifier in obj.modifiers)


def keep_texture_space(source: Any, mesh: Any) -> None:
    """Generated coordinates follow a mesh's bounding box unless they are fixed, and procedural textures follow them."""
    location, size = source.texspace_location.copy(), source.texspace_size.copy()
    mesh.use_auto_texspace = False
    mesh.texspace_location = location
    mesh.texspace_size = size
