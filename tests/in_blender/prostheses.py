"""Prostheses for a scanned head that has had one ear smoothed off. The head is in the training data."""

import bmesh
import bpy
import numpy as np
from helpers import FILES, SCRATCH, active, exported, hera, last_message, reconstruct, refusal, select_only, surface
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from moulding import channels_volume, closed_volume, data_counts, exported_parts

PER_MM = 0.001
# In the file's own coordinates.
RIGHT_EAR = np.array([-5, -81, 9])


def tree_of(obj):
    return BVHTree.FromPolygons((surface(obj) / PER_MM).tolist(), [face.vertices[:] for face in obj.data.polygons])


def distances(points, obj):
    """In mm, from points of the world."""
    tree = tree_of(obj)
    return np.array([tree.find_nearest(point)[3] for point in points / PER_MM])


def back_of(prosthesis):
    is_on_back = np.array([each.value for each in prosthesis.data.attributes[".hera back"].data], bool)
    assert 0.02 < is_on_back.mean() < 0.5
    return surface(prosthesis)[is_on_back]


def smooth_off_right_ear(mesh):
    points = np.array([vertex.co for vertex in mesh.vertices])
    is_ear = np.linalg.norm(points - RIGHT_EAR, axis=1) < 42
    edges = np.array([edge.vertices for edge in mesh.edges])
    edges = np.vstack([edges, edges[:, ::-1]])
    vertices, neighbours = edges[is_ear[edges[:, 0]]].T
    counts = np.bincount(vertices, minlength=len(points))[is_ear]
    for axis in points.T:
        for _ in range(4000):
            axis[is_ear] = np.bincount(vertices, axis[neighbours], len(points))[is_ear] / counts
    mesh.vertices.foreach_set("co", points.ravel())


def patient():
    """Open a scene with the head askew, and its healthy left ear active. Return both."""
    path = SCRATCH / "patient.blend"
    if not path.exists():
        bpy.ops.wm.ply_import(filepath=FILES["data"] + "/meshes/heads/tub_head.ply")
        head = active()
        head.name = "Patient"
        smooth_off_right_ear(head.data)
        head.scale = (PER_MM,) * 3
        head.location = (0.3, 0.02, -0.05)
        head.rotation_euler = (0.4, 2.0, 1.0)
        assert hera.fit_scan(scan=head.name) == {"FINISHED"}
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert active().name == "Ear.L"
    return bpy.data.objects["Patient"], active()


def made_for(head):
    assert hera.prosthesis(head=head.name) == {"FINISHED"}
    return active()


def on_head(head, obj):
    """The vertices in the head's own mm."""
    to_head = np.array(head.matrix_world.inverted())
    return surface(obj) @ to_head[:3, :3].T + to_head[:3, 3]


def check_a_prosthesis_fits_the_skin_and_has_a_mould():
    head, ear = patient()
    before = [surface(each) for each in (head, ear)]
    counts = data_counts()
    prosthesis = made_for(head)
    assert prosthesis.name == "Prosthesis.R"
    assert data_counts() == [counts[0] + 1, counts[1] + 1, counts[2]]
    assert all(
        (surface(each) == was).all() and each.visible_get() for each, was in zip((head, ear), before, strict=True)
    )
    assert distances(back_of(prosthesis), head).max() < 0.1
    assert np.abs(on_head(head, prosthesis).mean(0) - RIGHT_EAR).max() < 10

    mesh = bmesh.new()
    mesh.from_mesh(prosthesis.data)
    volume = closed_volume(exported("SOLID"))
    assert abs(mesh.calc_volume(signed=True) / PER_MM**3 - volume) < 1
    assert 100 < channels_volume(exported_parts(), volume) < 700
    assert "Refit" not in last_message()
    assert "File > Export" in refusal(hera.export, filepath=str(SCRATCH / "ear.glb"))


def check_a_nudged_prosthesis_is_refitted_where_it_stands_with_its_recesses():
    head, _ = patient()
    prosthesis = made_for(head)
    canal = prosthesis.matrix_world.translation.copy()
    prosthesis.location += prosthesis.matrix_world.to_3x3() @ Vector((2, 3, 1.5)) * PER_MM
    prosthesis.rotation_euler.rotate_axis("Z", 0.1)
    bpy.context.view_layer.update()
    pose = np.array(prosthesis.matrix_world)
    helix = surface(prosthesis)[on_head(head, prosthesis)[:, 1].argmin()]
    exported("SOLID")
    assert "Refit to Skin" in last_message()

    select_only(prosthesis)
    bpy.ops.object.transform_apply()
    assert hera.prosthesis() == {"FINISHED"}
    assert active() == prosthesis
    assert np.abs(np.array(prosthesis.matrix_world) - pose).max() < 1e-4
    assert distances(helix[None], prosthesis).max() < 0.02
    assert distances(back_of(prosthesis), head).max() < 0.1

    bpy.context.scene.cursor.location = canal
    assert hera.add_recess(diameter=6, depth=2) == {"FINISHED"}
    marker = active()
    prosthesis.data.vertices[0].co.z += PER_MM
    assert hera.prosthesis() == {"FINISHED"}
    assert abs(distances(back_of(prosthesis), head).max() - 2) < 0.5
    assert bpy.data.objects["Prosthesis.R as Sculpted"].hide_get()

    fitted = surface(prosthesis)
    marker.location += prosthesis.matrix_world.col[1].xyz * 80 * PER_MM
    assert "further in" in refusal(hera.prosthesis)
    assert (surface(prosthesis) == fitted).all()


def check_an_ear_from_a_photo_is_placed_at_its_own_size_on_a_scan_in_mm():
    head, _ = patient()
    head.scale = (1, 1, 1)
    reconstruct()
    hera.mirror()
    hera.set_size(millimetres=58)
    prosthesis = made_for(head)
    assert "58.0 mm tall" in last_message()
    assert np.abs(on_head(head, prosthesis).mean(0) - RIGHT_EAR).max() < 10
    assert 62 < prosthesis.dimensions.y < 85


def check_what_cannot_be_a_head_is_refused():
    _, ear = patient()
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.1)
    ball = active()
    select_only(ear)
    counts = data_counts()
    assert "No human face" in refusal(hera.prosthesis, head=ball.name)
    assert "cannot be the head" in refusal(hera.prosthesis, head=ear.name)
    assert "Choose a head" in refusal(hera.prosthesis)
    assert data_counts() == counts
