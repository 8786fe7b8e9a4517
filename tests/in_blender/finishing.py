"""Correcting, texturing, measuring and exporting an ear, and what users do to one in between."""

import csv
import shutil
import tempfile
from pathlib import Path

import bmesh
import bpy
import numpy as np
from helpers import (
    FILES,
    active,
    empties,
    height,
    landmarks,
    pixels,
    reconstruct,
    record,
    refusal,
    surface,
    texture,
    through_camera,
    values,
)

hera, scratch = bpy.ops.hera, tempfile.TemporaryDirectory()
FOLDER = Path(scratch.name)


def measures():
    hera.export(filepath=str(FOLDER / "measures.csv"))
    (row,) = csv.DictReader((FOLDER / "measures.csv").read_text("utf-8-sig").splitlines())
    return row


def stl_corners(path):
    return np.frombuffer(path.read_bytes()[84:], [("numbers", "<f4", (4, 3)), ("spare", "<u2")])["numbers"][
        :, 1:
    ].reshape(-1, 3)


def check_the_camera_lines_up_however_the_ear_is_placed():
    ear = reconstruct()
    assert np.abs(through_camera(ear) - record(ear)["ears"][0]["landmarks"]).max() < 0.05
    ear.location, ear.rotation_euler, ear.scale = (1, 2, 3), (0.3, 1, 2), (3, 3, 3)
    hera.show_photo()
    assert np.abs(through_camera(ear) - record(ear)["ears"][0]["landmarks"]).max() < 0.05
    assert bpy.context.scene.camera is None


def check_pins_hold_and_can_be_removed():
    ear = reconstruct()
    fitted, before = values(ear), through_camera(ear)
    wanted = {16: before[16] + [4, 16], 5: before[5] + [-9, -9]}
    for landmark, pixel in wanted.items():
        hera.pin(landmark=landmark, pixel=pixel)
    supple = through_camera(ear)
    assert np.abs(supple[list(wanted)] - list(wanted.values())).max() < 0.5
    bpy.context.scene.hera.stiffness = 1
    assert np.abs(through_camera(ear) - before)[35:].mean() < np.abs(supple - before)[35:].mean()
    hera.pin(landmark=5, remove=True)
    assert list(record(ear)["views"][0]["pins"]) == ["16"]
    hera.refit(remove_pins=True)
    assert np.abs(values(ear) - fitted).max() < 1e-3
    assert np.abs(through_camera(ear) - before).max() < 0.05


def check_refit_follows_a_moved_empty_with_the_objects_own_keys():
    ear = reconstruct()
    # As if from another model, whose first modes run the other way.
    for obj in (ear, empties(ear)[0].parent):
        basis, *keys = obj.data.shape_keys.key_blocks[:6]
        for key in keys:
            for rest, point in zip(basis.points, key.points, strict=True):
                point.co = 2 * rest.co - point.co
        obj.data.update()
    empties(ear)[16].location.z -= 0.003
    wanted = through_camera(ear)[16]
    bpy.context.view_layer.objects.active = empties(ear)[16]
    hera.refit()
    assert active() == ear
    assert np.abs(through_camera(ear)[16] - wanted).max() < 0.5
    assert np.linalg.norm(surface(ear) - landmarks(ear)[16], axis=1).min() < 1e-6


def check_each_feature_moves_alone():
    ear = reconstruct()
    width, lobe, before = float(measures()["d6_mm"]), ear.hera.lobe_size, ear.hera.width
    ear.hera.width = before + 1
    assert abs(ear.hera.width - before - 1) < 1e-3 and abs(ear.hera.lobe_size - lobe) < 1e-3
    assert float(measures()["d6_mm"]) > width + 1


