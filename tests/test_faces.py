import json

import numpy as np
import pytest
import trimesh
from conftest import hera
from hera_engine.geometry.mesh import triangulate
from hera_engine.heads.face_finding.context import FEATURES, contexts
from hera_engine.heads.face_finding.finder import FaceFinder
from hera_engine.heads.face_finding.surface import Surface
from hera_engine.heads.face_finding.symmetry import symmetric_parts
from hera_engine.inputs.mesh_files import read_mesh
from hera_engine.learning.modelling.face_examples import makehuman_body
from hera_engine.learning.modelling.face_finder import train_face_finder
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from benchmarks.faces import HEADS, axis_errors, posed


@pytest.fixture(scope="module")
def finder():
    return FaceFinder.load()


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


def test_the_vote_finds_an_animals_plane_of_symmetry(data, rng):
    vertices, triangles = read_mesh(data / "meshes" / "not_faces" / "spot_low_resolution.obj")
    vertices, turn = posed(rng, vertices)
    best = max(symmetric_parts(Surface.of(vertices, triangles)), key=lambda part: part.symmetry * part.radius)
    assert abs(best.normal @ turn[:, 0]) > np.cos(np.radians(2))


@pytest.mark.parametrize("name", HEADS)
def test_unseen_heads_are_found_in_any_pose_and_unit(finder, data, rng, name):
    assert np.max([axis_errors(finder, rng, data / "meshes" / "heads" / name) for _ in range(2)]) < 15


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


def test_a_whole_body_has_one_face(finder, data):
    vertices, quads = makehuman_body(data)
    (face,) = finder(vertices, triangulate(quads))
    assert face.centre[1] > vertices[:, 1].max() - 2


@pytest.mark.parametrize("name", ["fish.obj", "scorpion_low_resolution.obj", "wingnut.obj"])
def test_unseen_objects_have_none(data, name, capsys):
    assert hera("find-face", data / "meshes" / "not_faces" / name, "--json") == 1
    assert json.loads(capsys.readouterr().out) == {"faces": []}


def test_the_training_gives_a_finder_that_works_even_from_few_examples(data, tmp_path, capsys):
    train_face_finder(data, share=0.07).save(tmp_path / "face_finder.npz")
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
