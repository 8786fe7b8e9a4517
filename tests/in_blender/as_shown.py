"""Measures, exports, prints and bakes are of the ear that the viewport shows, whatever has been done to it."""

import shutil
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import bpy
import numpy as np
from attaching import faults
from helpers import (
    FILES,
    PACKAGE,
    SCRATCH,
    active,
    exported,
    height,
    hera,
    keys,
    landmarks,
    last_message,
    measures,
    pixels,
    reconstruct,
    refusal,
    sample_ear,
    select_only,
    state,
    surface,
    texture,
    through_camera,
)
from mathutils import Euler
from mathutils.kdtree import KDTree

TOLERANCE_MM = 0.02
NUMBER = "number before sorting"  # an attribute of the checks' own
RANDOM_SEQUENCES = 24
EDITS_IN_A_SEQUENCE = 6


def apply_all(ear):
    select_only(ear)
    bpy.ops.object.transform_apply()


def move_origin(ear):
    select_only(ear)
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")


def in_edit_mode(ear, operator, **options):
    select_only(ear)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    operator(**options)
    bpy.ops.object.mode_set(mode="OBJECT")


def sort_elements(ear):
    if NUMBER not in ear.data.attributes:
        ear.data.attributes.new(NUMBER, "INT", "POINT").data.foreach_set("value", range(len(ear.data.vertices)))
    in_edit_mode(ear, bpy.ops.mesh.sort_elements, type="RANDOMIZE", elements={"VERT", "EDGE", "FACE"})


def parent_to_an_empty(ear, scale):
    parent = bpy.data.objects.new("Parent", None)
    bpy.context.scene.collection.objects.link(parent)
    parent.scale = scale
    ear.parent = parent


def add_own_key(ear, name="Pointed", lift=0.004, value=0.5):
    """Add a key that lifts the top of the ear."""
    key = ear.shape_key_add(name=name, from_mix=False)
    points = np.array([point.co for point in key.points])
    points[:, 2] += lift * np.clip(points[:, 2] / points[:, 2].max(), 0, 1) ** 4
    key.points.foreach_set("co", points.astype(np.float32).ravel())
    key.value = value


def shown_mm(ear):
    """The (V, 3) vertices that the viewport shows, in mm, in the order in which they were made."""
    points = surface(ear) * 1000 * bpy.context.scene.unit_settings.scale_length
    if NUMBER in ear.data.attributes:
        return points[np.argsort([each.value for each in ear.data.attributes[NUMBER].data])]
    return points


def exported_vertices():
    hera.export(filepath=str(SCRATCH / "ear.ply"))
    header, content = (SCRATCH / "ear.ply").read_bytes().split(b"end_header\n", 1)
    count = int(header.split(b"element vertex ")[1].split()[0])
    return np.frombuffer(content, [("position", "<f4", 3), ("colour", "u1", 3)], count)["position"].astype(float)


def assert_alike(first, second):
    assert np.abs(first - second).max() < TOLERANCE_MM, np.abs(first - second).max()


def assert_exported_as_shown(ear):
    """A turn and a shift, but no reflection and no scaling, must lay the file's ear on the viewport's."""
    in_file, shown = (points - points.mean(0) for points in (exported_vertices(), shown_mm(ear)))
    left, _, right = np.linalg.svd(in_file.T @ shown)
    assert np.linalg.det(left @ right) > 0, "the file has the other ear"
    assert np.abs(in_file @ left @ right - shown).max() < 3e-4 * np.ptp(shown, axis=0).max()


def assert_on_the_surface(points, vertices, tolerance):
    tree = KDTree(len(vertices))
    for number, vertex in enumerate(vertices.tolist()):
        tree.insert(vertex, number)
    tree.balance()
    assert max(tree.find(point)[2] for point in points.tolist()) < tolerance


def baked(ear):
    bpy.context.scene.hera.texture_size = "512"
    hera.bake()
    return pixels(texture(ear))


