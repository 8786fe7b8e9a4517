"""The head for Mesh2HRTF. `test_hrtf_head.py` checks the mesh itself more closely."""

import bpy
import numpy as np
from helpers import active, hera, last_message, refusal, sample_ear, select_only, surface


def microphones(head):
    """The middle of each face that is not skin, by its material's name."""
    faces = [face for face in head.data.polygons if face.material_index]
    assert len(faces) == 2
    return {head.data.materials[face.material_index].name: np.array(face.center) for face in faces}


def vertices_near(head, point):
    return (np.linalg.norm(surface(head) - point, axis=1) < 20).sum()


def check_each_side_gets_a_reference_in_mm_and_nothing_is_lost():
    right = sample_ear()
    before = surface(right)
    bpy.context.scene.hera.head_width = 160
    assert hera.hrtf_head() == {"FINISHED"}
    first = active()
    assert first.name == "Reference"
    assert first.matrix_world.is_identity
    assert [material.name for material in first.data.materials] == ["Skin", "Left ear", "Right ear"]
    places = microphones(first)
    wide = places["Left ear"][1]
    assert 68 < wide < 80
    assert np.allclose(places["Left ear"], [0, wide, 0], atol=0.001)
    assert np.allclose(places["Right ear"], -places["Left ear"], atol=0.001)
    assert vertices_near(first, places["Right ear"]) > 3 * vertices_near(first, places["Left ear"])
    assert "160 mm wide" in last_message()
    assert "size is assumed" in last_message()
    assert np.array_equal(surface(right), before)

    select_only(right)
    hera.mirror()
    hera.hrtf_head(head_width=130)
    second = active()
    assert (first.name, second.name) == ("Earlier Reference", "Reference")
    assert second.data.materials[:] == first.data.materials[:]
    places = microphones(second)
    assert abs(places["Left ear"][1] - (wide - 15)) < 1
    assert vertices_near(second, places["Left ear"]) > 3 * vertices_near(second, places["Right ear"])


def check_a_scan_is_used_and_an_ear_that_was_placed_on_it_stays():
    ear = sample_ear()
    hera.hrtf_head(head_width=155)
    scan = active()
    scan.name = "Scan"
    scan.scale = (0.001, 0.001, 0.001)
    scan.rotation_euler = (0.3, 0.2, 2)
    select_only(ear)
    hera.place(head=scan.name)
    hera.set_size(millimetres=62)
    bpy.context.scene.hera.hrtf_scan = scan
    noses = []
    for backwards in (0, 6):  # mm
        select_only(ear)
        ear.location -= backwards * scan.matrix_world.to_3x3().col[0]
        hera.hrtf_head()
        assert "Reference is Scan, 15" in last_message()
        noses.append(surface(active())[:, 0].max())
    # One canal has gone backwards, and the origin half as far.
    assert abs(noses[1] - noses[0] - 3) < 1, noses


def check_a_wrong_head_is_refused_and_leaves_nothing():
    ear = sample_ear()
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.09)
    select_only(ear)
    counts = len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials)
    assert "No human face was found in Sphere" in refusal(hera.hrtf_head, head="Sphere")
    assert "no object named" in refusal(hera.hrtf_head, head="Nobody")
    assert "another mesh" in refusal(hera.hrtf_head, head=ear.name)
    assert "from 100 to 200 mm" in refusal(hera.hrtf_head, head_width=0.15)
    assert counts == (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials))
    assert active() == ear
