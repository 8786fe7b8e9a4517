import importlib.util
import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import trimesh
from conftest import hera, need
from hera_engine.geometry.mesh import triangulate
from hera_engine.heads.face_finding.classifier import squared_mahalanobis
from hera_engine.heads.face_finding.context import FEATURES, contexts
from hera_engine.heads.face_finding.finder import FaceFinder
from hera_engine.heads.face_finding.pieces import main_pieces
from hera_engine.heads.face_finding.surface import Surface
from hera_engine.heads.face_finding.symmetry import symmetric_parts
from hera_engine.inputs.mesh_files import read_mesh
from hera_engine.learning.modelling.face_boosting import telling_gaussians
from hera_engine.learning.modelling.face_examples import in_face_frame, makehuman_body, nose_tip
from hera_engine.learning.modelling.face_finder import train_face_finder
from hera_engine.learning.modelling.face_props import joined
from hera_engine.learning.modelling.ict import IctHead
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree
from scipy.stats import multivariate_normal

from benchmarks.faces import CHANGES, HEADS, axis_errors, in_its_own_frame, is_found, posed


@pytest.fixture(scope="module")
def finder():
    return FaceFinder.load()


@pytest.fixture(scope="module")
def ict(data):
    """ICT's mean head, in the frame of its face."""
    head = IctHead.load(data)
    return in_face_frame(head.vertices, nose_tip(head, head.vertices)), triangulate(head.quads)


@given(st.integers(0, 2**31), st.integers(0, len(FEATURES) - 1))
def test_the_summed_area_table_agrees_with_counting_voxels(seed, feature):
    x, y, half = FEATURES[feature]
    z = 9
    depths = np.random.default_rng(seed).integers(0, 20, (26, 30)).astype(np.float32)
    depths[x - 1 : x + 1, y - 1 : y + 1] = z  # The cube's centre then lies on a corner of the grid.
    solid = np.arange(20) < depths[..., None]
    cube = solid[x - half : x + half, y - half : y + half, z - half : z + half]
    counted = cube.reshape(2, half, 2, half, 2, half).mean((1, 3, 5))
    assert contexts(depths[None], FEATURES[[feature]])[0, 0] == pytest.approx(counted.ravel(), abs=1e-3)


@given(st.integers(0, 2**31))
def test_a_telling_gaussian_ranks_contexts_as_the_likelihood_ratio_does(seed):
    rng = np.random.default_rng(seed)
    mixing = 20 * np.eye(8) + rng.normal(0, 3, (8, 8))
    faces = rng.normal(size=(500, 8)) @ mixing
    others = rng.normal(rng.normal(size=8), rng.uniform(2, 4, 8), (500, 8)) @ mixing
    face_density, other_density = (
        multivariate_normal(each.mean(0), np.cov(each.T, ddof=0)) for each in (faces, others)
    )
    (distances,) = squared_mahalanobis(others[None], *telling_gaussians(faces[None], others[None]))
    assert np.ptp(distances + 2 * (face_density.logpdf(others) - other_density.logpdf(others))) < 0.1


@given(st.integers(0, 2**31), st.floats(0.01, 1.5))
def test_the_points_near_a_place_are_those_within_the_radius(seed, radius):
    ball = trimesh.creation.icosphere(1)
    surface = Surface.of(ball.vertices, ball.faces, count=500)
    centre = np.random.default_rng(seed).normal(0, 0.3, 3)
    is_within = np.linalg.norm(surface.points - centre, axis=1) < radius
    assert np.array_equal(surface.near(centre, radius, spacing=1e-3), surface.points[is_within])


def test_pieces_are_welded_and_come_largest_first():
    small, large = trimesh.creation.icosphere(2, radius=2), trimesh.creation.icosphere(3)
    soup = np.vstack([small.triangles, large.triangles, trimesh.creation.box().triangles]).reshape(-1, 3)
    pieces = main_pieces(soup, np.arange(len(soup)).reshape(-1, 3))
    assert [len(triangles) for _, triangles in pieces] == [1280, 320]
    assert main_pieces(large.vertices, large.faces) == []


def test_the_vote_finds_an_animals_plane_of_symmetry(data, rng):
    vertices, triangles = read_mesh(data / "meshes" / "not_faces" / "spot_low_resolution.obj")
    vertices, turn = posed(rng, vertices)
    best = max(symmetric_parts(Surface.of(vertices, triangles)), key=lambda part: part.symmetry * part.radius)
    assert abs(best.normal @ turn[:, 0]) > np.cos(np.radians(2))


@pytest.mark.parametrize("name", HEADS)
def test_unseen_heads_are_found_in_any_pose_and_unit(finder, data, rng, name):
    assert np.max([axis_errors(finder, rng, data / "meshes" / "heads" / name) for _ in range(2)]) < 15


@pytest.fixture(scope="module")
def scanned_head(finder, data):
    return in_its_own_frame(finder, data / "meshes" / "heads" / "tub_head.ply")


def test_an_unseen_head_is_mostly_found_when_bearded_hairy_open_and_coarse_at_once(finder, scanned_head, rng):
    changes = CHANGES["bearded, with hair, open, coarse"]
    assert sum(is_found(finder, rng, scanned_head, changes) for _ in range(4)) >= 3


def test_an_unseen_head_is_found_behind_hair_cards_and_glasses(finder, scanned_head, rng):
    assert is_found(finder, rng, scanned_head, CHANGES["hair cards, glasses"])


def test_a_head_is_found_under_noise_as_large_as_its_triangles(finder, scanned_head, rng):
    vertices, triangles = scanned_head
    assert is_found(finder, rng, (vertices + rng.normal(0, 1.5, vertices.shape), triangles), [])