def rendered_uvs(ear):
    (layer,) = [layer for layer in ear.data.uv_layers if layer.active_render]
    return np.array([each.vector for each in layer.uv])


def check_applying_transforms_or_moving_the_origin_changes_nothing():
    ear = sample_ear()
    hera.set_size(millimetres=62)
    before = {kind: exported(kind) for kind in ("STL", "SOLID")}
    row = measures()
    skin = baked(ear)
    in_photo = through_camera(ear)

    def turn_and_apply(ear):
        ear.rotation_euler.z = np.pi / 2
        apply_all(ear)

    for edit in (apply_all, move_origin, turn_and_apply, sort_elements):
        edit(ear)
        for kind, corners in before.items():
            assert_alike(exported(kind), corners)
        assert measures()["scale"] == "measured"
        for name in ("d6_mm", "theta2_degrees"):
            assert abs(float(measures()[name]) - float(row[name])) < TOLERANCE_MM
        assert np.abs(baked(ear) - skin).mean() < 1e-3
        assert np.abs(through_camera(ear) - in_photo).max() < 0.05

    wanted = in_photo[16] + [4, 12]
    hera.pin(landmark=16, pixel=wanted)
    assert np.abs(through_camera(ear)[16] - wanted).max() < 0.5
    fine = surface(ear)
    hera.low_poly()
    assert np.abs(surface(active()).mean(0) - fine.mean(0)).max() < 5e-4


def check_a_measured_ear_that_is_resized_is_assumed():
    def scale_and_apply(ear):
        ear.scale *= 1.3
        apply_all(ear)

    def squash_and_keep_the_volume(ear):
        ear.scale = (1, 1.25, 0.8)

    for edit in (scale_and_apply, squash_and_keep_the_volume, add_own_key):
        ear = sample_ear()
        hera.set_size(millimetres=62)
        edit(ear)
        assert measures()["scale"] == "assumed"
        assert_exported_as_shown(ear)
        hera.set_size(millimetres=64)
        assert (measures()["d5_mm"], measures()["scale"]) == ("64.0", "measured")
        assert_exported_as_shown(ear)
    hera.low_poly()
    assert measures()["scale"] == "measured"


def check_a_negative_scale_gives_the_other_ear():
    ear = sample_ear()
    right = exported("SOLID")
    in_photo = through_camera(ear)
    ear.scale.x = -1
    for _ in ("as it is", "applied"):
        assert measures()["side"] == "left"
        left = exported("SOLID").reshape(-1, 3, 3)
        assert_alike(left[:, ::-1].reshape(-1, 3) * [-1, 1, 1], right)
        hera.show_photo()
        assert np.abs(through_camera(ear) - in_photo).max() < 0.05
        apply_all(ear)
    hera.mirror()
    assert active().name.startswith("Ear.R")
    assert_alike(exported("SOLID"), right)


def check_an_uneven_scale_is_exported_as_shown():
    ear = sample_ear()
    skin = baked(ear)
    ear.scale = (1, 1.2, 0.75)
    assert_alike(np.ptp(exported(), axis=0), np.ptp(shown_mm(ear), axis=0)[[1, 0, 2]])
    assert abs(float(measures()["d5_mm"]) - 1000 * height(ear)) < 2
    assert np.abs(baked(ear) - skin).mean() < 1e-3
    hera.show_photo()
    assert "unevenly" in last_message()


def check_a_typed_height_holds_under_a_parent_and_in_other_units():
    ear = sample_ear()
    parent_to_an_empty(ear, (0.01, 0.01, 0.01))
    hera.set_size(millimetres=65)
    assert (measures()["d5_mm"], measures()["scale"]) == ("65.0", "measured")
    assert abs(height(ear) - 0.065) < 7e-4

    bpy.context.scene.unit_settings.scale_length = 0.001
    assert measures()["scale"] == "assumed"
    hera.set_size(millimetres=62)
    assert (measures()["d5_mm"], measures()["scale"]) == ("62.0", "measured")
    assert abs(height(ear) - 62) < 0.7


