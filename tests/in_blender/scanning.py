"""An ear from a scan that the checks make themselves."""

import bpy
import numpy as np
from helpers import SCRATCH, active, hera, mean_colour, measures, pixels, reconstruct, refusal, surface, texture
from mathutils.bvhtree import BVHTree


def distance_to(scan, ear):
    """The median distance of the ear's vertices from the scan, in the world."""
    tree = BVHTree.FromPolygons(surface(scan).tolist(), [face.vertices for face in scan.data.polygons])
    return np.median([tree.find_nearest(point)[3] for point in surface(ear)[::20].tolist()])


def check_a_textured_scan_in_metres_keeps_its_colours():
    reconstruct()
    hera.export(filepath=str(SCRATCH / "ear.glb"))
    height_mm = float(measures()["d5_mm"])
    colour = pixels(texture(active())).mean((0, 1)) ** 2.2

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(SCRATCH / "ear.glb"))
    scan = active()
    assert hera.fit_scan() == {"FINISHED"}
    assert distance_to(scan, active()) < 1e-4
    assert abs(float(measures()["d5_mm"]) - height_mm) < 0.7
    assert tuple(texture(active()).size) == (1024, 1024)
    assert np.abs(mean_colour(active().data.color_attributes[0])[:3] - colour).max() < 0.03


def check_a_mesh_without_an_ear_adds_nothing():
    assert "Choose a scan" in refusal(hera.fit_scan)
    assert "no object" in refusal(hera.fit_scan, scan="Gone")
    bpy.ops.mesh.primitive_cube_add()
    assert hera.fit_scan() == {"CANCELLED"}
    assert len(bpy.data.objects) == 1
