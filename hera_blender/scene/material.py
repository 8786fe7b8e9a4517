"""The skin material."""

import bpy


def skin_material(colour_attribute: str, average: tuple[float, float, float], per_mm: float) -> bpy.types.Material:
    material = bpy.data.materials.new("Ear Skin")
    material.diffuse_color, material.roughness = (*average, 1), 0.55
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    tree = material.node_tree
    assert tree
    # Nodes are named in the user's language, so they are found by type.
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    for socket, value in {
        "Roughness": 0.5,
        "Specular IOR Level": 0.3,
        "Subsurface Weight": 0.3,
        "Subsurface Scale": 1.5 * per_mm,
    }.items():
        shader.inputs[socket].default_value = value  # type: ignore[attr-defined]
    colours = tree.nodes.new("ShaderNodeVertexColor")
    colours.layer_name = colour_attribute  # type: ignore[attr-defined]
    colours.location = (shader.location.x - 250, shader.location.y)
    tree.links.new(colours.outputs["Color"], shader.inputs["Base Color"])
    return material