def joined_to_a_ball(ear, ball):
    """Join the ear as a stretched left one, with its transform applied."""
    ear.location.x *= -1
    ear.rotation_euler.x = 0.4
    ear.scale = (-1, 1.1, 0.9)
    apply_all(ear)
    before = surface(ear)
    hera.attach(head=ball.name, place=False)
    assert not faults(active()).any()
    # Joining moves the ear only sideways, to settle it on the skin.
    joined = surface(active())
    assert_on_the_surface(before[::20] * [0, 1, 1], joined * [0, 1, 1], tolerance=1e-6)
    return joined


def check_an_ear_is_joined_where_it_is_shown():
    ear = sample_ear()
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.075)
    plain = joined_to_a_ball(ear, active())

    # The same ball, but from half its size by a key that a vertex group holds back.
    ear = sample_ear()
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.075 / 2)
    ball = active()
    ball.vertex_groups.new(name="Half").add(range(len(ball.data.vertices)), 0.5, "REPLACE")
    ball.shape_key_add(name="Basis")
    swollen = ball.shape_key_add(name="Swollen")
    for point in swollen.points:
        point.co *= 3
    swollen.value = 1
    swollen.vertex_group = "Half"
    assert_on_the_surface(joined_to_a_ball(ear, ball)[::20], plain, tolerance=1e-3)


def check_applying_the_shape_keys_changes_nothing():
    for derive in (hera.refit, hera.low_poly):
        sample_ear()
        derive()
        ear = active()
        keys(ear)["Shape 03"].value = 2
        hera.set_size(millimetres=66)
        before = exported()
        skin = baked(ear)
        bpy.ops.object.shape_key_remove(all=True, apply_mix=True)
        ear.rotation_euler = (1, 2, 3)
        apply_all(ear)
        assert_alike(exported(), before)
        assert measures()["scale"] == "measured"
        assert np.abs(baked(ear) - skin).mean() < 1e-3


def check_sculpting_is_not_taken_for_a_transform():
    ear = sample_ear()
    before = shown_mm(ear)
    in_file = exported_vertices()
    # Every vertex moves, by up to 1 mm.
    ripples = 0.001 * np.sin(before[:, [1, 2, 1]] / 5)
    for key in keys(ear):
        points = np.array([point.co for point in key.points]) + ripples
        key.points.foreach_set("co", points.astype(np.float32).ravel())
    ear.data.update()
    assert_alike(exported_vertices() - in_file, (shown_mm(ear) - before)[:, [1, 0, 2]] * [-1, 1, 1])


def panel_text(name):
    """Draw a panel on a stand-in for the sidebar, and return its labels."""
    layout = MagicMock()
    context = SimpleNamespace(
        mode="OBJECT", scene=bpy.context.scene, region=SimpleNamespace(width=9999), preferences=MagicMock()
    )
    context.preferences.system.ui_scale = 1
    active_ear = sys.modules[f"{PACKAGE}.scene.ear_state"].active_ear(bpy.context)
    getattr(bpy.types, name).draw_ear(SimpleNamespace(layout=layout), context, *active_ear)
    return " ".join(options.get("text", "") for _, _, options in layout.mock_calls)


def check_the_panels_and_the_dots_follow():
    ear = sample_ear()
    hera.set_size(millimetres=62)
    assert "assumed" not in panel_text("HERA_PT_print")
    ear.scale = (-1.5, 1.5, 1.5)
    apply_all(ear)
    sort_elements(ear)
    assert "Left ear" in panel_text("HERA_PT_ear")
    assert "~93.0" in panel_text("HERA_PT_measure")
    assert "assumed" in panel_text("HERA_PT_print")

    hera.refit()
    ear_state = sys.modules[f"{PACKAGE}.scene.ear_state"].state_of(ear)
    dots = sys.modules[f"{PACKAGE}.scene.pins"].landmarks_over_photo(ear, ear_state, 0)
    assert np.abs(dots - landmarks(ear)).max() < 1e-6


