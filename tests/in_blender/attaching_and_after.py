"""A head that has been given ears: its skin, its sliders, its files, and giving it ears again."""

import csv
import json
import struct

import bmesh
import bpy
import numpy as np
from attaching import faults
from helpers import (
    SCRATCH,
    activate,
    active,
    exported,
    hera,
    keys,
    last_message,
    measures,
    pixels,
    refusal,
    sample_ear,
    surface,
)

RADIUS = 0.075
TAN = (0.45, 0.25, 0.16)
BLUE = (0.05, 0.1, 0.8)


def ball_and_ear(segments=40):
    """The ear is a right one, and lies on the ball. The ball's UV seam runs through it."""
    ear = sample_ear()
    bpy.ops.mesh.primitive_uv_sphere_add(radius=RADIUS, segments=segments, ring_count=2 * segments // 3)
    ball = active()
    ball.data.shade_smooth()
    ear.location = (-RADIUS, 0, 0)
    return ball, ear


def join(ear, head, **options):
    ear.hide_set(False)
    activate(ear)
    assert hera.attach(head=head.name, place=False, **options) == {"FINISHED"}
    return active()


def values(items, name, width=1, dtype=np.float32):
    read = np.empty((len(items), width), dtype)
    items.foreach_get(name, read.ravel())
    return read


def corner_points(obj):
    return surface(obj)[values(obj.data.loops, "vertex_index", dtype=np.int32)[:, 0]]


def is_in_slot(obj, slot):
    """Mark the corners of a material's faces."""
    polygons = obj.data.polygons
    slots = values(polygons, "material_index", dtype=np.int32)[:, 0]
    return (slots == slot).repeat(values(polygons, "loop_total", dtype=np.int32)[:, 0])


def add_skin(obj):
    """Return the new material's tree and its shader."""
    material = bpy.data.materials.new("Skin")
    material.use_nodes = True
    obj.data.materials.append(material)
    return material.node_tree, material.node_tree.nodes["Principled BSDF"]


def image_node(tree, columns):
    """A picture of some linear colours side by side."""
    image = bpy.data.images.new("Skin", len(columns), 1, float_buffer=True)
    image.pixels = np.c_[columns, np.ones(len(columns))].ravel().tolist()
    image.pack()
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    node.interpolation = "Closest"
    return node


def ear_map(head, socket="Base Color"):
    """Read the joined ear's map of one of its shader's inputs, at each of the pinna's corners."""
    node = head.data.materials[-1].node_tree.nodes["Principled BSDF"].inputs[socket].links[0].from_node
    if node.type == "NORMAL_MAP":
        node = node.inputs["Color"].links[0].from_node
    picture = pixels(node.image)
    uvs = values(head.data.uv_layers[0].uv, "vector", 2)[is_in_slot(head, len(head.data.materials) - 1)]
    x, y = (uvs * len(picture)).astype(int).T
    return picture[y, x] ** (2.2 if socket == "Base Color" else 1)


def is_at_root(head):
    """Mark those of the pinna's corners that touch the head's own material."""
    vertices = values(head.data.loops, "vertex_index", dtype=np.int32)[:, 0]
    is_pinna = is_in_slot(head, len(head.data.materials) - 1)
    return np.isin(vertices[is_pinna], vertices[~is_pinna])


def data_counts():
    return {name: len(getattr(bpy.data, name)) for name in ("objects", "scenes", "node_groups", "shape_keys")}


def check_the_heads_own_skin_runs_up_to_the_ear_in_quads():
    ball, ear = ball_and_ear()
    add_skin(ball)
    heights = ball.data.attributes.new("Height", "FLOAT", "POINT")
    heights.data.foreach_set("value", surface(ball)[:, 2])
    head = join(ear, ball)

    assert not faults(head).any()
    is_skin = is_in_slot(head, 0)
    points = corner_points(head)[is_skin]
    assert is_skin.sum() > len(ball.data.loops) + 4000, "the collar has the head's material"
    assert np.mean(np.abs(np.linalg.norm(points, axis=1) - RADIUS) < 0.0003) > 0.8, "and lies on the head"
    assert sum(len(face.vertices) != 4 for face in head.data.polygons) == 2 * 40, "only the poles have triangles"
    carried = values(head.data.attributes["Height"].data, "value")[values(head.data.loops, "vertex_index", 1, np.int32)]
    assert np.abs(carried.ravel()[is_skin] - points[:, 2]).max() < 0.001

    # A ball's u is its longitude. A face across the seam keeps to one side of it.
    uvs = values(head.data.uv_layers[0].uv, "vector", 2)
    is_by_the_ear = np.abs(points[:, 2]) < 0.05
    longitudes = np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi) + 0.5
    misses = np.abs((uvs[is_skin, 0] - longitudes + 0.5) % 1 - 0.5)[is_by_the_ear]
    assert np.quantile(misses, 0.97) < 0.001
    assert max(np.ptp(uvs[face.loop_indices, 0]) for face in head.data.polygons if face.material_index == 0) < 0.1


