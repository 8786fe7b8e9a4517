"""Making an ear."""

import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
from helpers import (
    FILES,
    PACKAGE,
    active,
    area_facing_x,
    cameras,
    height,
    hera,
    keys,
    landmarks,
    reconstruct,
    refusal,
    slider_values,
    state,
    through_camera,
)
from mathutils import Vector


def check_the_ear():
    ear = reconstruct()
    sliders = [f"Shape {number:02}" for number in range(1, 41)]
    assert keys(ear).keys()[1:42] == [*sliders, "Photo Detail"]
    assert {key.value for key in keys(ear)[42:]} == {0}, "the named sliders start as fitted"
    assert keys(ear)["Photo Detail"].value == 1
    assert all(face.use_smooth for face in ear.data.polygons)
    assert {"Helix", "Lobe", "Tragus", "Rim"} <= set(ear.vertex_groups.keys())
    assert len(ear.data.uv_layers) == len(ear.data.color_attributes) == len(ear.data.materials) == 1
    points = landmarks(ear)
    assert len(points) == 55
    assert 0.059 < height(ear) < 0.065
    assert points[:, 0].max() < -0.06, "a right ear is at -X"
    assert points[36, 1] < points[8, 1], "the tragus is towards the face"
    assert points[3, 2] > points[16, 2]
    assert area_facing_x(ear) < 0


def check_sliders_and_resets():
    ear = reconstruct()
    fitted = slider_values(ear)
    points = landmarks(ear)
    assert fitted.min() < -0.1 < 0.1 < fitted.max()
    hera.reset_shape(to="MEAN")
    assert not slider_values(ear).any()
    assert np.abs(landmarks(ear) - points).max() > 2e-4
    ear.modifiers.new("Decimate", "DECIMATE").ratio = 0.2
    hera.reset_shape(to="FIT")
    assert np.abs(landmarks(ear) - points).max() < 1e-6
    assert not any(child.visible_get() for child in ear.children_recursive)
    hera.toggle_landmarks()
    assert sum(child.visible_get() for child in ear.children_recursive) == 55


def check_a_new_ear_is_not_buried():
    def corners(obj):
        return np.array([obj.matrix_world @ Vector(corner) for corner in obj.bound_box])

    bpy.ops.mesh.primitive_cube_add()
    cube = active()
    ear = reconstruct()
    hera.mirror()
    assert -1.2 < corners(ear)[:, 1].max() < -1
    assert -1.2 < corners(active())[:, 1].max() < -1
    cube.scale = (50, 50, 0)
    assert 0 < corners(reconstruct())[:, 2].min() < 0.05, "it stands above a floor"
    cube.hide_set(True)
    assert reconstruct().location.yz.length == 0


def check_units_and_known_height():
    bpy.context.scene.unit_settings.scale_length = 0.001
    bpy.context.scene.hera.use_ear_height = True
    bpy.context.scene.hera.ear_height = 70
    assert abs(height(reconstruct()) - 70) < 0.7


def check_the_other_ear():
    assert reconstruct("two_ears").name == "Ear.R"
    bpy.ops.object.mode_set(mode="EDIT")
    hera.add_other_ear(index=1)
    left = active()
    assert landmarks(left)[:, 0].min() > 0.06
    assert area_facing_x(left) > 0


def check_reference_images():
    expected = slider_values(reconstruct())
    on_disk = bpy.data.images.load(FILES["sample"])

    packed = on_disk.copy()
    packed.pack()
    packed.filepath_raw = "//gone.jpg"

    painted = bpy.data.images.new("Painted", *on_disk.size)
    painted.pixels = on_disk.pixels[:]

    linear = bpy.data.images.new("Float", *on_disk.size, float_buffer=True)
    srgb = np.array(on_disk.pixels[:])
    linear.pixels = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)

    for image in (on_disk, packed, painted, linear):
        bpy.ops.object.empty_add(type="IMAGE")
        active().data = image
        assert np.abs(slider_values(reconstruct(None)) - expected).max() < 0.2, image.name


def check_weights_chosen_in_the_preferences():
    preferences = bpy.context.preferences.addons[PACKAGE].preferences
    shipped = Path(sys.modules[PACKAGE].__file__).parent / "weights" / "ear_model.npz"
    with tempfile.TemporaryDirectory() as folder:
        arrays = dict(np.load(shipped))
        np.savez(Path(folder) / "ear_model.npz", **arrays | {"mean": 2 * arrays["mean"]})
        preferences.weights = folder
        assert height(reconstruct()) > 0.11
    preferences.weights = ""
    assert height(reconstruct()) < 0.07


def check_a_relative_path_and_a_photo_stored_on_its_side():
    expected = state(reconstruct())["ears"][0]["landmarks"]
    folder = Path(FILES["on_its_side"]).parent
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
    ear = reconstruct("//" + Path(FILES["on_its_side"]).name)
    assert np.abs(through_camera(ear) - expected).max() < 3
    (background,) = cameras(ear)[0].data.background_images
    assert tuple(background.image.size) == (720, 640)
    assert round(np.degrees(background.rotation)) == 90


def check_several_photos_share_one_ear():
    ear = reconstruct(more_photos=[{"name": FILES["blank"]}, {"name": FILES["two_ears"]}])
    first = through_camera(ear)
    second = through_camera(ear, size=(860, 720), view=1)
    assert len(state(ear)["views"]) == 2
    assert np.abs(first - second).max() < 3


def check_a_newer_or_damaged_state_leaves_a_plain_mesh():
    ear = reconstruct()
    newer = ear.data["hera"].replace('"format_version": 2', '"format_version": 99')
    for stored in (newer, "{}", "notes"):
        ear.data["hera"] = stored
        assert not hera.refit.poll()


def check_that_failure_adds_nothing():
    assert hera.reconstruct(filepath=FILES["blank"]) == {"CANCELLED"}
    assert "No such file" in refusal(hera.reconstruct, filepath=FILES["sample"] + ".gone")
    assert "Choose a photo" in refusal(hera.reconstruct)
    assert len(bpy.data.objects) == len(bpy.data.collections) == len(bpy.data.images) == 0


def check_marking_zooms_with_a_wheel_and_a_trackpad():
    operator = sys.modules[f"{PACKAGE}.operators.mark_box"].HERA_OT_mark_box

    def zoom(kind, x=0, y=0):
        """Send an event as Blender does, with a gesture's step between the mouse's previous and present places."""
        assert kind in bpy.types.Event.bl_rna.properties["type"].enum_items
        factors = []
        overlay = SimpleNamespace(corners=[], zoom=lambda mouse, factor: factors.append(factor))
        event = SimpleNamespace(type=kind, value="NOTHING", mouse_x=0, mouse_y=0, mouse_prev_x=x, mouse_prev_y=y)
        assert operator.modal(SimpleNamespace(_overlay=overlay), bpy.context, event) == {"RUNNING_MODAL"}
        (factor,) = factors
        return factor

    assert zoom("WHEELDOWNMOUSE") < 1 < zoom("WHEELUPMOUSE")
    assert 0 < zoom("TRACKPADZOOM", x=-900) < zoom("TRACKPADZOOM", x=-9) < 1 < zoom("TRACKPADZOOM", x=9) < 1.1
    assert zoom("TRACKPADPAN", y=-9) < zoom("TRACKPADPAN", x=9) == 1 < zoom("TRACKPADPAN", y=9)


def check_disabling_leaves_no_worker():
    reconstruct()
    process = sys.modules[PACKAGE].session.worker()._process
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    assert process.poll() is not None
    bpy.ops.preferences.addon_enable(module=PACKAGE)
