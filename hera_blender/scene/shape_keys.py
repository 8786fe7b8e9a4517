"""Reads and writes a mesh's shape keys. Blender stores where a key puts each vertex, and not how far it moves it."""

from dataclasses import replace

import bpy
import numpy as np

from ..engine.ear.ear_model import SHAPE_LIMIT
from ..engine.ear.named_sliders import NAMED_SLIDERS
from ..engine.ear.shape_keys import ShapeKeys
from ..engine.geometry.arrays import Array
from .arrays import read_floats, write_floats
from .objects import mesh_of
from .sliders import SLIDER_PREFIX, key_named, keys_of, value_in_effect

_ALL = slice(None)


def read_basis(mesh: bpy.types.Mesh) -> Array:
    return read_floats(mesh.shape_keys.reference_key.points if mesh.shape_keys else mesh.vertices, "co", 3)


def read_keys(mesh: bpy.types.Mesh, vertices: Array | slice = _ALL) -> ShapeKeys:
    """Read the keys of some vertices as they are stored, whatever vertex groups they are limited to."""
    if not mesh.shape_keys:
        return ShapeKeys(read_basis(mesh)[vertices], offsets={}, values={})
    basis, *keys = mesh.shape_keys.key_blocks
    points = {key.name: read_floats(key.points, "co", 3)[vertices] for key in (basis, *keys)}
    return ShapeKeys(
        basis=points[basis.name],
        offsets={key.name: points[key.name] - points[key.relative_key.name] for key in keys},
        values={key.name: value_in_effect(key) for key in keys},
    )


def read_shown_keys(obj: bpy.types.Object, vertices: Array | slice = _ALL) -> ShapeKeys:
    return limited_to_groups(obj, read_keys(mesh_of(obj), vertices), vertices)


def limited_to_groups(obj: bpy.types.Object, keys: ShapeKeys, vertices: Array | slice = _ALL) -> ShapeKeys:
    """Weigh each key that the object limits to a vertex group. Blender ignores a group that is gone."""
    group_names = {key.name: key.vertex_group for key in keys_of(obj)[1:] if key.vertex_group in obj.vertex_groups}
    if not group_names:
        return keys
    weights = _group_weights(obj)[vertices]
    offsets = dict(keys.offsets)
    for name, group_name in group_names.items():
        offsets[name] = offsets[name] * weights[:, obj.vertex_groups[group_name].index, None]
    return replace(keys, offsets=offsets)


def object_with_keys(name: str, keys: ShapeKeys, faces: Array | None = None) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(keys.basis.tolist(), [], [] if faces is None else faces.tolist())
    obj = bpy.data.objects.new(name, mesh)
    obj.shape_key_add(name="Basis")
    for key_name, offset in keys.offsets.items():
        add_key(obj, key_name, keys.basis + offset, keys.values[key_name])
    return obj


def rewrite_keys(obj: bpy.types.Object, keys: ShapeKeys) -> None:
    """Set the points of every key, and add those that the mesh lacks. The others keep their values and settings."""
    mesh = mesh_of(obj)
    write_floats(mesh.vertices, "co", keys.basis)
    if not mesh.shape_keys:
        obj.shape_key_add(name="Basis")
    blocks = mesh.shape_keys.key_blocks

    def points_of(key: bpy.types.ShapeKey, depth: int = 0) -> Array:
        # A key may be relative to another, and they may even form a cycle.
        if key == mesh.shape_keys.reference_key or depth > len(blocks):
            return keys.basis
        return points_of(key.relative_key, depth + 1) + keys.offsets[key.name]

    for name in keys.offsets:
        if name not in blocks:
            add_key(obj, name, keys.basis, keys.values[name])
    for key in blocks:
        write_floats(key.points, "co", points_of(key))
    mesh.update()


def set_key(obj: bpy.types.Object, name: str, offsets: Array, value: float) -> None:
    """Make one key move the mesh by (V, 3) offsets, and add it if the mesh lacks it."""
    mesh = mesh_of(obj)
    if not mesh.shape_keys:
        obj.shape_key_add(name="Basis")
    key = key_named(obj, name)
    if key is None:
        add_key(obj, name, read_basis(mesh) + offsets, value)
        return
    write_floats(key.points, "co", read_floats(key.relative_key.points, "co", 3) + offsets)
    key.mute = False
    key.value = value
    mesh.update()


def _group_weights(obj: bpy.types.Object) -> Array:
    """Read the (V, G) weights. Blender has no way to read them in bulk."""
    vertices = mesh_of(obj).vertices
    weights = np.zeros((len(vertices), len(obj.vertex_groups)), np.float32)
    for number, vertex in enumerate(vertices):
        for membership in vertex.groups:
            weights[number, membership.group] = membership.weight
    return weights


def add_key(obj: bpy.types.Object, name: str, points: Array, value: float) -> None:
    """`points` are where the key puts the (V, 3) vertices."""
    key = obj.shape_key_add(name=name, from_mix=False)
    write_floats(key.points, "co", points)
    # The range comes first, because Blender clamps a value to it.
    low, high = _range_of(name)
    key.slider_min = min(value, low)
    key.slider_max = max(value, high)
    key.value = value


def _range_of(name: str) -> tuple[float, float]:
    """On a head, the name of an ear's key may end in its side."""
    if name.startswith(SLIDER_PREFIX):
        return -SHAPE_LIMIT, SHAPE_LIMIT
    ranges = ((slider.low, slider.high) for slider in NAMED_SLIDERS if name.startswith(slider.title))
    return next(ranges, (0, 1))