def check_transforming_the_landmarks_with_the_ear_pins_nothing():
    ear = sample_ear()
    before = exported()
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0.1, 0.2, 0.3))
    bpy.ops.transform.rotate(value=1)
    bpy.ops.object.transform_apply()
    assert_on_the_surface(landmarks(ear), surface(ear), tolerance=1e-6)
    hera.refit()
    assert not state(ear)["views"][0]["pins"]
    assert_alike(exported(), before)


def check_baking_again_brings_the_ears_uv_map_back():
    ear = sample_ear()
    uvs = rendered_uvs(ear)
    skin = baked(ear)

    in_edit_mode(ear, bpy.ops.uv.smart_project)
    users_own = rendered_uvs(ear)
    assert "UV map" in refusal(hera.export, filepath=str(SCRATCH / "ear.glb"))
    assert (baked(ear) == skin).all()
    assert "UV map" in last_message()
    assert (rendered_uvs(ear) == uvs).all()
    assert (np.array([each.vector for each in ear.data.uv_layers[0].uv]) == users_own).all()
    assert hera.export(filepath=str(SCRATCH / "ear.glb")) == {"FINISHED"}

    while ear.data.uv_layers:
        ear.data.uv_layers.remove(ear.data.uv_layers[0])
    assert (baked(ear) == skin).all()
    assert (rendered_uvs(ear) == uvs).all()


def check_a_key_that_is_limited_to_a_vertex_group():
    ear = sample_ear()
    keys(ear)["Shape 01"].value = 3
    keys(ear)["Shape 01"].vertex_group = "Lobe"
    assert_exported_as_shown(ear)
    hera.refit()
    assert_on_the_surface(landmarks(ear), surface(ear), tolerance=1e-6)


def check_a_key_of_ones_own_is_a_morph_target():
    for name, import_file in (("ear.glb", bpy.ops.import_scene.gltf), ("ear.fbx", bpy.ops.import_scene.fbx)):
        ear = sample_ear()
        add_own_key(ear, value=0.25)
        hera.export(filepath=str(SCRATCH / name))
        import_file(filepath=str(SCRATCH / name))
        (copy,) = set(bpy.context.selected_objects) - {ear}
        assert_alike(shown_mm(copy), shown_mm(ear))
        keys(copy)["Pointed"].value = 0.75
        keys(ear)["Pointed"].value = 1
        assert_alike(shown_mm(copy), shown_mm(ear))
    select_only(ear)
    hera.low_poly()
    assert keys(active())["Pointed"].value == 1


def check_another_picture_in_the_photos_place_is_refused():
    path = SCRATCH / "replaced.jpg"
    shutil.copy(FILES["sample"], path)
    ear = reconstruct(path)
    picture = bpy.data.images.load(FILES["sample"])
    rows = np.dstack([pixels(picture), np.ones(pixels(picture).shape[:2], np.float32)])

    picture.pixels.foreach_set(rows.ravel())
    picture.save(filepath=str(path), quality=70)
    assert hera.bake() == {"FINISHED"}, "the same picture, compressed again"

    skin = texture(ear)
    picture.pixels.foreach_set(rows[:, ::-1].ravel())
    picture.save(filepath=str(path))
    assert "picture has changed" in refusal(hera.bake)
    assert texture(ear) == skin


def check_a_correction_outlasts_low_poly_and_mirror():
    for derive in (hera.low_poly, hera.mirror):
        ear = sample_ear()
        fitted = landmarks(ear)[16, 2]
        hera.pin(landmark=16, pixel=through_camera(ear)[16] + [4, 16])
        derive()
        assert landmarks(active())[16, 2] < fitted - 0.002
        corrected = surface(active())
        for operator in (hera.refit, hera.reset_shape):
            operator()
            assert np.abs(surface(active()) - corrected).max() < 1e-6