def in_udim_tile(ball, tree):
    from PIL import Image

    for number, colour in ((1001, BLUE), (1002, TAN)):
        Image.new("RGB", (4, 4), tuple(round(255 * level ** (1 / 2.2)) for level in colour)).save(
            SCRATCH / f"skin.{number}.png"
        )
    node = tree.nodes.new("ShaderNodeTexImage")
    bpy.ops.image.open(filepath=str(SCRATCH / "skin.1001.png"), use_udim_detecting=True, relative_path=False)
    (node.image,) = [image for image in bpy.data.images if image.source == "TILED"]
    node.image.colorspace_settings.name = "sRGB"
    uvs = ball.data.uv_layers[0].uv
    uvs.foreach_set("vector", (0.8 * values(uvs, "vector", 2) + np.float32([1.1, 0.1])).ravel())
    return node.outputs["Color"]


def on_a_second_uv_map(ball, tree):
    uvs = values(ball.data.uv_layers[0].uv, "vector", 2) * np.float32([0.4, 1])
    ball.data.uv_layers[0].uv.foreach_set("vector", uvs.ravel())
    ball.data.uv_layers.new(name="Second").uv.foreach_set("vector", (uvs + np.float32([0.55, 0])).ravel())
    second = tree.nodes.new("ShaderNodeUVMap")
    second.uv_map = "Second"
    node = image_node(tree, [BLUE, TAN])
    tree.links.new(second.outputs[0], node.inputs["Vector"])
    return node.outputs["Color"]


def times_an_ao_map(ball, tree):
    product = tree.nodes.new("ShaderNodeMixRGB")
    product.blend_type = "MULTIPLY"
    product.inputs[0].default_value = 1
    for socket, colour in zip(product.inputs[1:], ([0.8] * 3, np.divide(TAN, 0.8)), strict=True):
        tree.links.new(image_node(tree, [colour]).outputs["Color"], socket)
    return product.outputs[0]


def check_the_ear_takes_the_tone_of_any_material():
    for colour_of in (in_udim_tile, on_a_second_uv_map, times_an_ao_map):
        ball, ear = ball_and_ear(segments=16)
        tree, shader = add_skin(ball)
        tree.links.new(colour_of(ball, tree), shader.inputs["Base Color"])
        shader.inputs["Metallic"].default_value = colour_of is times_an_ao_map
        head = join(ear, ball)
        colours = ear_map(head)
        assert np.abs(np.median(colours, 0) / TAN - 1).max() < 0.12, (colour_of, np.median(colours, 0))
        assert np.abs(colours[is_at_root(head)] / TAN - 1).max() < 0.06, colour_of


