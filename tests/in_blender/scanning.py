"""An ear from a scan, and the ears that release 0.1 saved."""

import csv
import tempfile
from pathlib import Path

import bpy
import numpy as np
from helpers import FILES, active, landmarks, reconstruct, record, refusal, surface, texture, through_camera
from mathutils.bvhtree import BVHTree

FOLDER = Path(tempfile.mkdtemp())


def measures():
    bpy.ops.hera.export(filepath=str(FOLDER / "measures.csv"))
    (row,) = csv.DictReader((FOLDER / "measures.csv").read_text("utf-8-sig").splitlines())
    return row


def distance_to(scan, ear):
    tree = BVHTree.FromPolygons(surface(scan).tolist(), [face.vertices for face in scan.data.polygons])
    return np.median([tree.find_nearest(point)[3] for point in surface(ear)[::20].tolist()])


def check_both_ears_of_a_head_in_mm_lie_on_it():
    bpy.ops.wm.ply_import(filepath=FILES["data"] + "/meshes/heads/tub_head.ply")
    scan = active()
    scan.location, scan.rotation_euler = (300, 20, -50), (0.4, 2.0, 1.0)
    assert bpy.ops.hera.fit_scan(scan=scan.name) == {"FINISHED"}
    ears = [bpy.data.objects[name] for name in ("Ear.L", "Ear.R")]
    assert active() in ears
    assert max(distance_to(scan, ear) for ear in ears) < 0.15
    row = measures()
    assert (row["scale"], row["estimated"], 55 < float(row["d5_mm"]) < 75) == ("measured", "theta1", True)
    assert 0 < float(row["d3_error_mm"]) < 3
    ear, before = active(), landmarks(active())
    ear.hera.lobe_size += 1
    assert np.abs(landmarks(ear) - before).max() > 0.5
    assert "no such photo" in refusal(bpy.ops.hera.bake)
    for operator in (bpy.ops.hera.refit, bpy.ops.hera.mirror, bpy.ops.hera.low_poly):
        assert operator() == {"FINISHED"}


def check_a_textured_scan_in_metres_keeps_its_colours():
    reconstruct()
    bpy.ops.hera.export(filepath=str(FOLDER / "ear.glb"))
    height = float(measures()["d5_mm"])
    wanted = np.array([each.color for each in active().data.color_attributes[0].data]).mean(0)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(FOLDER / "ear.glb"))
    scan = active()
    assert bpy.ops.hera.fit_scan() == {"FINISHED"}
    assert distance_to(scan, active()) < 1e-4
    assert abs(float(measures()["d5_mm"]) - height) < 0.7
    assert tuple(texture(active()).size) == (1024, 1024)
    assert (
        np.abs(np.array([each.color for each in active().data.color_attributes[0].data]).mean(0) - wanted).max() < 0.06
    )


def check_a_mesh_without_an_ear_adds_nothing():
    assert "Choose a scan" in refusal(bpy.ops.hera.fit_scan)
    assert "no object" in refusal(bpy.ops.hera.fit_scan, scan="Gone")
    bpy.ops.mesh.primitive_cube_add()
    assert bpy.ops.hera.fit_scan() == {"CANCELLED"}
    assert len(bpy.data.objects) == 1


def check_an_ear_saved_by_release_0_1():
    released = Path(FILES["released"])
    bpy.ops.wm.open_mainfile(filepath=str(released / "ears.blend"))
    ear = bpy.context.view_layer.objects.active = bpy.data.objects["Ear.L"]
    (saved,) = csv.DictReader((released / "measures_at_save.csv").read_text("utf-8-sig").splitlines())
    assert saved.items() <= measures().items()

    (view,), other = record(ear)["views"], record(ear)["ears"][1]
    assert bpy.ops.hera.refit() == bpy.ops.hera.bake() == {"FINISHED"}
    for landmark, pixel in view["pins"].items():
        assert np.abs(through_camera(ear, view["size"])[int(landmark)] - pixel).max() < 3
    assert bpy.ops.hera.add_other_ear(index=1) == {"FINISHED"}
    assert np.abs(through_camera(active(), view["size"]) - other["landmarks"]).max() < 0.5
    assert abs(float(measures()["d2_mm"]) - other["measures"]["d2"]) < 0.02
