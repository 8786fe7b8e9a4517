"""The skin material. Its colour comes from the texture or from the colour model, whichever is linked."""

from typing import TYPE_CHECKING, Any

import bpy

if TYPE_CHECKING:
    from ..engine.outputs.skin import MapName

COLOUR_ATTRIBUTE = "Colour"
_SOLID_ROUGHNESS = 0.55  # in the viewport's solid shading
_SHADER_INPUTS = {
    "Roughness": 0.48,
    "Specular IOR Level": 0.3,
    "Subsurface Weight": 0.5,
    "Subsurface Radius": (1.0, 0.25, 0.12),
}
_SUBSURFACE_SCALE_MM = 2.5
# The names of the image nodes that hold no colour. Any other image node is taken for the colour's.
DATA_NODES: "dict[MapName, str]" = {"normal": "Ear Normal", "roughness": "Ear Roughness", "thickness": "Ear Thickness"}
# Between nodes, in the shader editor.
COLUMN_STEP = 300
ROW_STEP = 300


def skin_material(average_colour: tuple[float, ...], per_mm: float) -> bpy.types.Material:
    """Make a new skin. `average_colour` is linear, and shows only in solid shading."""
    material = bpy.data.materials.new("Ear Skin")
    material.diffuse_color = (*average_colour, 1)
    material.roughness = _SOLID_ROUGHNESS
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    shader = shader_of(material)
    # A random walk leaks out of an open mesh, and EEVEE has only this method.
    shader.subsurface_method = "BURLEY"
    for name, value in _SHADER_INPUTS.items():
        shader.inputs[name].default_value = value
    shader.inputs["Subsurface Scale"].default_value = _SUBSURFACE_SCALE_MM * per_mm
    colours: Any = material.node_tree.nodes.new("ShaderNodeVertexColor")
    colours.layer_name = COLOUR_ATTRIBUTE
    colours.location = (shader.location.x - COLUMN_STEP, shader.location.y + ROW_STEP)
    show_texture(material, False)
    return material


def node_of(material: bpy.types.Material | None, kind: str) -> Any:
    """Find the first node of a type. Names are no guide, since they are in the user's language."""
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return next((node for node in nodes if node.type == kind), None)


def shader_of(material: bpy.types.Material | None) -> Any:
    return node_of(material, "BSDF_PRINCIPLED")


def material_in_slot(obj: bpy.types.Object, slot: int) -> bpy.types.Material | None:
    return obj.material_slots[slot].material if slot < len(obj.material_slots) else None


def skin_of(obj: bpy.types.Object) -> bpy.types.Material | None:
    return material_in_slot(obj, 0)


def texture_of(material: bpy.types.Material | None) -> bpy.types.Image | None:
    node = map_node(material, "colour")
    return node.image if node else None


def shown_texture(material: bpy.types.Material | None) -> bpy.types.Image | None:
    """Return the colour map only if it is switched on."""
    return shown_maps(material).get("colour")


def shown_maps(material: bpy.types.Material | None) -> "dict[MapName, bpy.types.Image]":
    names: list[MapName] = ["colour", *DATA_NODES]
    nodes = {name: map_node(material, name) for name in names}
    return {name: node.image for name, node in nodes.items() if node and node.image and node.outputs[0].is_linked}


def map_node(material: bpy.types.Material | None, name: "MapName") -> Any:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    image_nodes = [node for node in nodes if node.type == "TEX_IMAGE"]
    if name == "colour":
        return next((node for node in image_nodes if node.name not in DATA_NODES.values()), None)
    return next((node for node in image_nodes if node.name == DATA_NODES[name]), None)


def show_texture(material: bpy.types.Material | None, is_shown: bool) -> None:
    """Link either the texture or the vertex colours. Exporters follow a plain link, but not a switch."""
    source = map_node(material, "colour") if is_shown else node_of(material, "VERTEX_COLOR")
    shader = shader_of(material)
    if source and shader:
        material.node_tree.links.new(source.outputs["Color"], shader.inputs["Base Color"])
