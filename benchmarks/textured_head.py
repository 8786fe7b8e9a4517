"""ICT's average head with the maps of a game character: freckles, pores, stubble, short hair and painted ears.

    python -m benchmarks.textured_head DATA HEAD.blend

Its UV seams run through both ears. It is in metres, faces -Y, and is named "Head".
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from engine.geometry.arrays import Array, linear_to_srgb, smoothstep, srgb_to_linear, unit
from engine.geometry.mesh import triangulate
from engine.geometry.raster import rasterise

_HEIGHT = 2048  # pixels; the maps are twice as wide
_SKIN = srgb_to_linear(np.array([0.74, 0.55, 0.44]))
_HAIR = srgb_to_linear(np.array([0.17, 0.12, 0.09]))
_MELANIN = np.array([0.55, 0.4, 0.3])  # what a full dose lets through
_BLOOD = np.array([0.97, 0.68, 0.68])
_LATTICE = np.random.default_rng(0).standard_normal((64, 64, 64)).astype(np.float32)
# The hairline in profile: its heights at some distances forward, in mm.
_HAIRLINE = ([-90, -45, -28, -18, 0, 18, 26, 38, 46, 70, 95], [-45, -30, 5, 38, 46, 40, 8, 8, 48, 75, 105])
_BUMP = 0.3  # the normal's slope for one standard deviation of relief from texel to texel


def write_head(data: Path, path: Path) -> None:
    import bpy

    ict = np.load(data / "ict" / "head.npz")
    quads = ict["quads"]
    uvs = ict["corner_uvs"].reshape(-1, 2) * [0.5, 1]
    bpy.ops.wm.read_homefile(use_empty=True)
    mesh = bpy.data.meshes.new("Head")
    mesh.from_pydata((ict["vertices"][:, [0, 2, 1]] * [0.001, -0.001, 0.001]).tolist(), [], quads.tolist())
    mesh.shade_smooth()
    mesh.uv_layers.new().uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    mesh.materials.append(_material(*_maps(_texel_points(ict["vertices"][quads.ravel()], uvs))))
    scene: Any = bpy.context.scene
    scene.collection.objects.link(bpy.data.objects.new("Head", mesh))
    bpy.ops.wm.save_as_mainfile(filepath=str(path))


def _texel_points(corner_points: Array, uvs: Array) -> Array:
    """The (H, W, 3) point of the head that each texel shows. One between the islands shows its nearest."""
    pixels = np.c_[uvs[:, 0] * 2 * _HEIGHT, (1 - uvs[:, 1]) * _HEIGHT, np.zeros(len(uvs))]
    texels = rasterise(pixels, triangulate(np.arange(len(uvs)).reshape(-1, 4)), _HEIGHT, 2 * _HEIGHT)
    points = texels.image(texels.interpolate(corner_points), background=np.nan)
    rows, columns = ndimage.distance_transform_edt(
        np.isnan(points[..., 0]), return_distances=False, return_indices=True
    )
    return points[rows, columns]


def _maps(points: Array) -> tuple[Array, Array, Array]:
    """The sRGB colour, the roughness and the normal, from 0 to 1."""
    side, up, forward = np.abs(points[..., 0]), points[..., 1], points[..., 2]

    def noise(wavelength: float) -> Array:
        places = np.moveaxis(points + 0.37 * np.roll(points, 1, -1), -1, 0) / wavelength
        return ndimage.map_coordinates(_LATTICE, places, order=1, mode="grid-wrap")

    grain = noise(0.45)
    blotches = noise(7)
    on_ear = smoothstep(1.05, 0.85, np.hypot((forward - 1 + 0.25 * up) / 19, (up - 7) / 31)) * (side > 55)
    melanin = 0.75 * smoothstep(0.9, 1.4, noise(1.3)) + 0.1 * blotches
    colour = _SKIN * _MELANIN ** melanin[..., None] * _BLOOD ** (0.2 * noise(17) + 0.8 * on_ear)[..., None]
    pores = smoothstep(-0.6, -1.3, grain)
    scalp = smoothstep(-5, 7, up - np.interp(forward, *_HAIRLINE) + 2 * blotches)
    beard = smoothstep(22, 34, forward) * smoothstep(8, -6, up + 0.45 * (forward - 35)) * smoothstep(-125, -95, up)
    hair = smoothstep(-0.25, 0.25, grain - 2.6 + np.maximum(3.1 * scalp, 2.05 * beard))[..., None]
    colour = (1 - hair) * colour * (1 - 0.12 * pores[..., None]) + hair * _HAIR

    down, right = np.gradient(0.5 * grain - pores)
    normal = unit(np.dstack([-_BUMP * right, _BUMP * down, np.ones_like(down)]))
    return linear_to_srgb(colour), 0.5 + 0.04 * blotches + 0.15 * scalp, normal / 2 + 0.5


def _material(colour: Array, roughness: Array, normal: Array) -> Any:
    import bpy

    material: Any = bpy.data.materials.new("Skin")
    material.use_nodes = True
    tree = material.node_tree
    shader = tree.nodes["Principled BSDF"]
    shader.subsurface_method = "BURLEY"
    shader.inputs["Subsurface Weight"].default_value = 0.3
    shader.inputs["Subsurface Scale"].default_value = 0.002
    normal_map = tree.nodes.new("ShaderNodeNormalMap")
    tree.links.new(normal_map.outputs[0], shader.inputs["Normal"])
    for name, values, socket in (
        ("Normal", normal, normal_map.inputs["Color"]),
        ("Roughness", roughness, shader.inputs["Roughness"]),
        ("Colour", colour, shader.inputs["Base Color"]),
    ):
        node = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / f"Head {name}.jpg"
            Image.fromarray(np.round(255 * values.clip(0, 1)).astype(np.uint8)).save(file, quality=95)
            node.image = bpy.data.images.load(str(file))
            node.image.colorspace_settings.is_data = name != "Colour"
            node.image.pack()
        tree.links.new(node.outputs["Color"], socket)
    return material


if __name__ == "__main__":
    write_head(Path(sys.argv[1]), Path(sys.argv[2]))