def test_a_head_is_found_on_a_wide_floor(finder, scanned_head, rng):
    floor = trimesh.creation.box(bounds=[[-4000, -200, -4000], [4000, -190, 4000]])
    assert is_found(finder, rng, joined([scanned_head, (floor.vertices, floor.faces)]), [])


def test_a_head_of_1_4_million_triangles_takes_little_longer_than_one_of_22_000(finder, ict, rng):
    def seconds_to_find(head):
        started = time.process_time()
        assert is_found(finder, rng, head, [])
        return time.process_time() - started

    fine = ict
    for _ in range(3):
        fine = trimesh.remesh.subdivide(*fine)
    assert len(fine[1]) > 1_400_000
    assert seconds_to_find(fine) < 4 * seconds_to_find(ict)


def test_a_head_is_found_after_limited_dissolve(finder, ict, rng):
    need(importlib.util.find_spec("bpy"), "needs bpy")
    vertices, triangles = ict
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as blender:
        dissolved = blender.submit(after_limited_dissolve, vertices, triangles).result(timeout=120)
    assert len(dissolved[1]) < len(triangles) / 2
    assert is_found(finder, rng, dissolved, [])


def after_limited_dissolve(vertices, triangles):
    import bpy  # isort: skip
    import bmesh

    mesh = bpy.data.meshes.new("Head")
    mesh.from_pydata(vertices.tolist(), [], triangles.tolist())
    edited = bmesh.new()
    edited.from_mesh(mesh)
    bmesh.ops.dissolve_limit(edited, angle_limit=np.radians(15), verts=edited.verts, edges=edited.edges)
    edited.to_mesh(mesh)
    return np.array([each.co for each in mesh.vertices]), np.array([each.vertices for each in mesh.loop_triangles])


def test_a_noisy_holed_unwelded_head_without_ears_is_found(finder, data, rng):
    vertices, triangles = read_mesh(data / "meshes" / "heads" / "tub_head.ply")
    is_between_the_ears = np.abs(vertices[triangles[:, 0], 1]) < 66
    is_hole = rng.random(len(triangles)) <= 0.1
    noisy = vertices + rng.normal(0, 0.4, vertices.shape)
    soup = noisy[triangles[is_between_the_ears & ~is_hole]]
    soup[::2] = soup[::2, ::-1]  # Every other triangle faces inwards.
    (face,) = finder(soup.reshape(-1, 3), np.arange(3 * len(soup)).reshape(-1, 3))
    found = face.to_json()
    assert found["forward"][0] > 0.96
    assert found["up"][2] > 0.96
    assert found["size"] == pytest.approx(185, abs=25)
    assert found["centre"][0] == pytest.approx(100, abs=25)


def test_the_plane_of_a_symmetric_face_is_exact_despite_one_ear_and_a_turned_neck(finder, data, rng):
    with np.load(data / "ict" / "head.npz") as file:
        mean, modes, triangles = file["vertices"], file["identity_modes"], triangulate(file["quads"])
    _, twin = cKDTree(mean).query(mean * [-1, 1, 1])
    person = mean + np.tensordot(rng.normal(size=len(modes)), modes, 1)
    person = (person + person[twin] * [-1, 1, 1]) / 2
    person[:, 0] += 0.3 * np.minimum(mean[:, 1] + 90, 0)
    vertices, _ = posed(rng, person)
    (face,) = finder(vertices, triangles[mean[triangles[:, 0], 0] < 70])
    local = face.frame.local(vertices)
    ear = mean[:, 0] < -80
    ear &= mean[:, 1] > -30
    assert np.abs(local[ear] * [-1, 1, 1] - local[twin[ear]]).max() < 0.1  # mm


def test_a_whole_body_has_one_face_even_behind_makehumans_hair_and_rigging_aids(finder, data):
    vertices, quads = makehuman_body(data)
    (bare,) = finder(vertices, triangulate(quads))
    assert bare.centre[1] > vertices[:, 1].max() - 2
    (veiled,) = finder(*read_mesh(data / "makehuman" / "base.obj"))
    assert np.linalg.norm(bare.frame.local(veiled.frame.origin)) < 3  # mm
    assert veiled.frame.axes == pytest.approx(bare.frame.axes, abs=0.03)


@pytest.mark.parametrize("name", ["fish.obj", "scorpion_low_resolution.obj", "wingnut.obj"])
def test_unseen_objects_have_none(data, name, capsys):
    assert hera("find-face", data / "meshes" / "not_faces" / name, "--json") == 1
    assert json.loads(capsys.readouterr().out) == {"faces": []}


def test_the_training_gives_a_finder_that_works_even_from_few_examples(data, tmp_path, capsys):
    train_face_finder(data, share=0.03).save(tmp_path / "face_finder.npz")
    assert hera("find-face", data / "meshes" / "heads" / "tub_head.ply", "--weights", tmp_path, "--json") == 0
    assert json.loads(capsys.readouterr().out)["faces"][0]["forward"][0] > 0.96


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", b"", "empty"),
        ("a.obj", b"v 0 0 0\nv 1 2 3\nv 2 1 0\nf 1 2 3\n", "flat"),
        ("a.obj", b"v 0 0 0\nv 0 0 0\nv 0 0 0\nf 1 2 3\n", "flat"),
        ("a.obj", b"v 0 0 0\nv 1 0 nan\nv 0 1 0\nf 1 2 3\n", "finite"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "corrupt"),
        ("a.ply", trimesh.creation.icosphere().export(file_type="ply")[:900], "corrupt"),
        ("a.blend", b"BLENDER", "not one of"),
    ],
    ids=range(7),
)
def test_a_bad_mesh_names_its_fault(tmp_path, capsys, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert hera("find-face", tmp_path / name) == 2
    assert cause in capsys.readouterr().err
