"""Wires skin maps into a material that has a Principled BSDF."""

from typing import Any

import bpy

from ..engine.outputs.skin import THICKEST_MM, MapName
from .material import COLUMN_STEP, DATA_NODES, ROW_STEP, map_node, node_of, shader_of, show_texture

_ROWS: tuple[MapName, ...] = ("colour", "roughness", "normal", "thickness")
_THIN_MM = 2.5
_THIN_SUBSURFACE_WEIGHT = 1.0
_THIN_SUBSURFACE_SCALE_MM = 14.0  # Burley's profile fades over a small part of its scale.


def set_maps(material: bpy.types.Material, images: dict[MapName, bpy.types.Image], per_mm: float) -> None:
    """A map that the material has already gets a new image, and keeps its links.

    Where the thickness map is white, the skin scatters light as the shader's own values say.
    """
    for name, image in images.items():
        if name != "colour":
            image.colorspace_settings.is_data = True
        node = map_node(material, name) or _add_map(material, name, per_mm)
        node.image = image
    material.node_tree.nodes.active = map_node(material, "colour")  # Solid shading shows the active node's image.
    show_texture(material, True)


def _add_map(material: bpy.types.Material, name: MapName, per_mm: float) -> Any:
    row = _ROWS.index(name)
    image = _add_node(material, "ShaderNodeTexImage", column=2, row=row)
    if name in DATA_NODES:
        image.name = image.label = DATA_NODES[name]
    link = material.node_tree.links.new
    inputs = shader_of(material).inputs
    if name == "roughness":
        link(image.outputs["Color"], inputs["Roughness"])
    elif name == "normal":
        normal_map = _add_node(material, "ShaderNodeNormalMap", column=1, row=row)
        link(image.outputs["Color"], normal_map.inputs["Color"])
        link(normal_map.outputs["Normal"], inputs["Normal"])
    elif name == "thickness":
        _link_thickness(material, image.outputs["Color"], row, per_mm)
    return image


def _link_thickness(material: bpy.types.Material, thickness: Any, row: int, per_mm: float) -> None:
    link = material.node_tree.links.new
    where_thin = {"Subsurface Weight": _THIN_SUBSURFACE_WEIGHT, "Subsurface Scale": _THIN_SUBSURFACE_SCALE_MM * per_mm}
    for number, (name, value) in enumerate(where_thin.items()):
        socket = shader_of(material).inputs[name]
        ramp = _add_node(material, "ShaderNodeMapRange", column=1, row=row + number)
        ramp.label = name
        ramp.inputs["From Min"].default_value = _THIN_MM / THICKEST_MM
        ramp.inputs["To Min"].default_value = value
        ramp.inputs["To Max"].default_value = socket.default_value
        link(thickness, ramp.inputs["Value"])
        link(ramp.outputs["Result"], socket)

    # EEVEE cannot see the ear's far side, and takes the distance to it from the material's output.
    if output := node_of(material, "OUTPUT_MATERIAL"):
        distance = _add_node(material, "ShaderNodeMath", column=0, row=row)
        distance.operation = "MULTIPLY"
        distance.inputs[1].default_value = THICKEST_MM * per_mm
        link(thickness, distance.inputs[0])
        link(distance.outputs[0], output.inputs["Thickness"])


def _add_node(material: bpy.types.Material, kind: str, column: int, row: int) -> Any:
    """Columns count leftwards from the shader, and rows downwards."""
    node = material.node_tree.nodes.new(kind)
    x, y = shader_of(material).location
    node.location = (x - column * COLUMN_STEP, y - row * ROW_STEP)
    return node
