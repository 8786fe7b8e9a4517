"""Making an ear."""

import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from helpers import FILES, active, height, landmarks, reconstruct, record, refusal, through_camera, values


def check_the_ear():
    ear = reconstruct()
    assert [key.name for key in ear.data.shape_keys.key_blocks[1:]] == [f"Shape {n:02}" for n in range(1, 41)] + [
        "Photo Detail"
    ]
    assert ear.data.shape_keys.key_blocks["Photo Detail"].value == 1
    assert all(face.use_smooth for face in ear.data.polygons)
    assert {"Helix", "Lobe", "Tragus", "Rim"} <= set(ear.vertex_groups.keys())
    assert len(ear.data.uv_layers) == len(ear.data.color_attributes) == len(ear.data.materials) == 1
    points = landmarks(ear)
    assert len(points) == 55
    assert 0.059 < height(ear) < 0.065
    assert points[:, 0].max() < -0.06, "a right ear is at -X"
    assert points[36, 1] < points[8, 1], "the tragus is towards the face"
    assert points[3, 2] > points[16, 2]
    assert sum(face.normal.x * face.area for face in ear.data.polygons) < 0


def check_sliders_and_resets():
    ear = reconstruct()
    fitted, points = values(ear), landmarks(ear)
    assert fitted.min() < -0.1 < 0.1 < fitted.max()
    bpy.ops.hera.reset_shape(to="MEAN")
    assert not values(ear).any()
    assert np.abs(landmarks(ear) - points).max() > 2e-4
    ear.modifiers.new("Decimate", "DECIMATE").ratio = 0.2
    bpy.ops.hera.reset_shape(to="FIT")
    assert np.abs(landmarks(ear) - points).max() < 1e-6
    bpy.ops.hera.toggle_landmarks()
    assert not any(child.visible_get() for child in ear.children_recursive)


def check_units_and_known_height():
    bpy.context.scene.unit_settings.scale_length = 0.001
    bpy.context.scene.hera.use_ear_height, bpy.context.scene.hera.ear_height = True, 70
    assert abs(height(reconstruct()) - 70) < 0.7


def check_the_other_ear():
    assert reconstruct("two_ears").name == "Ear.R"
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.hera.add_other_ear(index=1)
    left = active()
    assert landmarks(left)[:, 0].min() > 0.06
    assert sum(face.normal.x * face.area for face in left.data.polygons) > 0


def check_reference_images():
    expected, image = values(reconstruct()), bpy.data.images.load(FILES["sample"])
    packed, painted = image.copy(), bpy.data.images.new("Painted", *image.size)
    linear = bpy.data.images.new("Float", *image.size, float_buffer=True)
    levels = np.array(image.pixels[:])
    linear.pixels = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    packed.pack()
    packed.filepath_raw = "//gone.jpg"
    painted.pixels = image.pixels[:]
    for each in (image, packed, painted, linear):
        bpy.ops.object.empty_add(type="IMAGE")
        active().data = each
        assert np.abs(values(reconstruct(None)) - expected).max() < 0.2, each.name


def check_weights_chosen_in_the_preferences():
    preferences = bpy.context.preferences.addons["bl_ext.user_default.hera"].preferences
    shipped = Path(sys.modules["bl_ext.user_default.hera"].__file__).parent / "weights" / "ear_model.npz"
    with tempfile.TemporaryDirectory() as folder:
        arrays = dict(np.load(shipped))
        np.savez(Path(folder) / "ear_model.npz", **arrays | {"mean": 2 * arrays["mean"]})
        preferences.weights = folder
        assert height(reconstruct()) > 0.11
    preferences.weights = ""
    assert height(reconstruct()) < 0.07


def check_a_relative_path_and_a_photo_stored_on_its_side():
    expected = record(reconstruct())["ears"][0]["landmarks"]
    folder = Path(FILES["on_its_side"]).parent
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
    ear = reconstruct("//" + Path(FILES["on_its_side"]).name)
    assert np.abs(through_camera(ear) - expected).max() < 3
    (background,) = next(child for child in ear.children if child.type == "CAMERA").data.background_images
    assert (tuple(background.image.size), round(np.degrees(background.rotation))) == ((720, 640), 90)


def check_several_photos_share_one_ear():
    ear = reconstruct(more_photos=[{"name": FILES["blank"]}, {"name": FILES["two_ears"]}])
    first, second = (through_camera(ear, size, view) for view, size in enumerate([(640, 720), (860, 720)]))
    assert len(record(ear)["views"]) == 2
    assert np.abs(first - second).max() < 3


def check_a_newer_or_damaged_record_leaves_a_plain_mesh():
    ear = reconstruct()
    for stored in (ear.data["hera"].replace('"format_version": 2', '"format_version": 99'), "{}", "notes"):
        ear.data["hera"] = stored
        assert not bpy.ops.hera.refit.poll()


def check_that_failure_adds_nothing():
    assert bpy.ops.hera.reconstruct(filepath=FILES["blank"]) == {"CANCELLED"}
    assert "No such file" in refusal(bpy.ops.hera.reconstruct, filepath=FILES["sample"] + ".gone")
    assert "Choose a photo" in refusal(bpy.ops.hera.reconstruct)
    assert len(bpy.data.objects) == len(bpy.data.collections) == len(bpy.data.images) == 0


def check_disabling_leaves_no_worker():
    reconstruct()
    process = sys.modules["bl_ext.user_default.hera"].session.worker()._process
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.hera")
    assert process.poll() is not None
    bpy.ops.preferences.addon_enable(module="bl_ext.user_default.hera")
