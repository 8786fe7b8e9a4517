"""A mesh's attributes as arrays: its UV maps, colours, material numbers and whatever else the user has given it."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from ..engine.geometry.arrays import Array
from ..engine.heads.grafting.patch import Patch
from .arrays import write_floats

# For each type, the property that holds an element's value, its width and its NumPy type.
_LAYOUTS = {
    "FLOAT": ("value", 1, np.float32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color_srgb", 4, np.float32),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, np.bool_),
}
_DOMAINS = ("POINT", "CORNER", "FACE")
_SHOWN_IN_SCULPT_MODE = (".sculpt_face_set", ".sculpt_mask")  # Other names that start with a dot are Blender's own.


class Attribute(NamedTuple):
    data_type: str
    domain: str
    values: Array  # (N, width)

    @property
    def is_uv_map(self) -> bool:
        return self.data_type == "FLOAT2" and self.domain == "CORNER"

    def at(self, elements: "Elements") -> "Attribute":
        return self._replace(values=self.values[elements.in_domain(self.domain)])

    def carried_to(self, patch: Patch) -> "Attribute":
        mix = {"POINT": patch.vertex_mix, "CORNER": patch.corner_mix, "FACE": patch.polygon_mix}[self.domain]
        return self._replace(values=mix.of(self.values))


class Elements(NamedTuple):
    """Some of a mesh's vertices, corners and polygons, by their numbers."""

    vertices: Array
    corners: Array
    polygons: Array

    def in_domain(self, domain: str) -> Array:
        return self[_DOMAINS.index(domain)]


def read_attributes(mesh: Any) -> dict[str, Attribute]:
    return {
        each.name: Attribute(each.data_type, each.domain, _read(each))
        for each in mesh.attributes
        if each.data_type in _LAYOUTS and each.domain in _DOMAINS and _is_users(each.name)
    }


def uv_maps_among(attributes: dict[str, Attribute]) -> list[Array]:
    return [each.values for each in attributes.values() if each.is_uv_map]


def write_attribute(mesh: Any, name: str, attribute: Attribute, elements: Elements | None = None) -> None:
    """Set the values of some elements, or of all. An attribute that the mesh lacks is added."""
    stored = mesh.attributes.get(name) or mesh.attributes.new(name, attribute.data_type, attribute.domain)
    field, _, dtype = _LAYOUTS[attribute.data_type]
    values = attribute.values
    if elements:
        values = _read(stored)
        values[elements.in_domain(attribute.domain)] = attribute.values
    stored.data.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())


def mesh_with(name: str, points: Array, corners: Array, sizes: Array, attributes: dict[str, Attribute]) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(points))
    mesh.loops.add(len(corners))
    mesh.polygons.add(len(sizes))
    write_floats(mesh.vertices, "co", points)
    mesh.loops.foreach_set("vertex_index", corners.astype(np.int32))
    mesh.polygons.foreach_set("loop_start", (np.cumsum(sizes) - sizes).astype(np.int32))
    mesh.update(calc_edges=True)
    for attribute_name, attribute in attributes.items():
        write_attribute(mesh, attribute_name, attribute)
    return mesh


def _is_users(name: str) -> bool:
    return name in _SHOWN_IN_SCULPT_MODE or not (name.startswith(".") or name == "position")


def _read(attribute: Any) -> Array:
    field, width, dtype = _LAYOUTS[attribute.data_type]
    values: Array = np.empty((len(attribute.data), width), dtype)
    attribute.data.foreach_get(field, values.ravel())
    return values
