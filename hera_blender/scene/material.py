"""The skin material. Its colour comes from the texture or from the colour model, whichever is linked."""

from typing import Any

import bpy

COLOURS = "Colour"


def skin_material(average: tuple[float, ...], per_mm: float, texture: bpy.types.Image | None) -> bpy.types.Material:
    material = bpy.data.materials.new("Ear Skin")
    material.diffuse_color, material.roughness = (*average, 1), 0.55
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    shader = node_of(material, "BSDF_PRINCIPLED")
    # A random walk leaks out of an open mesh, and EEVEE has only this method.
    shader.subsurface_method = "BURLEY"
    for socket, value in {
        "Roughness": 0.48,
        "Specular IOR Level": 0.3,
        "Subsurface Weight": 0.5,
        "Subsurface Radius": (1.0, 0.4, 0.25),
        "Subsurface Scale": 2.5 * per_mm,
    }.items():
        shader.inputs[socket].default_value = value
    colours: Any = material.node_tree.nodes.new("ShaderNodeVertexColor")
    colours.layer_name, colours.location = COLOURS, (shader.location.x - 300, shader.location.y + 150)
    if texture:
        set_texture(material, texture)
    else:
        show_texture(material, False)
    return material


def node_of(material: bpy.types.Material | None, kind: str) -> Any:
    """Nodes are named in the user's language, so they are found by type."""
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return next((node for node in nodes if node.type == kind), None)


def skin_of(obj: bpy.types.Object) -> bpy.types.Material | None:
    return obj.material_slots[0].material if obj.material_slots else None


def texture_of(material: bpy.types.Material | None) -> bpy.types.Image | None:
    node = node_of(material, "TEX_IMAGE")
    return node.image if node else None


def set_texture(material: bpy.types.Material, texture: bpy.types.Image) -> None:
    node = node_of(material, "TEX_IMAGE")
    if node is None:
        node, shader = material.node_tree.nodes.new("ShaderNodeTexImage"), node_of(material, "BSDF_PRINCIPLED")
        node.location = (shader.location.x - 300, shader.location.y)
    node.image, material.node_tree.nodes.active = texture, node
    show_texture(material, True)


def shows_texture(material: bpy.types.Material | None) -> bool:
    return bool(texture_of(material) and node_of(material, "TEX_IMAGE").outputs["Color"].is_linked)


def show_texture(material: bpy.types.Material | None, shown: bool) -> None:
    """By relinking, since exporters follow a plain link but not a switch."""
    source, shader = node_of(material, "TEX_IMAGE" if shown else "VERTEX_COLOR"), node_of(material, "BSDF_PRINCIPLED")
    if material and source and shader:
        material.node_tree.links.new(source.outputs["Color"], shader.inputs["Base Color"])


def packed_image(name: str, content: bytes) -> bpy.types.Image:
    """From a PNG file's bytes."""
    image = bpy.data.images.new(name, 8, 8)
    image.pack(data=content, data_len=len(content))  # type: ignore[arg-type]
    image.source, image.filepath_raw = "FILE", f"//textures/{bpy.path.clean_name(image.name)}.png"
    return image
