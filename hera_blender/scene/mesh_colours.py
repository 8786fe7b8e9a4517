"""Reads the colours of a user's own mesh, such as a head or a scan, from wherever its material takes them."""

from typing import Any

import bpy

from ..engine.geometry.arrays import Array
from .arrays import corner_vertices, read_floats
from .material import shader_of


def attribute_colours(mesh: bpy.types.Mesh, source: Any, corners: Array) -> Array | None:
    """Read linear colours from the attribute that the node `source` names, or else from the active one."""
    # A Color Attribute node has the first of these names, and an Attribute node the second.
    name = getattr(source, "layer_name", "") or getattr(source, "attribute_name", "")
    attribute: Any = mesh.color_attributes.get(name or mesh.color_attributes.active_color_name)
    if not attribute:
        return None
    elements = corner_vertices(mesh)[corners] if attribute.domain == "POINT" else corners
    return read_floats(attribute.data, "color", 4)[elements, :3]


def colour_source(material: bpy.types.Material | None) -> Any:
    """Find the image or attribute node behind the base colour, if there is one."""
    shader = shader_of(material)
    return _source_behind(shader.inputs["Base Color"]) if shader else None


def is_mapped_image(mesh: bpy.types.Mesh, source: Any) -> bool:
    return bool(source and source.type == "TEX_IMAGE" and mesh.uv_layers)


def rendered_uv_layer(mesh: bpy.types.Mesh) -> bpy.types.MeshUVLoopLayer:
    return next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers[0])


def corner_uvs(mesh: bpy.types.Mesh) -> Array:
    return read_floats(rendered_uv_layer(mesh).uv, "vector", 2)


def _source_behind(socket: Any) -> Any:
    """Search depth first, back along the colour inputs."""
    for link in socket.links:
        node = link.from_node
        if node.type in ("VERTEX_COLOR", "ATTRIBUTE"):
            return node
        if node.type == "TEX_IMAGE" and node.image and all(node.image.size):
            return node
        for earlier in node.inputs:
            if earlier.type == "RGBA" and (source := _source_behind(earlier)):
                return source
    return None
