"""Calls each operator as a script would. Arguments: SAMPLE TWO_EARS BLANK, and a zip if it is not yet installed."""

import sys
import tempfile
import traceback
from pathlib import Path

import bpy
import numpy as np

SAMPLE, TWO_EARS, BLANK, *ARCHIVE = sys.argv[sys.argv.index("--") + 1 :]


def reconstruct(**options):
    assert bpy.ops.hera.reconstruct(**options) == {"FINISHED"}
    return bpy.context.view_layer.objects.active


def values(ear):
    return np.array([key.value for key in ear.data.shape_keys.key_blocks[1:]])


def landmarks(ear):
    bpy.context.view_layer.update()
    empties = sorted((child for child in ear.children_recursive if child.type == "EMPTY"), key=lambda empty: empty.name)
    return np.array([empty.matrix_world.translation for empty in empties])


def height(ear):
    rim = landmarks(ear)[:20]
    return np.linalg.norm(rim[:, None] - rim, axis=2).max()


def check_the_ear():
    ear = reconstruct(filepath=SAMPLE)
    assert [key.name for key in ear.data.shape_keys.key_blocks[1:]] == [f"Shape {n:02}" for n in range(1, 41)]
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
    ear = reconstruct(filepath=SAMPLE)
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
    assert abs(height(reconstruct(filepath=SAMPLE)) - 70) < 0.01


def check_the_other_ear():
    assert reconstruct(filepath=TWO_EARS).name == "Ear.R"
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.hera.add_other_ear(index=1)
    left = bpy.context.view_layer.objects.active
    assert landmarks(left)[:, 0].min() > 0.06
    assert sum(face.normal.x * face.area for face in left.data.polygons) > 0


def check_reference_images():
    expected, image = values(reconstruct(filepath=SAMPLE)), bpy.data.images.load(SAMPLE)
    packed, painted = image.copy(), bpy.data.images.new("Painted", *image.size)
    packed.pack()
    packed.filepath_raw = "//gone.jpg"
    painted.pixels = image.pixels[:]
    for each in (image, packed, painted):
        bpy.ops.object.empty_add(type="IMAGE")
        bpy.context.view_layer.objects.active.data = each
        assert np.abs(values(reconstruct()) - expected).max() < 0.1, each.name


def check_weights_chosen_in_the_preferences():
    preferences = bpy.context.preferences.addons["bl_ext.user_default.hera"].preferences
    shipped = Path(sys.modules["bl_ext.user_default.hera"].__file__).parent / "weights" / "ear_model.npz"
    with tempfile.TemporaryDirectory() as folder:
        arrays = dict(np.load(shipped))
        np.savez(Path(folder) / "ear_model.npz", **arrays | {"mean": 2 * arrays["mean"]})
        preferences.weights = folder
        assert height(reconstruct(filepath=SAMPLE)) > 0.11
    preferences.weights = ""
    assert height(reconstruct(filepath=SAMPLE)) < 0.07


def check_that_failure_adds_nothing():
    assert bpy.ops.hera.reconstruct(filepath=BLANK) == {"CANCELLED"}
    for path, cause in ((SAMPLE + ".gone", "No such file"), ("", "Choose a photo")):
        message = ""
        try:
            bpy.ops.hera.reconstruct(filepath=path)
        except RuntimeError as error:
            message = str(error)
        assert cause in message
    assert len(bpy.data.objects) == len(bpy.data.collections) == 0


if ARCHIVE:
    bpy.ops.extensions.package_install_files(filepath=ARCHIVE[0], repo="user_default", enable_on_install=True)
assert "PIL" not in sys.modules, "enabling loads no heavy library"
failed = False
for check in [function for name, function in list(globals().items()) if name.startswith("check_")]:
    bpy.ops.wm.read_homefile(use_empty=True)
    try:
        check()
    except Exception:
        traceback.print_exc()
        failed = True
assert "onnxruntime" not in sys.modules, "the networks run in the worker"
assert not failed