def check_every_map_meets_the_heads_at_the_root_and_the_scene_is_untouched():
    ball, ear = ball_and_ear()
    tree, shader = add_skin(ball)
    position = tree.nodes.new("ShaderNodeTexCoord").outputs["Generated"]
    tree.links.new(position, shader.inputs["Base Color"])
    tree.links.new(image_node(tree, [[0.8] * 3]).outputs["Color"], shader.inputs["Roughness"])
    leaning = tree.nodes.new("ShaderNodeNormalMap")
    leaning.inputs["Color"].default_value = (0.5, 0.75, 0.933, 1)  # 30 degrees towards the north pole
    tree.links.new(leaning.outputs[0], shader.inputs["Normal"])
    scene = bpy.context.scene
    before = (scene.render.engine, scene.cycles.samples, len(tree.nodes), len(tree.links), len(bpy.data.scenes))
    material_count = len(bpy.data.materials)
    head = join(ear, ball)
    assert before == (scene.render.engine, scene.cycles.samples, len(tree.nodes), len(tree.links), len(bpy.data.scenes))
    assert len(bpy.data.materials) == material_count + 1

    at_root = is_at_root(head)
    is_pinna = is_in_slot(head, 1)
    generated = corner_points(head)[is_pinna][at_root] / (2 * RADIUS) + 0.5
    assert np.abs(ear_map(head)[at_root] - generated.clip(0, 1)).max() < 0.03
    assert np.abs(ear_map(head, "Roughness")[at_root] - 0.8).max() < 0.02
    assert head.data.materials[1].node_tree.nodes["Ear Thickness"].outputs[0].is_linked

    # On both sides of the root, the maps turn the normal the same way.
    head.data.calc_tangents()
    axes = np.stack([values(head.data.loops, name, 3) for name in ("tangent", "bitangent", "normal")], 1)
    vertices = values(head.data.loops, "vertex_index", dtype=np.int32)[:, 0]
    of_head = np.zeros((len(head.data.vertices), 3))
    of_head[vertices[~is_pinna]] = [0, 0.5, 0.866] @ axes[~is_pinna]
    of_ear = np.einsum("nk,nkc->nc", 2 * ear_map(head, "Normal") - 1, axes[is_pinna])[at_root]
    assert np.median(np.linalg.norm(of_ear - of_head[vertices[is_pinna][at_root]], axis=1)) < 0.15


def moved_by(head, **sliders):
    """The points that move when some sliders are set."""
    before = surface(head)
    for name, value in sliders.items():
        setattr(head.hera, name, value)
    return before[np.linalg.norm(surface(head) - before, axis=1) > 1e-6]


def csv_rows():
    hera.export(filepath=str(SCRATCH / "both.csv"))
    return {row["side"]: row for row in csv.DictReader((SCRATCH / "both.csv").read_text("utf-8-sig").splitlines())}


def gltf_document():
    hera.export(filepath=str(SCRATCH / "head.glb"))
    content = (SCRATCH / "head.glb").read_bytes()
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


def check_sliders_measures_and_files_work_for_each_side_or_both():
    ball, ear = ball_and_ear()
    activate(ear)
    hera.set_size(millimetres=64)
    ear.hera.helix_roll = 1
    alone = measures()
    ball.shape_key_add(name="Basis")
    ball.shape_key_add(name="Width")
    head = join(ear, ball, mirror=True)
    bpy.data.batch_remove([ear, ball])
    assert head.hera.helix_roll == 1
    for row in csv_rows().values():
        assert row["scale"] == "measured"
        changes = [float(row[f"d{number}_mm"]) - float(alone[f"d{number}_mm"]) for number in range(1, 9)]
        assert np.abs(changes).max() < 2.5, "it only bends to the ball"

    assert set(np.sign(moved_by(head, lobe_size=2)[:, 0])) == {-1, 1}
    assert set(np.sign(moved_by(head, side="LEFT", lobe_size=-2, width=1)[:, 0])) == {1}
    assert set(np.sign(moved_by(head, side="RIGHT", shape_01=2.5)[:, 0])) == {-1}
    assert (head.hera.lobe_size, head.hera.width) == (2, 0)
    assert not faults(head).any()
    assert exported()[:, 1].max() < 0, "the right ear alone"
    assert gltf_document()["meshes"][0]["name"].endswith("right")

    head.hera.side = "BOTH"
    rows = csv_rows()
    assert float(rows["right"]["d5_mm"]) != float(rows["left"]["d5_mm"])
    assert np.ptp(exported()[:, 1]) > 144
    document = gltf_document()
    (mesh,) = document["meshes"]
    assert {"Lobe Size (Ear) L", "Shape 02 (Ear)", "Width"} <= set(mesh["extras"]["targetNames"])
    assert not any(mesh["weights"][1:])
    for material in document["materials"]:
        assert {"baseColorTexture", "metallicRoughnessTexture"} <= set(material["pbrMetallicRoughness"])
        assert "normalTexture" in material
        assert "thicknessTexture" in material["extensions"]["KHR_materials_volume"]
    assert active() == head

    head.scale = (1.2,) * 3
    assert csv_rows()["left"]["scale"] == "assumed"