def check_only_the_texture_is_packed():
    ear = reconstruct()
    assert [image for image in bpy.data.images if image.packed_file or image.is_dirty] == [texture(ear)]
    assert tuple(texture(ear).size) == (1024, 1024)
    shader = next(node for node in ear.active_material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    for shown, source in ((False, "VERTEX_COLOR"), (True, "TEX_IMAGE")):
        ear.hera.use_texture = shown
        assert shader.inputs["Base Color"].links[0].from_node.type == source
    contrast = pixels(texture(ear)).std((0, 1))
    bpy.context.scene.hera.evenness = 1
    hera.bake()
    assert (pixels(texture(ear)).std((0, 1)) < contrast).all()


def check_the_mirrored_ear():
    right = reconstruct()
    hera.mirror()
    left = active()
    assert np.abs(surface(left) * [-1, 1, 1] - surface(right)).max() < 1e-6
    assert left.matrix_world.determinant() > 0 < sum(face.normal.x * face.area for face in left.data.polygons)
    assert texture(left) == texture(right)
    assert abs(float(measures()["d3_mm"]) - record(right)["ears"][0]["measures"]["d3"]) < 0.02
    before = landmarks(right)
    for ear in (left, right):
        ear.data.shape_keys.key_blocks["Shape 02"].value = 2.9
        assert (np.abs(landmarks(right) - before).max() > 1e-4) == (ear == right)
    assert np.abs(landmarks(left) * [-1, 1, 1] - landmarks(right)).max() < 1e-6
    assert "mirrored" in refusal(hera.bake) and hera.refit() == {"FINISHED"}


def check_the_low_poly_ear_subdivides_to_the_ear():
    ear = reconstruct()
    fine = surface(ear)
    hera.low_poly()
    cage = active()
    assert 4 * len(cage.data.polygons) == len(ear.data.polygons)
    assert np.abs(values(cage) - values(ear)).max() < 1e-6
    subdivision = cage.modifiers.new("Smooth", "SUBSURF")
    subdivision.use_limit_surface = False
    assert np.linalg.norm(surface(cage)[::20, None] - fine, axis=2).min(1).max() < 1e-4
    assert "no coarser" in refusal(hera.low_poly)


def check_gltf_and_fbx_keep_everything():
    for photo, name, load in (
        ("sample", "a.glb", bpy.ops.import_scene.gltf),
        ("two_ears", "a.fbx", bpy.ops.import_scene.fbx),
    ):
        ear = reconstruct(photo)
        ear.modifiers.new("Smooth", "SUBSURF").show_viewport = False
        counts = len(bpy.data.objects), len(bpy.data.scenes), len(bpy.data.images)
        hera.export(filepath=str(FOLDER / name))
        assert counts == (len(bpy.data.objects), len(bpy.data.scenes), len(bpy.data.images))
        load(filepath=str(FOLDER / name))
        (copy,) = bpy.context.selected_objects if name == "a.glb" else set(bpy.context.selected_objects) - {ear}
        assert np.abs(surface(copy) - surface(ear)).max() < 1e-5
        assert copy.data.shape_keys.key_blocks.keys()[1:] == ear.data.shape_keys.key_blocks.keys()[1:]
        assert np.abs(pixels(texture(copy)) - pixels(texture(ear))).mean() < 0.005
        colours = (np.mean([each.color[:3] for each in obj.data.color_attributes[-1].data], 0) for obj in (copy, ear))
        assert np.abs(np.subtract(*colours)).max() < 0.02


def check_true_size_and_solids_in_any_units():
    bpy.context.scene.unit_settings.scale_length = 0.01
    ear = reconstruct()
    before = through_camera(ear)
    assert measures()["scale"] == "assumed"
    hera.set_size(millimetres=70)
    assert (measures()["scale"], float(measures()["d5_mm"])) == ("measured", 70)
    assert abs(height(ear) - 7) < 0.07
    hera.set_size(points=(0, 0, 300, 400), millimetres=100)
    assert abs(record(ear)["views"][0]["pose"][5] - 5) < 1e-4
    assert np.abs(through_camera(ear) - before).max() < 0.05
    assert "from 20 to 150" in refusal(hera.set_size, millimetres=6.2)
    for kind in ("SOLID", "MOULD"):
        hera.export(filepath=str(FOLDER / "a.stl"), format=kind)
        corners = stl_corners(FOLDER / "a.stl")
        assert corners[:, 2].min() == 0 and 60 < np.ptp(corners[:, 1]) < 95
    hera.export(filepath=str(FOLDER / "a.stl"))
    assert -100 < stl_corners(FOLDER / "a.stl")[:, 1].mean() < -72


def works_in_every_way():
    for operator in (hera.show_photo, hera.bake, hera.refit, hera.reset_shape, hera.toggle_landmarks):
        assert operator() == {"FINISHED"}
    hera.pin(landmark=3, pixel=(290, 200))
    hera.set_size(millimetres=60)
    assert float(measures()["d5_mm"]) == 60
    assert hera.mirror() == {"FINISHED"}


def check_duplicated_renamed_and_edited_ears():
    ear = reconstruct()
    before, skin = surface(ear), texture(ear)
    bpy.ops.object.duplicate()
    copy = active()
    copy.name = copy.data.name = "é 耳"
    copy.modifiers.new("Decimate", "DECIMATE").ratio = 0.5
    copy.vertex_groups.clear()
    copy.shape_key_remove(copy.data.shape_keys.key_blocks["Shape 07"])
    bpy.ops.object.mode_set(mode="EDIT")
    works_in_every_way()
    assert (surface(ear) == before).all() and texture(ear) == skin

    bpy.data.batch_remove([*empties(ear)[::2], *(child for child in ear.children if child.type == "CAMERA")])
    twin = ear.copy()
    bpy.context.scene.collection.objects.link(twin)
    bpy.context.view_layer.objects.active = twin
    works_in_every_way()


def check_an_ear_with_vertices_deleted():
    ear, mesh = reconstruct(), bmesh.new()
    mesh.from_mesh(ear.data)
    bmesh.ops.delete(mesh, geom=list(mesh.verts)[:50])
    mesh.to_mesh(ear.data)
    for operator in (hera.refit, hera.bake, hera.low_poly, hera.show_photo, hera.set_size):
        assert "added or deleted" in refusal(operator)
    assert hera.mirror() == {"FINISHED"}


def check_appended_and_linked_ears_and_a_moved_photo():
    shutil.copy(FILES["sample"], FOLDER / "photo.jpg")
    name = reconstruct(FOLDER / "photo.jpg").name
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "ear.blend"), copy=True)
    for link in (True, False):
        bpy.ops.wm.read_homefile(use_empty=True)
        with bpy.data.libraries.load(str(FOLDER / "ear.blend"), link=link) as (_, loaded):
            loaded.collections = [name]
        bpy.context.scene.collection.children.link(loaded.collections[0])
        bpy.context.view_layer.objects.active = ear = bpy.data.objects[name]
        assert 55 < float(measures()["d5_mm"]) < 70
        if link:
            assert "linked" in refusal(hera.refit) and hera.mirror() == {"FINISHED"}
    (FOLDER / "moved").mkdir()
    (FOLDER / "photo.jpg").rename(FOLDER / "moved" / "photo.jpg")
    assert "Find Missing Files" in refusal(hera.bake)
    bpy.ops.file.find_missing_files(directory=str(FOLDER / "moved"))
    works_in_every_way()
    assert len(empties(ear)) == 55
