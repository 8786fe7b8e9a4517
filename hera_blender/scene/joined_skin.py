"""The material of an ear that is joined to a head."""

from typing import Any

import bpy

from ..engine.geometry.arrays import Array
from ..engine.heads.grafting.graft import Graft
from ..engine.heads.grafting.skin import SkinBlend
from ..engine.outputs.skin import Skin
from .head_baking import Baked
from .material import node_of, shader_of, skin_material
from .textures import set_skin

_PLAIN_SOLID_ROUGHNESS = 0.4  # of a head without a material, in solid shading
_PLAIN_SOLID_SPECULAR = 0.5


def blended_skin(graft: Graft, skin: Skin, baked: Baked, match_colour: float) -> tuple[Skin, Array]:
    """Fade each of the ear's maps into the head's. Also return the (V, 3) linear colours of the ear's vertices."""
    blend = SkinBlend(graft, baked.band, baked.shading)
    colour = blend.colour(skin.colour, match_colour)
    maps = Skin(colour, blend.normal(skin.normal), blend.roughness(skin.roughness), blend.thickness(skin.thickness))
    return maps, blend.vertex_colours(colour)


def joined_material(skin: Skin, colours: Array, baked: Baked, per_mm: float) -> bpy.types.Material:
    """Make a skin with the head's own shine and scattering, so that no seam shows. `per_mm` is in the head's units."""
    material: Any = skin_material(tuple(colours.mean(0)), per_mm)
    shader = shader_of(material)
    scatters = baked.inputs["Subsurface Weight"] > 0
    for socket in shader.inputs:
        is_the_ears_own = socket.identifier in ("Subsurface Radius", "Subsurface Scale") and not scatters
        if socket.identifier in baked.inputs and not is_the_ears_own:
            socket.default_value = baked.inputs[socket.identifier]
    set_skin(material, skin, per_mm)
    material.node_tree.nodes.remove(node_of(material, "VERTEX_COLOR"))
    material.roughness = baked.material.roughness if baked.material else _PLAIN_SOLID_ROUGHNESS
    material.specular_intensity = baked.material.specular_intensity if baked.material else _PLAIN_SOLID_SPECULAR
    return material
