"""Attaching ears to human heads. They are in the training data."""

from pathlib import Path

import bpy
import numpy as np
from attaching import EAR_VERTICES, attached, faults, head_from
from helpers import (
    FILES,
    activate,
    active,
    height,
    hera,
    keys,
    landmarks,
    last_message,
    measures,
    reconstruct,
    select_only,
    surface,
)
from mathutils.bvhtree import BVHTree

MAKEHUMAN_BODY_VERTICES = 13380


def tub_head():
    bpy.ops.wm.ply_import(filepath=str(Path(FILES["data"]) / "meshes" / "heads" / "tub_head.ply"))
    active().data.shade_smooth()
    return active()


def textured_skin():
    image = bpy.data.images.new("Skin", 8, 8)
    image.generated_color = (0.45, 0.28, 0.2, 1)
    skin = bpy.data.materials.new("Skin")
    skin.use_nodes = True
    node = skin.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    skin.node_tree.links.new(node.outputs["Color"], skin.node_tree.nodes["Principled BSDF"].inputs["Base Color"])
    return skin


def ict_head():
    """Make a head with a texture, a vertex group and a shape key, which its transform turns and mirrors."""
    ict = np.load(Path(FILES["data"]) / "ict" / "head.npz")
    head = head_from(ict["vertices"] + ict["identity_modes"][:5].sum(0), ict["quads"])
    head.data.uv_layers.new().uv.foreach_set("vector", (ict["corner_uvs"] * [0.5, 1]).astype(np.float32).ravel())
    head.vertex_groups.new(name="Skull").add(range(len(head.data.vertices)), 0.75, "REPLACE")
    head.shape_key_add(name="Basis")
    raised = head.shape_key_add(name="Raised")
    raised.points.foreach_set("co", (surface(head) + np.array([0, 9, 0])).astype(np.float32).ravel())
    raised.value = 0.5
    head.data.materials.append(textured_skin())
    head.scale = (-0.001, 0.001, 0.001)
    head.rotation_euler = (1.57, 0, 0.7)
    head.location = (1, 2, 3)
    return head


def makehuman():
    bpy.ops.wm.obj_import(filepath=str(Path(FILES["data"]) / "makehuman" / "base.obj"), use_split_groups=True)
    bpy.data.batch_remove([obj for obj in bpy.context.selected_objects if obj.name != "body"])
    bpy.data.objects["body"].data.shade_smooth()
    return bpy.data.objects["body"]


def ear_tip(points, outward):
    """The middle of the outermost 6 mm of a head, on the side of +Y or -Y."""
    reach = outward * points[:, 1]
    return points[reach > reach.max() - 6].mean(0)


def median_distance(points, obj):
    """From some points in an object's own coordinates to its surface. Joining settles an ear a little on the skin."""
    tree = BVHTree.FromObject(obj, bpy.context.evaluated_depsgraph_get())
    return np.median([tree.find_nearest(point)[3] for point in points[::20]])


def check_the_scanned_head_gets_ears_where_its_own_were():
    head = tub_head()
    old = surface(head)
    new = surface(attached(head, mirror=True))
    for outward in (1, -1):
        assert np.linalg.norm(ear_tip(old, outward) - ear_tip(new, outward)) < 18
    assert len(new) > 2 * EAR_VERTICES


def check_the_head_keeps_what_it_had_and_the_sliders_work():
    head = ict_head()
    result = attached(head, mirror=True)
    shown = surface(result)
    assert result.data.materials[0] == head.data.materials[0]
    assert len(result.data.materials) == 3
    assert result.data.uv_layers[0].uv[0].vector == head.data.uv_layers[0].uv[0].vector
    assert all(abs(vertex.groups[0].weight - 0.75) < 1e-4 for vertex in result.data.vertices)

    raised = keys(result)["Raised"]
    raised.value = 1
    assert np.abs(surface(result) - shown - [0, 0, 0.0045]).max() < 1e-5
    raised.value = 0.5

    slider = keys(result)["Shape 01"]
    slider.value -= np.sign(slider.value) * 2
    moves = np.linalg.norm(surface(result) - shown, axis=1)
    assert moves[-7000:].max() > 1e-3, "the ear moves"
    assert np.median(moves[:9000]) < 1e-6, "the head stays"
    assert (faults(result) <= faults(head)).all()


