"""The UVs, colours and material of an ear that has just been joined to a head. Its faces are the mesh's last."""

from typing import Any

import bpy
import numpy as np

from ..engine.geometry.arrays import Array
from ..engine.heads.grafting.graft import Graft
from .arrays import opaque, read_floats, read_integers, write_floats
from .map_nodes import set_maps
from .material import node_of, shader_of, skin_material
from .mesh_colours import corner_uvs, rendered_uv_layer

# What a head without a material looks like, when rendered and in solid shading.
_PLAIN_SHADER_INPUTS = {"Roughness": 0.5, "Specular IOR Level": 0.5, "Subsurface Weight": 0.0}
_PLAIN_SOLID_ROUGHNESS = 0.4
_PLAIN_SOLID_SPECULAR = 0.5


def set_graft_uvs(mesh: bpy.types.Mesh, joint: Graft) -> None:
    corners = np.concatenate(joint.faces)
    if not mesh.uv_layers:
        mesh.uv_layers.new(name="UVMap", do_init=False)
    uvs = corner_uvs(mesh)
    uvs[-len(corners) :] = joint.uvs[corners]
    write_floats(rendered_uv_layer(mesh).uv, "vector", uvs)


def set_graft_colours(mesh: bpy.types.Mesh, joint: Graft, colours: Array, graft_vertices: Array) -> None:
    """Write the (N, 3) linear colours of the graft's vertices into the head's colour attribute, if it has one.

    `graft_vertices` gives each of the mesh's vertices its number in the graft, and is negative for the head's own.
    """
    attribute: Any = mesh.color_attributes.active_color
    if not attribute:
        return
    values = read_floats(attribute.data, "color", 4)
    if attribute.domain == "POINT":
        is_new = graft_vertices >= 0
        values[is_new] = opaque(colours)[graft_vertices[is_new]]
    else:
        corners = np.concatenate(joint.faces)
        values[-len(corners) :] = opaque(colours)[corners]
    write_floats(attribute.data, "color", values)


def set_graft_material(mesh: bpy.types.Mesh, joint: Graft, material: bpy.types.Material) -> None:
    if not mesh.materials:
        mesh.materials.append(None)  # The head's own faces keep the first slot.
    mesh.materials.append(material)
    slots = read_integers(mesh.polygons, "material_index")
    slots[-len(joint.faces) :] = len(mesh.materials) - 1
    mesh.polygons.foreach_set("material_index", slots)


def skin_like(
    head_skin: bpy.types.Material | None, texture: bpy.types.Image, average_colour: tuple[float, ...]
) -> bpy.types.Material:
    """Make a textured skin with the head's own shine and scattering, so that no seam shows."""
    skin = skin_material(average_colour, per_mm=1.0)
    set_maps(skin, {"colour": texture}, per_mm=1.0)
    shader = shader_of(skin)
    for name, value in _PLAIN_SHADER_INPUTS.items():
        shader.inputs[name].default_value = value
    if head_shader := shader_of(head_skin):
        shader.subsurface_method = head_shader.subsurface_method
        shader.distribution = head_shader.distribution
        for socket, head_socket in zip(shader.inputs, head_shader.inputs, strict=True):
            if hasattr(head_socket, "default_value"):
                socket.default_value = head_socket.default_value
    skin.roughness = head_skin.roughness if head_skin else _PLAIN_SOLID_ROUGHNESS
    skin.specular_intensity = head_skin.specular_intensity if head_skin else _PLAIN_SOLID_SPECULAR
    skin.node_tree.nodes.remove(node_of(skin, "VERTEX_COLOR"))
    return skin