def check_an_export_names_the_modifiers_that_it_leaves_out():
    ear = sample_ear()
    exported()
    assert "modifier" not in last_message()
    ear.modifiers.new("Thicken", "SOLIDIFY")
    exported()
    assert "modifiers: Thicken" in last_message()


def check_an_unusable_ear_is_refused_with_the_cause():
    def flatten(ear):
        ear.scale.x = 0

    def show_one_key(ear):
        ear.show_only_shape_key = True

    def make_keys_absolute(ear):
        ear.data.shape_keys.use_relative = False

    def scramble(ear):
        points = np.random.default_rng(0).normal(0, 0.02, 3 * len(ear.data.vertices))
        keys(ear)[0].points.foreach_set("co", points.astype(np.float32))

    causes = {flatten: "flat", show_one_key: "one shape key", make_keys_absolute: "relative", scramble: "axes"}
    for edit, cause in causes.items():
        edit(sample_ear())
        assert cause in refusal(exported)


def random_edits(rng):
    """Edits that take an ear, in two lists: those that keep its shape and size in the world, and the others."""

    def move_and_turn(ear):
        ear.location = rng.normal(0, 0.2, 3)
        ear.rotation_euler = Euler(rng.uniform(-np.pi, np.pi, 3))

    def mirror(ear):
        ear.scale[rng.integers(3)] *= -1

    def apply_some(ear):
        select_only(ear)
        bpy.ops.object.transform_apply(location=bool(rng.integers(2)), rotation=True, scale=True)

    def flip_normals(ear):
        in_edit_mode(ear, bpy.ops.mesh.flip_normals)

    def scale_unevenly(ear):
        ear.scale = np.array(ear.scale) * rng.uniform(0.7, 1.4, 3)

    def parent(ear):
        parent_to_an_empty(ear, rng.uniform(0.7, 1.4, 3) * rng.choice([-1, 1], 3))

    def change_units(ear):
        bpy.context.scene.unit_settings.scale_length = rng.choice([0.1, 0.5, 2])

    def slide(ear):
        key = keys(ear)[int(rng.integers(1, 41))]
        key.value = rng.uniform(-2, 2)
        key.vertex_group = str(rng.choice(["", "Helix"]))

    def scale_in_edit_mode(ear):
        in_edit_mode(ear, bpy.ops.transform.resize, value=rng.uniform(0.8, 1.25, 3))

    def type_the_height(ear):
        hera.set_size(millimetres=70)
        assert (measures()["d5_mm"], measures()["scale"]) == ("70.0", "measured")

    def add_the_other_ear(ear):
        side = measures()["side"]
        hera.mirror()
        assert measures()["side"] != side

    rigid = [move_and_turn, mirror, apply_some, move_origin, sort_elements, flip_normals, add_the_other_ear]
    return rigid, [scale_unevenly, parent, change_units, slide, scale_in_edit_mode, type_the_height]


def check_random_sequences_of_edits():
    rng = np.random.default_rng(13)
    rigid, others = random_edits(rng)
    for sequence in range(RANDOM_SEQUENCES):
        sample_ear()
        hera.set_size(millimetres=62)
        before = exported_vertices()
        is_rigid = sequence % 3 == 0
        edits = rng.choice(rigid if is_rigid else rigid + others, EDITS_IN_A_SEQUENCE)
        print(*(edit.__name__ for edit in edits))
        for edit in edits:
            edit(active())
            assert_exported_as_shown(active())
        if is_rigid:
            side = [1, -1 if measures()["side"] == "left" else 1, 1]
            assert_alike(exported_vertices() * side, before)
            assert measures()["scale"] == "measured"
        hera.refit()
        assert_on_the_surface(landmarks(active()), surface(active()), tolerance=1e-4 * height(active()))