def check_a_whole_body_and_a_second_ear():
    body = makehuman()
    result = attached(body)
    key_count, vertex_count = len(keys(result)), len(result.data.vertices)
    assert sum(len(face.vertices) != 4 for face in result.data.polygons) == 0
    activate(bpy.data.objects["Ear.R"])
    hera.attach(head=result.name)
    assert (active(), len(keys(result))) == (result, key_count)
    assert abs(len(result.data.vertices) - vertex_count) < 50


def check_a_body_with_its_rigs_helpers_keeps_them():
    bpy.ops.wm.obj_import(filepath=str(Path(FILES["data"]) / "makehuman" / "base.obj"))
    body = active()
    helpers = surface(body)[MAKEHUMAN_BODY_VERTICES:]
    result = surface(attached(body, mirror=True))
    assert {*map(tuple, helpers.round(4))} <= {*map(tuple, result.round(4))}
    assert len(result) > len(body.data.vertices) + EAR_VERTICES


def check_a_head_of_long_ngons_and_a_very_fine_one():
    for kind, settings in (("DECIMATE", {"decimate_type": "DISSOLVE"}), ("SUBSURF", {"levels": 3})):
        ict = np.load(Path(FILES["data"]) / "ict" / "head.npz")
        head = head_from(ict["vertices"], ict["quads"])
        modifier = head.modifiers.new("Remesh", kind)
        for name, value in settings.items():
            setattr(modifier, name, value)
        head.data = bpy.data.meshes.new_from_object(head.evaluated_get(bpy.context.evaluated_depsgraph_get()))
        head.modifiers.clear()
        open_edges = open_edge_count(head)
        reconstruct()
        hera.attach(head=head.name)
        assert open_edge_count(active()) == open_edges
        assert 55 < float(measures()["d5_mm"]) < 70


def open_edge_count(obj):
    edges = np.empty(len(obj.data.loops), np.int32)
    obj.data.loops.foreach_get("edge_index", edges)
    return np.sum(np.bincount(edges) != 2)


def check_a_placed_ear_lies_on_the_head_at_its_scale():
    head = tub_head()
    ear = reconstruct()
    hera.place(head=head.name)
    points = landmarks(ear)
    tree = BVHTree.FromObject(head, bpy.context.evaluated_depsgraph_get())
    assert 52 < np.ptp(points[:, 2]) < 75
    assert points[:, 1].max() < -50
    assert np.mean([tree.find_nearest(point)[3] for point in points]) < 4
    assert ear.matrix_world.determinant() > 0


def check_a_measured_ear_keeps_its_size_on_a_person():
    head = tub_head()
    reconstruct()
    hera.set_size(millimetres=68)
    hera.mirror()
    ear = active()
    metres = height(ear)
    # The scan in mm, as it was imported, and then in the scene's metres.
    for head_scale in (1, 0.001):
        head.scale = (head_scale,) * 3
        hera.place(head=head.name)
        assert abs(height(ear) / head_scale - 1000 * metres) < 0.01
        assert (measures()["d5_mm"], measures()["scale"]) == ("68.0", "measured")

    placed = surface(ear)
    hera.attach(head=head.name)
    assert median_distance(placed / head_scale, active()) < 0.5
    assert measures()["scale"] == "measured"
    assert abs(float(measures()["d5_mm"]) - 68) < 0.5, measures()


def check_an_ear_that_is_scaled_to_a_head_says_so():
    head = tub_head()
    reconstruct()
    hera.place(head=head.name)
    message = last_message()
    assert f"to {float(measures()['d5_mm']):.1f} mm" in message
    hera.set_size(millimetres=68)
    head.scale = (0.004,) * 3
    hera.place(head=head.name)
    assert "not of human size" in last_message()
    assert measures()["scale"] == "assumed"


def check_a_placed_ear_is_joined_after_its_transform_is_applied():
    head = tub_head()
    ear = reconstruct()
    hera.place(head=head.name)
    hera.attach(head=head.name, place=False)
    expected = surface(active())

    ear.hide_set(False)
    select_only(ear)
    bpy.ops.object.transform_apply()
    assert ear.matrix_world.is_identity
    hera.attach(head=head.name, place=False)
    assert median_distance(expected[-EAR_VERTICES:], active()) < 0.01
