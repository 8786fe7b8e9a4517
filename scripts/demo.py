"""Installs the zip into Blender's Python module, reconstructs a photo, and saves the scene and pictures of it.

demo.py ZIP PHOTO FOLDER
"""

import math
import sys
import tempfile
from pathlib import Path

import bpy
from mathutils import Matrix, Vector

DISTANCE = 0.25  # metres from the ear to the camera
PICTURE_SIDE = 640  # pixels
PANEL_WIDTH = 440
TURNED_VIEWS = ((48, 0.1), (-32, 0.15))  # each an azimuth and a rise


def aim(obj: bpy.types.Object, ear: bpy.types.Object, azimuth: float, rise: float) -> None:
    """Place a camera or a light so that it faces the ear.

    `azimuth` is in degrees from the profile towards the nose. `rise` is the tangent of the elevation.
    """
    corners = [Vector(corner) for corner in ear.bound_box]
    centre = ear.location + sum(corners, Vector()) / len(corners)
    outward = math.copysign(1, ear.location.x)
    direction = Matrix.Rotation(math.radians(-outward * azimuth), 3, "Z") @ Vector((outward, 0, rise))
    obj.location = centre + DISTANCE * direction
    obj.rotation_euler = direction.to_track_quat("Z", "Y").to_euler()


def add(data: bpy.types.ID) -> bpy.types.Object:
    obj = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def new_sun(name: str, strength: float) -> bpy.types.Light:
    sun = bpy.data.lights.new(name, "SUN")
    assert isinstance(sun, bpy.types.SunLight)
    sun.energy = strength
    sun.angle = 0.8  # radians across, for soft shadows
    return sun


def add_camera_and_lights(ear: bpy.types.Object) -> None:
    camera = bpy.data.cameras.new("Camera")
    camera.lens = 105
    camera.clip_start = 0.01
    bpy.context.scene.camera = add(camera)
    aim(bpy.context.scene.camera, ear, azimuth=25, rise=0)
    aim(add(new_sun("Key", strength=2.4)), ear, azimuth=45, rise=0.8)
    aim(add(new_sun("Fill", strength=0.8)), ear, azimuth=-20, rise=0)
    aim(add(new_sun("Back", strength=3)), ear, azimuth=-95, rise=0.2)


def render(path: Path) -> None:
    bpy.context.scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def write_turned(ear: bpy.types.Object, photo: str, folder: Path) -> None:
    """Put the photo beside its ear, seen from two other angles."""
    from PIL import Image, ImageOps  # The extension brings it.

    pictures = [Image.open(photo).convert("RGB")]
    with tempfile.TemporaryDirectory() as scratch:
        for azimuth, rise in TURNED_VIEWS:
            aim(bpy.context.scene.camera, ear, azimuth, rise)
            render(Path(scratch, "turned.png"))
            pictures.append(Image.open(Path(scratch, "turned.png")).convert("RGB"))
    strip = Image.new("RGB", (len(pictures) * PANEL_WIDTH, PICTURE_SIDE))
    for number, picture in enumerate(pictures):
        strip.paste(ImageOps.fit(picture, (PANEL_WIDTH, PICTURE_SIDE)), (number * PANEL_WIDTH, 0))
    strip.save(folder / "turned.jpg", quality=90)


def main(archive: str, photo: str, folder: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    if bpy.ops.hera.reconstruct(filepath=photo) != {"FINISHED"}:  # type: ignore[attr-defined]
        sys.exit(f"No ear was found in {photo}.")
    ear = bpy.context.object
    assert ear
    add_camera_and_lights(ear)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"  # type: ignore[assignment]
    scene.cycles.samples = 32
    scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]
    scene.render.resolution_x = scene.render.resolution_y = PICTURE_SIDE
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "ear.blend"))
    render(folder / "ear.png")
    write_turned(ear, photo, folder)
    print(f"Wrote ear.blend, ear.png and turned.jpg to {folder}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
