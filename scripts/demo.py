"""Installs the zip into Blender's Python module, reconstructs a photo, and saves the scene and a picture of it.

demo.py ZIP PHOTO FOLDER
"""

import math
import sys
from pathlib import Path

import bpy
from mathutils import Matrix, Vector


def add_camera_and_lights(ear: bpy.types.Object) -> None:
    scene = bpy.context.scene
    centre = ear.location + sum(map(Vector, ear.bound_box), Vector()) / 8
    outward = math.copysign(1, ear.location.x)

    def aim(data: bpy.types.ID, azimuth: float, height: float) -> bpy.types.Object:
        direction = Matrix.Rotation(math.radians(-outward * azimuth), 3, "Z") @ Vector((outward, 0, height))
        obj = bpy.data.objects.new(data.name, data)
        obj.location, obj.rotation_euler = centre + 0.25 * direction, direction.to_track_quat("Z", "Y").to_euler()
        scene.collection.objects.link(obj)
        return obj

    camera = bpy.data.cameras.new("Camera")
    camera.lens, camera.clip_start = 105, 0.01
    scene.camera = aim(camera, 25, 0)
    for name, strength, azimuth, height in (("Key", 2.2, 50, 0.7), ("Fill", 1.1, -15, 0)):
        lamp = bpy.data.lights.new(name, "SUN")
        assert isinstance(lamp, bpy.types.SunLight)
        lamp.energy, lamp.angle = strength, 0.8
        aim(lamp, azimuth, height)


def main(archive: str, photo: str, folder: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    if bpy.ops.hera.reconstruct(filepath=photo) != {"FINISHED"}:  # type: ignore[attr-defined]
        sys.exit(f"No ear was found in {photo}.")
    assert bpy.context.object
    add_camera_and_lights(bpy.context.object)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"  # type: ignore[assignment]
    scene.cycles.samples, scene.view_settings.view_transform = 32, "Standard"  # type: ignore[assignment]
    scene.render.resolution_x = scene.render.resolution_y = 640
    scene.render.filepath = str(folder / "ear.png")
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "ear.blend"))
    bpy.ops.render.render(write_still=True)
    print(f"Wrote {folder / 'ear.blend'} and {folder / 'ear.png'}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