def check_attaching_again_replaces_the_ear_and_keeps_the_users_work():
    ball, ear = ball_and_ear()
    add_skin(ball)
    head = join(ear, ball, mirror=True)
    first = (len(head.data.vertices), keys(head).keys(), len(head.data.materials), data_counts())

    head.vertex_groups.new(name="Skull").add(range(len(head.data.vertices)), 0.5, "REPLACE")
    head.modifiers.new("Mine", "SMOOTH").show_viewport = False
    raised = head.shape_key_add(name="Raised", from_mix=False)
    raised.value = 0
    raised.points.foreach_set("co", (values(raised.points, "co", 3) + np.float32([0, 0, 0.01])).ravel())
    top = int(surface(head)[:, 2].argmax())
    for key in keys(head):
        key.points[top].co.z += 0.02
    shown = surface(head)

    ear.location = (-0.6 * RADIUS, 0.8 * RADIUS, 0)
    ear.rotation_euler.z = -np.arctan2(0.8, 0.6)
    assert join(ear, head) == head
    on_right = surface(head)[(surface(head)[:, 0] < -0.055) & (surface(head)[:, 1] < 0.02)]
    assert len(on_right) < 100, "the ball's own faces are back"
    assert np.abs(np.linalg.norm(on_right, axis=1) - RADIUS).max() < 1e-5
    assert not faults(head).any()

    ear.location = (-RADIUS, 0, 0)
    ear.rotation_euler.z = 0
    assert join(ear, ball, mirror=True) == head
    assert first[0] == len(head.data.vertices)
    assert ([*first[1], "Raised"], *first[2:]) == (keys(head).keys(), len(head.data.materials), data_counts())
    assert np.abs(np.sort(surface(head), 0) - np.sort(shown, 0)).max() < 1e-5
    assert all(abs(vertex.groups[0].weight - 0.5) < 1e-4 for vertex in head.data.vertices)
    shown = surface(head)
    keys(head)["Raised"].value = 1
    assert np.abs(surface(head) - shown - [0, 0, 0.01]).max() < 1e-5

    ear.location.x = -1
    shown = surface(head)
    assert "too little" in refusal(lambda: join(ear, head))
    assert np.array_equal(surface(head), shown)


def check_work_on_the_original_is_not_lost_either():
    ball, ear = ball_and_ear(segments=16)
    earlier = join(ear, ball)
    ball.shape_key_add(name="Basis")
    ball.shape_key_add(name="Smile")
    head = join(ear, ball)
    assert "Smile" in keys(head)
    assert head.name == "Sphere with Ear"
    assert earlier.name in last_message()
    assert not earlier.visible_get()


def check_a_click_lays_the_ear_on_a_creature_at_its_scale():
    ball, ear = ball_and_ear()
    ball.scale = (10, 10, 10)
    bpy.context.view_layer.update()
    outwards = np.array([0.8, 0, 0.6])
    activate(ear)
    assert hera.place_at(head=ball.name, point=outwards * 10 * RADIUS) == {"FINISHED"}
    assert np.linalg.norm(np.array(ear.location) - outwards * 10 * RADIUS) < 0.06
    row = measures()
    assert row["side"] == "left"
    assert 550 < float(row["d5_mm"]) < 700

    placed = surface(ear)
    heights = np.linalg.norm(placed, axis=1) - 10 * RADIUS
    rim = [vertex.index for vertex in ear.data.vertices if ear.vertex_groups["Rim"].index in groups_of(vertex)]
    assert np.abs(heights[rim]).mean() < 0.025
    assert placed[heights.argmax(), 1] > ear.location.y, "it stands out at the back, so it faces -Y"
    assert not faults(join(ear, ball, mirror=True)).any()


def groups_of(vertex):
    return [membership.group for membership in vertex.groups]


def check_flipped_faces_and_a_loose_shell_do_not_hinder():
    ball, ear = ball_and_ear()
    editor = bmesh.new()
    editor.from_mesh(ball.data)
    is_flipped = np.random.default_rng(0).random(len(editor.faces)) < 0.5
    bmesh.ops.reverse_faces(editor, faces=[face for face, flip in zip(editor.faces, is_flipped, strict=True) if flip])
    hair = bmesh.ops.create_uvsphere(editor, u_segments=30, v_segments=20, radius=RADIUS + 0.012)["verts"]
    hair_count = len(hair)
    editor.to_mesh(ball.data)
    head = join(ear, ball)
    assert faults(head)[0] == 0
    assert np.sum(np.abs(np.linalg.norm(surface(head), axis=1) - RADIUS - 0.012) < 1e-7) >= hair_count
    assert abs(float(measures()["d5_mm"]) - 62) < 6
    assert np.abs(np.median(ear_map(head), 0) - 0.8).max() < 0.03, "a head with no material is grey"
