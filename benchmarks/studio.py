"""Photographs and films a scanned ear in Cycles. Meshes are given in mm, with the ear at the origin and facing +Z."""

import math
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from PIL import Image

from engine.geometry.arrays import Array
from engine.geometry.mesh import boundary_loops, triangulate

MM_PER_UNIT = 100
_SKIN = (0.55, 0.3, 0.22, 1)
_FRECKLES = (0.4, 0.19, 0.12, 1)
_FRECKLES_IN_A_UNIT = 55
_FRECKLED = (0.5, 0.8)  # of the noise, from clear skin to a full freckle
_RING_SCALES = (1.3, 1.7, 2.2)
_HEAD_RADIUS_MM = 110

# A hand's sweep from behind the ear to in front of it, rising and falling on the way.
_ORBIT_AZIMUTHS = (-60, 65)
_ORBIT_ELEVATION = 14
_ORBIT_DISTANCE_MM = 180
_ORBIT_SPAN_MM = 110
_ORBIT_SIZE = 384
_ORBIT_SECONDS = 4
_FRAMES_A_SECOND = 8  # HERA looks at no more.
_SHUTTER_SECONDS = 1 / 50


class Coding(NamedTuple):
    codec: str
    pixel_format: str
    options: dict[str, str]  # FFmpeg's


_SMALL_H264 = Coding("libx264", "yuv420p", {"crf": "25"})


def photograph(vertices: Array, triangles: Array, distance: float, span: float, size: int, path: Path) -> None:
    """Render `span` mm round the ear at `size` pixels, from `distance` mm."""
    import bpy

    scene = scene_with(vertices, triangles, distance, span, size)
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def film(vertices: Array, triangles: Array, is_left: bool, path: Path) -> None:
    """Write an orbit of a freckled ear, with motion blur, as H.264. A right ear's nose is towards +X."""
    import bpy

    scene = scene_with(*with_head(vertices, triangles), _ORBIT_DISTANCE_MM, _ORBIT_SPAN_MM, _ORBIT_SIZE)
    _add_freckles(bpy.data.materials["Skin"])
    arm = _add(scene, None)
    scene.camera.parent = arm
    scene.frame_end = _ORBIT_SECONDS * _FRAMES_A_SECOND
    for frame, share in enumerate(np.linspace(0, 1, scene.frame_end).tolist(), 1):
        azimuth = float(np.interp(share, [0, 1], _ORBIT_AZIMUTHS))
        elevation = _ORBIT_ELEVATION * math.sin(3 * math.pi * share)
        arm.rotation_euler = np.radians([-elevation, -azimuth if is_left else azimuth, 0])
        arm.keyframe_insert("rotation_euler", frame=frame)
    scene.render.use_motion_blur = True
    scene.render.motion_blur_shutter = _SHUTTER_SECONDS * _FRAMES_A_SECOND
    scene.render.use_persistent_data = True
    scene.cycles.use_animated_seed = True
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/"
        bpy.ops.render.render(animation=True)
        write_clip(map(Image.open, sorted(Path(folder).iterdir())), path, _FRAMES_A_SECOND)


def write_clip(pictures: Iterable[Image.Image], path: Path, rate: int, coding: Coding = _SMALL_H264) -> None:
    with av.open(path, "w") as container:
        stream: Any = container.add_stream(coding.codec, rate, options={"preset": "veryfast", **coding.options})
        stream.pix_fmt = coding.pixel_format
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.codec_context.width, stream.codec_context.height = picture.size
            container.mux(stream.encode(av.VideoFrame.from_image(picture.convert("RGB"))))
        container.mux(stream.encode())


def with_head(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """Carry the skin on outwards from its rim, curving away as a head does."""
    ring = max(boundary_loops(triangles), key=len)
    rim = vertices[ring]
    centre = rim.mean(0)
    squared_radii = np.square(rim - centre)[:, :2].sum(1)
    for scale in _RING_SCALES:
        outer = centre + (rim - centre) * [scale, scale, 1]
        outer[:, 2] -= (scale**2 - 1) * squared_radii / (2 * _HEAD_RADIUS_MM)
        next_ring = len(vertices) + np.arange(len(ring))
        quads = np.c_[np.roll(ring, -1), ring, next_ring, np.roll(next_ring, -1)]
        triangles = np.r_[triangles, triangulate(quads)]
        vertices = np.r_[vertices, outer]
        ring = next_ring
    return vertices, triangles


def scene_with(vertices: Array, triangles: Array, distance: float, span: float, size: int) -> Any:
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    mesh = bpy.data.meshes.new("Scan")
    mesh.from_pydata((vertices / MM_PER_UNIT).tolist(), [], triangles.tolist())
    mesh.shade_smooth()
    skin = bpy.data.materials.new("Skin")
    skin.diffuse_color = _SKIN
    mesh.materials.append(skin)
    _add(scene, mesh)

    scene.camera = _add(scene, bpy.data.cameras.new("Camera"))
    scene.camera.data.angle = 2 * math.atan(span / 2 / distance)
    scene.camera.location.z = distance / MM_PER_UNIT
    sun = _add(scene, bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy = 2.0
    sun.data.angle = 0.5
    sun.rotation_euler = (-0.5, 0.3, 0)
    scene.world = bpy.data.worlds.new("Room")
    scene.world.color = (0.4, 0.4, 0.42)

    scene.render.engine = "CYCLES"
    scene.view_settings.view_transform = "Standard"
    scene.cycles.samples = 6
    scene.cycles.max_bounces = 3
    scene.cycles.use_denoising = False
    scene.render.resolution_x = scene.render.resolution_y = size
    return scene


def _add(scene: Any, data: Any) -> Any:
    import bpy

    obj = bpy.data.objects.new("Object", data)
    scene.collection.objects.link(obj)
    return obj


def _add_freckles(skin: Any) -> None:
    skin.use_nodes = True
    tree = skin.node_tree
    place = tree.nodes.new("ShaderNodeNewGeometry")
    noise = tree.nodes.new("ShaderNodeTexNoise")
    noise.inputs["Scale"].default_value = _FRECKLES_IN_A_UNIT
    ramp = tree.nodes.new("ShaderNodeValToRGB")
    for stop, position, colour in zip(ramp.color_ramp.elements, _FRECKLED, (_SKIN, _FRECKLES), strict=True):
        stop.position = position
        stop.color = colour
    tree.links.new(place.outputs["Position"], noise.inputs["Vector"])
    tree.links.new(noise.outputs[0], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
