"""Texturing, mirroring, measuring and exporting an ear."""

import bpy
import numpy as np
from helpers import (
    SCRATCH,
    active,
    area_facing_x,
    height,
    hera,
    keys,
    landmarks,
    maps,
    mean_colour,
    measures,
    pixels,
    reconstruct,
    refusal,
    slider_values,
    state,
    stl_corners,
    surface,
    texture,
    through_camera,
)


def data_counts():
    return len(bpy.data.objects), len(bpy.data.scenes), len(bpy.data.images)


def export_and_compare(ear, path, import_file):
    ear.modifiers.new("Smooth", "SUBSURF").show_viewport = False
    counts = data_counts()
    hera.export(filepath=str(path))
    assert data_counts() == counts
    import_file(filepath=str(path))
    (copy,) = set(bpy.context.selected_objects) - {ear}
    assert np.abs(surface(copy) - surface(ear)).max() < 1e-5
    assert keys(copy).keys()[1:] == keys(ear).keys()[1:]
    assert np.abs(pixels(texture(copy)) - pixels(texture(ear))).mean() < 0.005
    colour_error = mean_colour(copy.data.color_attributes[-1]) - mean_colour(ear.data.color_attributes[-1])
    assert np.abs(colour_error[:3]).max() < 0.02
    for image in maps(ear).values():
        carried = [pixels(other) for other in maps(copy).values() if other.size[0] == image.size[0]]
        assert min(np.abs(other - pixels(image)).mean() for other in carried) < 0.01, image.name
    bpy.data.objects.remove(copy)  # The next ear would keep clear of it.


def check_only_the_skin_is_packed():
    ear = reconstruct()
    assert {image for image in bpy.data.images if image.packed_file or image.is_dirty} == set(maps(ear).values())
    assert len(maps(ear)) == 4
    assert tuple(texture(ear).size) == (1024, 1024)
    shader = next(node for node in ear.active_material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    for shown, source in ((False, "VERTEX_COLOR"), (True, "TEX_IMAGE")):
        ear.hera.use_texture = shown
        assert shader.inputs["Base Color"].links[0].from_node.type == source
    contrast = pixels(texture(ear)).std((0, 1))
    bpy.context.scene.hera.evenness = 0
    hera.bake()
    assert (pixels(texture(ear)).std((0, 1)) > 2 * contrast).all()


def check_the_mirrored_ear():
    right = reconstruct()
    hera.mirror()
    left = active()
    assert np.abs(surface(left) * [-1, 1, 1] - surface(right)).max() < 1e-6
    assert left.matrix_world.determinant() > 0
    assert area_facing_x(left) > 0
    assert texture(left) == texture(right)
    assert abs(float(measures()["d3_mm"]) - state(right)["ears"][0]["measures"]["d3"]) < 0.02

    # Each ear has sliders of its own.
    before = landmarks(right)
    keys(left)["Shape 02"].value = 2.9
    assert np.abs(landmarks(right) - before).max() <= 1e-4
    keys(right)["Shape 02"].value = 2.9
    assert np.abs(landmarks(right) - before).max() > 1e-4
    assert np.abs(landmarks(left) * [-1, 1, 1] - landmarks(right)).max() < 1e-6

    assert "mirrored" in refusal(hera.bake)
    assert hera.refit() == {"FINISHED"}


def check_the_low_poly_ear_subdivides_to_the_ear():
    ear = reconstruct()
    fine = surface(ear)
    hera.low_poly()
    cage = active()
    assert 4 * len(cage.data.polygons) == len(ear.data.polygons)
    assert np.abs(slider_values(cage) - slider_values(ear)).max() < 1e-6
    subdivision = cage.modifiers.new("Smooth", "SUBSURF")
    subdivision.use_limit_surface = False
    assert np.linalg.norm(surface(cage)[::20, None] - fine, axis=2).min(1).max() < 1e-4
    assert "no coarser" in refusal(hera.low_poly)


def check_gltf_and_fbx_keep_everything():
    export_and_compare(reconstruct("sample"), SCRATCH / "a.glb", bpy.ops.import_scene.gltf)
    export_and_compare(reconstruct("two_ears"), SCRATCH / "a.fbx", bpy.ops.import_scene.fbx)


def check_true_size_and_solids_in_any_units():
    bpy.context.scene.unit_settings.scale_length = 0.01
    ear = reconstruct()
    before = through_camera(ear)
    assert measures()["scale"] == "assumed"
    hera.set_size(millimetres=70)
    assert measures()["scale"] == "measured"
    assert float(measures()["d5_mm"]) == 70
    assert abs(height(ear) - 7) < 0.07

    # 500 pixels are 100 mm.
    assert "must lie in the photo" in refusal(hera.set_size, points=(0, 0, 3000, 4000), millimetres=1000)
    hera.set_size(points=(0, 0, 300, 400), millimetres=100)
    pixels_per_mm = state(ear)["views"][0]["pose"][5]
    assert abs(pixels_per_mm - 5) < 1e-4
    assert np.abs(through_camera(ear) - before).max() < 0.05
    assert "from 20 to 150" in refusal(hera.set_size, millimetres=6.2)

    for kind in ("SOLID", "MOULD"):
        hera.export(filepath=str(SCRATCH / "a.stl"), format=kind)
        corners = stl_corners(SCRATCH / "a.stl")
        assert corners[:, 2].min() == 0
        assert 60 < np.ptp(corners[:, 1]) < 95
    hera.export(filepath=str(SCRATCH / "a.stl"))
    assert -100 < stl_corners(SCRATCH / "a.stl")[:, 1].mean() < -72
