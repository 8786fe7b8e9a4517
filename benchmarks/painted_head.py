"""Renders a scanned ear on a head whose skin has known colours: lit from several sides, and with no light at all."""

from pathlib import Path
from typing import Any

import numpy as np

from engine.geometry.arrays import Array, srgb_to_linear, unit

from .studio import MM_PER_UNIT, scene_with, with_head

# Seen from the camera: x to the right, y up and z towards it.
LAMPS = {"left": (-0.85, 0.25, 0.5), "right": (0.85, 0.25, 0.5), "above": (0, 0.9, 0.45), "flash": (0.1, 0.15, 1)}
TONES = ((0.8, 0.6, 0.5), (0.66, 0.47, 0.34), (0.42, 0.28, 0.2))  # sRGB

_DISTANCE_MM = 400
_SPAN_MM = 100
_SIZE = 600
_SAMPLES = 10
_SUN_STRENGTH = 2.6
_SUN_WIDTH = 0.25  # radians
_SKY = (0.3, 0.3, 0.3)
_SHADER = {"Subsurface Weight": 0.6, "Subsurface Scale": 2 / MM_PER_UNIT, "Roughness": 0.42}
_MELANIN = (0.55, 0.42, 0.33, 1)  # what a full dose lets through
_BLOOD = (0.98, 0.7, 0.72, 1)
# Each stain is a noise of one wavelength in mm, the levels between which it comes in, a pigment and its dose.
_STAINS = ((1.6, (0.58, 0.75), _MELANIN, 0.8), (9.0, (0.3, 0.8), _MELANIN, 0.2), (22.0, (0.35, 0.7), _BLOOD, 1.0))


def render_lit_and_true(vertices: Array, triangles: Array, tone: tuple[float, ...], stem: Path) -> None:
    """Write STEM_true.png, and a picture for each of `LAMPS`."""
    import bpy

    scene = scene_with(*with_head(vertices, triangles), _DISTANCE_MM, _SPAN_MM, _SIZE)
    scene.cycles.samples = _SAMPLES
    scene.cycles.use_denoising = True
    scene.cycles.denoising_quality = "FAST"
    scene.world.color = _SKY
    skin: Any = bpy.data.materials["Skin"]
    skin.use_nodes = True
    tree = skin.node_tree
    colour = _stained(tree, tone)
    shader = tree.nodes["Principled BSDF"]
    shader.subsurface_method = "BURLEY"
    for name, value in _SHADER.items():
        shader.inputs[name].default_value = value
    tree.links.new(colour, shader.inputs["Base Color"])

    def render(name: str) -> None:
        scene.render.filepath = f"{stem}_{name}.png"
        bpy.ops.render.render(write_still=True)

    (sun,) = [obj for obj in scene.objects if obj.type == "LIGHT"]
    sun.data.energy = _SUN_STRENGTH
    sun.data.angle = _SUN_WIDTH
    for name, towards_lamp in LAMPS.items():
        x, y, z = unit(np.array(towards_lamp))
        sun.rotation_euler = (-np.arcsin(y), np.arctan2(x, z), 0)
        render(name)
    tree.links.new(colour, tree.nodes["Material Output"].inputs["Surface"])
    skin.cycles.emission_sampling = "NONE"
    scene.cycles.use_denoising = False
    render("true")


def _stained(tree: Any, tone: tuple[float, ...]) -> Any:
    """Add the nodes of freckles, blotches and a flush. Return the socket of their colour."""
    colour = tree.nodes.new("ShaderNodeRGB").outputs[0]
    colour.default_value = (*srgb_to_linear(np.array(tone)), 1)
    place = tree.nodes.new("ShaderNodeNewGeometry").outputs["Position"]
    for wavelength, (start, end), pigment, dose in _STAINS:
        noise = tree.nodes.new("ShaderNodeTexNoise")
        noise.inputs["Scale"].default_value = MM_PER_UNIT / wavelength
        amount = tree.nodes.new("ShaderNodeMapRange")
        for name, value in (("From Min", start), ("From Max", end), ("To Max", dose)):
            amount.inputs[name].default_value = value
        stain = tree.nodes.new("ShaderNodeMixRGB")
        stain.blend_type = "MULTIPLY"
        stain.inputs[2].default_value = pigment
        tree.links.new(place, noise.inputs["Vector"])
        tree.links.new(noise.outputs[0], amount.inputs["Value"])
        tree.links.new(amount.outputs[0], stain.inputs[0])
        tree.links.new(colour, stain.inputs[1])
        colour = stain.outputs[0]
    return colour
