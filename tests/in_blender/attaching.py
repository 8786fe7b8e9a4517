"""Attaching ears to heads."""

from pathlib import Path

import bmesh
import bpy
import numpy as np
from helpers import FILES, active, landmarks, reconstruct, refusal, surface
from mathutils.bvhtree import BVHTree

hera = bpy.ops.hera


def head_from(vertices, faces, name="Head"):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(vertices, float).tolist(), [], np.asarray(faces).tolist())
    mesh.shade_smooth()
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(name, mesh))
    return obj


def tub_head():
    bpy.ops.wm.ply_import(filepath=str(Path(FILES["data"]) / "meshes" / "heads" / "tub_head.ply"))
    active().data.shade_smooth()
    return active()


def ict_head():
    """Textured, with a vertex group and a shape key, turned and mirrored by its transform."""
    ict = np.load(Path(FILES["data"]) / "ict" / "head.npz")
    head = head_from(ict["vertices"] + ict["identity_modes"][:5].sum(0), ict["quads"])
    head.data.uv_layers.new().uv.foreach_set("vector", (ict["corner_uvs"] * [0.5, 1]).astype(np.float32).ravel())
    head.vertex_groups.new(name="Skull").add(range(len(head.data.vertices)), 0.75, "REPLACE")
    head.shape_key_add(name="Basis")
    head.shape_key_add(name="Raised").points.foreach_set(
        "co", (surface(head) + np.array([0, 9, 0])).astype(np.float32).ravel()
    )
    head.data.shape_keys.key_blocks["Raised"].value = 0.5
    skin, image = bpy.data.materials.new("Skin"), bpy.data.images.new("Skin", 8, 8)
    skin.use_nodes, image.generated_color = True, (0.45, 0.28, 0.2, 1)
    node = skin.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    skin.node_tree.links.new(node.outputs["Color"], skin.node_tree.nodes["Principled BSDF"].inputs["Base Color"])
    head.data.materials.append(skin)
    head.scale, head.rotation_euler, head.location = (-0.001, 0.001, 0.001), (1.57, 0, 0.7), (1, 2, 3)
    return head


def makehuman():
    bpy.ops.wm.obj_import(filepath=str(Path(FILES["data"]) / "makehuman" / "base.obj"), use_split_groups=True)
    bpy.data.batch_remove([obj for obj in bpy.context.selected_objects if obj.name != "body"])
    bpy.data.objects["body"].data.shade_smooth()
    return bpy.data.objects["body"]


def faults(obj):
    """The numbers of open edges, of edges that are not between two faces wound alike, and of creases that fold back."""
    mesh = bmesh.new()
    mesh.from_object(obj, bpy.context.evaluated_depsgraph_get())
    mesh.normal_update()
    inner = [edge for edge in mesh.edges if not edge.is_boundary]
    return np.array(
        [
            len(mesh.edges) - len(inner),
            sum(not edge.is_contiguous for edge in inner),
            sum(edge.calc_face_angle(0) > 2.6 for edge in inner),
        ]
    )


def attached(head, **options):
    before, counts = surface(head), faults(head)
    reconstruct()
    assert hera.attach(head=head.name, **options) == {"FINISHED"}
    result = active()
    assert result != head and (surface(head) == before).all()
    assert (faults(result) <= counts).all(), (faults(result), counts)
    return result


def check_the_scanned_head_gets_ears_where_its_own_were():
    head = tub_head()
    old = surface(head)
    new = surface(attached(head, mirror=True))
    for outward in (1, -1):
        tips = [points[outward * points[:, 1] > (outward * points[:, 1]).max() - 6] for points in (old, new)]
        assert np.linalg.norm(tips[0].mean(0) - tips[1].mean(0)) < 18
    assert len(new) > 2 * 6889


def check_the_head_keeps_what_it_had_and_the_sliders_work():
    head = ict_head()
    result = attached(head, mirror=True)
    keys, shown = result.data.shape_keys.key_blocks, surface(result)
    assert result.data.materials[0] == head.data.materials[0] and len(result.data.materials) == 3
    assert result.data.uv_layers[0].uv[0].vector == head.data.uv_layers[0].uv[0].vector
    assert all(abs(vertex.groups[0].weight - 0.75) < 1e-4 for vertex in result.data.vertices)
    keys["Raised"].value = 1
    assert np.abs(surface(result) - shown - [0, 0, 0.0045]).max() < 1e-5
    keys["Raised"].value = 0.5
    keys["Shape 01"].value -= np.sign(keys["Shape 01"].value) * 2
    moves = np.linalg.norm(surface(result) - shown, axis=1)
    assert moves[-7000:].max() > 1e-3 and np.median(moves[:9000]) < 1e-6
    assert (faults(result) <= faults(head)).all()


def check_a_whole_body_and_a_second_ear():
    result = attached(attached(makehuman()))
    assert {"Shape 40", "Shape 40 R"} <= set(result.data.shape_keys.key_blocks.keys())


def check_a_placed_ear_lies_on_the_head_at_its_scale():
    head, ear = tub_head(), reconstruct()
    hera.place(head=head.name)
    points, tree = landmarks(ear), BVHTree.FromObject(head, bpy.context.evaluated_depsgraph_get())
    assert 52 < np.ptp(points[:, 2]) < 75 and points[:, 1].max() < -50
    assert np.mean([tree.find_nearest(point)[3] for point in points]) < 4
    assert ear.matrix_world.determinant() > 0


def check_a_creature_takes_an_ear_placed_by_hand():
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.075, segments=16, ring_count=12)
    ball = active()
    ear = reconstruct()
    counts = len(bpy.data.objects)
    assert "No human face" in refusal(hera.attach, head=ball.name)
    ear.location.x = -0.5
    assert "too little" in refusal(hera.attach, head=ball.name, place=False)
    assert len(bpy.data.objects) == counts
    assert len(surface(attached(ball, place=False, mirror=True))) > 2 * 6889


def check_an_unwelded_head_and_half_a_head():
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.075, segments=48, ring_count=32)
    ball, mesh = active(), bmesh.new()
    mesh.from_mesh(ball.data)
    bmesh.ops.delete(mesh, geom=[vertex for vertex in mesh.verts if vertex.co.x > 1e-6])
    bmesh.ops.split_edges(mesh, edges=list(mesh.edges))
    mesh.to_mesh(ball.data)
    ball.modifiers.new("Mirror", "MIRROR")
    ball.modifiers.new("Weld", "WELD").merge_threshold = 1e-6
    assert faults(ball)[0] == 0
    assert 2 * 6889 < len(surface(attached(ball, place=False, mirror=True))) < 3 * 6889


def check_bad_heads_are_named():
    reconstruct()
    for cause, vertices, faces in (
        ("empty", [], []),
        ("flat", np.eye(3), [[0, 1, 2]]),
        ("finite", np.eye(3) * np.nan, [[0, 1, 2]]),
    ):
        assert cause in refusal(hera.attach, head=head_from(vertices, faces).name)
    assert "no object" in refusal(hera.attach, head="Nobody")
