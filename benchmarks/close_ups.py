"""What perspective is worth: validation scans rendered in Cycles as a phone sees them, with and without EXIF.

python -m benchmarks.close_ups DATA [WEIGHTS]

The renders are kept in build/close_ups.
"""

import math
import sys
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

import engine
from engine.geometry.camera import view_axes
from engine.model.frames import model_to_head
from engine.scans.reading import read_scan

from .scans import ValidationEar

# The distance in mm and the 35 mm equivalent focal length: a phone's main camera twice, and its long one.
_SHOTS = ((100, 26), (180, 26), (400, 77))
_SIZE = (3024, 4032)
_RENDERED_EAR_PIXELS = 480  # Only the ear's surroundings are rendered, at this size, and then enlarged.
_SPAN_MM = 110
_EVERY_NTH_EAR = 5
_FOLDER = Path(__file__).resolve().parents[1] / "build" / "close_ups"


def render(scan: ValidationEar, distance: float, path: Path) -> None:
    """A square that spans `_SPAN_MM` at the ear, in a scene whose unit is 100 mm."""
    import bpy

    mesh_file = read_scan(scan.path)
    axes = view_axes(15, 0, side=scan.side) * [[1], [-1], [1]] @ model_to_head(scan.side).T
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, mesh, skin = bpy.context.scene, bpy.data.meshes.new("Scan"), bpy.data.materials.new("Skin")
    mesh.from_pydata(
        ((mesh_file.vertices - scan.points.mean(0)) @ axes.T / 100).tolist(), [], mesh_file.triangles.tolist()
    )
    mesh.shade_smooth()
    mesh.materials.append(skin)
    skin.use_nodes = True
    shader = skin.node_tree.nodes["Principled BSDF"]
    shader.subsurface_method = "BURLEY"  # type: ignore[attr-defined]
    for socket, value in {
        "Base Color": (0.55, 0.3, 0.22, 1),
        "Subsurface Weight": 0.7,
        "Subsurface Scale": 0.02,
    }.items():
        shader.inputs[socket].default_value = value  # type: ignore[attr-defined]
    camera, sun = bpy.data.cameras.new("Camera"), bpy.data.lights.new("Sun", "SUN")
    camera.angle = 2 * math.atan(_SPAN_MM / 2 / distance)
    sun.energy, sun.angle = 2.0, 0.5  # type: ignore[attr-defined]
    _, scene.camera, lamp = objects = [bpy.data.objects.new(each.name, each) for each in (mesh, camera, sun)]
    for each in objects:
        scene.collection.objects.link(each)
    scene.camera.location.z = distance / 100
    lamp.rotation_euler = (-0.5, 0.3, 0)
    scene.world = bpy.data.worlds.new("Room")
    scene.world.color = (0.4, 0.4, 0.42)
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"  # type: ignore[assignment]
    scene.cycles.samples, scene.cycles.use_denoising = 8, False
    scene.render.resolution_x = scene.render.resolution_y = round(_RENDERED_EAR_PIXELS * _SPAN_MM / 62)
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def as_photo(square: Path, distance: float, focal: int, with_exif: bool) -> Image.Image:
    side = round(_SPAN_MM / distance * focal / 43.27 * math.hypot(*_SIZE))
    rendered = Image.open(square).convert("RGB")
    photo = Image.new("RGB", _SIZE, rendered.getpixel((0, 0)))
    photo.paste(rendered.resize((side, side)), ((_SIZE[0] - side) // 2, (_SIZE[1] - side) // 2))
    if with_exif:
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = focal
        photo.info["exif"] = exif.tobytes()
    return photo


def main(data: str, weights: str | None = None) -> None:
    scans = [ValidationEar.load(path) for path in sorted(Path(data, "scans", "val").glob("*.ply"))[::-_EVERY_NTH_EAR]]
    _FOLDER.mkdir(parents=True, exist_ok=True)
    for distance, focal in _SHOTS:
        squares = [_FOLDER / f"{scan.path.stem}_{distance}.png" for scan in scans]
        for scan, square in zip(scans, squares, strict=True):
            if not square.exists():
                render(scan, distance, square)
        for with_exif in (True, False):
            photos = (as_photo(square, distance, focal, with_exif) for square in squares)
            ears = [engine.reconstruct(photo, weights=weights)[0] for photo in photos]
            mm, degrees = np.mean([scan.distance(ear) for scan, ear in zip(scans, ears, strict=True)], 0)
            fitted = 1 / np.mean([ear.pose.inverse_distance for ear in ears])
            print(
                f"From {distance} mm, EXIF {with_exif}: {mm:.3f} mm, {degrees:.1f} degrees; fitted at {fitted:.0f} mm"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
