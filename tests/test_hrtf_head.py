"""The head for Mesh2HRTF, in the engine and on the command line. `in_blender/acoustics.py` has the operator."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from conftest import hera, mirrored, rows
from hera_engine import HeraError
from hera_engine.ear.ear import Ear
from hera_engine.geometry.intersections import crossing_triangles
from hera_engine.geometry.transforms import affine, similarity, transformed
from hera_engine.inputs.scan import Scan
from hera_engine.outputs.hrtf import grading
from hera_engine.outputs.hrtf.average_head import FILE_NAME, AverageHead
from hera_engine.outputs.hrtf.bare_head import pair_of
from hera_engine.outputs.hrtf.faults import faulty_triangles
from hera_engine.outputs.hrtf.head import hrtf_head
from hera_engine.outputs.hrtf.scanned_head import HeadScan, scanned_head
from hera_engine.weight_files import SHIPPED_WEIGHTS
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

UNITS = (1, 10, 1000)


def checked(vertices, triangles, microphones, side):
    """Assert all that the docs promise of a head, and return it as trimesh's."""
    mesh = trimesh.Trimesh(vertices, triangles, process=False)
    assert mesh.is_volume
    assert mesh.euler_number == 2
    assert len(crossing_triangles(mesh.vertices, mesh.faces)) == 0
    assert len(mesh.faces) <= 30_000
    assert np.degrees(mesh.face_angles.min()) >= 15
    assert 8 < mesh.edges_unique_length.max() <= 10

    centres = {each: mesh.triangles_center[face] for each, face in microphones.items()}
    half_width = centres["left"][1]
    assert half_width > 30
    assert centres["left"] == pytest.approx([0, half_width, 0], abs=1e-3)
    assert centres["right"] == pytest.approx([0, -half_width, 0], abs=1e-3)
    nose = mesh.vertices[mesh.vertices[:, 0].argmax()]
    assert np.abs(nose[1:]).max() < 30
    middles = mesh.vertices[mesh.edges_unique].mean(1)
    for each, centre in centres.items():
        length = np.median(mesh.edges_unique_length[np.linalg.norm(middles - centre, axis=1) < 20])
        assert 0.9 < length < 1.25 if each == side else length > 2.5
    return mesh


def checked_head(head):
    return checked(head.vertices, head.triangles, head.microphones, head.side)


def checked_file(folder, record):
    mesh = trimesh.load_mesh(folder / record["files"]["hrtf-head"], process=False)
    return checked(mesh.vertices, mesh.faces, record["microphone_faces"], record["side"])


def distance_to(mesh, points):
    """From each point to the plane of the nearest triangle."""
    _, nearest = cKDTree(mesh.triangles_center).query(points)
    return np.abs(((points - mesh.triangles_center[nearest]) * mesh.face_normals[nearest]).sum(1))


def miss_of_ear(mesh, ear):
    """The mean distance from a pinna to a head, after the best rigid move."""
    points = ear.vertices[ear.mesh.pinna[::5]]
    on_its_side = mesh.vertices[mesh.vertices[:, 1] * points[0, 1] > 0]
    points = points + np.array([0, np.median(on_its_side[:, 1]) - np.median(points[:, 1]), 0])
    tree = cKDTree(mesh.triangles_center)
    for _ in range(30):
        move = similarity(points, mesh.triangles_center[tree.query(points)[1]])
        turn = move[:3, :3] / np.linalg.norm(move[:3, 0])
        points = transformed(points.mean(0), move) + (points - points.mean(0)) @ turn.T
    return distance_to(mesh, points).mean()


@pytest.fixture(scope="module")
def ears(model):
    return pair_of(Ear.mean(model, "left").with_height(62))


@pytest.fixture(scope="module")
def head_scan(ears):
    """A stand-in for a scan: a head with ears, in mm."""
    head = hrtf_head(AverageHead.load().for_ears(ears, 156), ears, "left")
    return Scan(head.vertices.astype(float), head.triangles)


def test_each_side_has_its_own_ear_and_the_head_its_width(model, rng):
    left, right = (replace(Ear.mean(model, side), shape=rng.normal(size=40)) for side in ("left", "right"))
    ears = pair_of(left.with_height(56), right.with_height(68))
    apart = {}
    for side, width in (("left", 130), ("right", 165)):
        head = hrtf_head(AverageHead.load().for_ears(ears, width), ears, side)
        mesh = checked_head(head)
        assert head.notes == ()
        assert miss_of_ear(mesh, ears[side]) < 0.15
        assert miss_of_ear(mesh, ears["left" if side == "right" else "right"].mirrored()) > 0.5
        before_ears = np.linalg.norm(mesh.vertices[:, ::2] - [17, 0], axis=1) < 4
        assert np.ptp(mesh.vertices[before_ears, 1]) == pytest.approx(width, abs=2)
        apart[side] = 2 * mesh.triangles_center[head.microphones["left"], 1]
    assert apart["right"] - apart["left"] == pytest.approx(35, abs=2)


def test_an_ear_that_passes_through_itself_and_the_head_is_mended_and_reported(model):
    mean = Ear.mean(model, "right")
    # The helix is pressed in through the skin behind the ear.
    offsets = np.zeros_like(mean.surface)
    offsets[mean.mesh.pinna, 2] = -1.3 * np.maximum(mean.surface[mean.mesh.pinna, 2] - 4, 0)
    ears = pair_of(replace(mean, detail=replace(mean.detail, offsets=offsets)))
    head = hrtf_head(AverageHead.load().for_ears(ears, None), ears, "right")
    checked_head(head)
    assert "passed through itself" in head.notes[0]
    assert "size is assumed" in head.notes[1]


def test_a_mesh_with_a_fault_is_never_delivered(ears, monkeypatch):
    def always_at_the_left_ear(vertices, triangles):
        return np.argsort(-vertices[triangles[:, 0], 1])[:500]

    monkeypatch.setattr(grading, "faulty_triangles", always_at_the_left_ear)
    monkeypatch.setattr(grading, "_ROUNDS", 0)
    with pytest.raises(HeraError, match="sliders"):
        hrtf_head(AverageHead.load().for_ears(ears, None), ears, "left")


@pytest.mark.parametrize("fault", ["thin", "long", "crossing"])
def test_each_kind_of_fault_is_found(fault):
    ball = trimesh.creation.icosphere(subdivisions=2, radius=31 if fault == "long" else 10)
    vertices, triangles = ball.vertices.copy(), ball.faces
    assert len(faulty_triangles(0.9 * vertices, triangles)) == 0
    if fault == "thin":
        first, second, _ = triangles[0]
        vertices[first] += 0.85 * (vertices[second] - vertices[first])
    if fault == "crossing":
        triangles = np.vstack([triangles, triangles + len(vertices)])
        vertices = np.vstack([vertices, vertices + 5.1])
    assert len(faulty_triangles(vertices, triangles)) > 0


def test_an_open_unwelded_scan_in_metres_and_any_pose_gives_the_same_head(head_scan, ears, rng):
    centres = head_scan.vertices[head_scan.triangles].mean(1)
    is_in_hole = np.linalg.norm(centres - [-60, 30, 100], axis=1) < 40
    opened = head_scan.part((centres[:, 2] > -105) & ~is_in_hole)
    corners = rng.permuted(np.arange(opened.triangles.size).reshape(-1, 3), axis=1)
    soup = Scan(opened.vertices[opened.triangles].reshape(-1, 3), corners)
    posed = soup.moved(affine(0.001 * Rotation.random(random_state=1).as_matrix(), [1, 2, 3]))
    head = hrtf_head(scanned_head(HeadScan("scan", posed, UNITS), ears), ears, "right")
    mesh = checked_head(head)
    assert head.width == pytest.approx(156, abs=2)
    assert np.median(distance_to(mesh, centres[(centres[:, 2] > 50) & ~is_in_hole])) < 1.5


def test_a_scan_without_a_real_unit_takes_the_given_width(head_scan, ears):
    bare = scanned_head(HeadScan("scan", head_scan.moved(affine(np.eye(3) / 40)), UNITS), ears, width=130)
    assert np.ptp(bare.mesh.vertices[:, 0]) == pytest.approx(np.ptp(head_scan.vertices[:, 0]) * 130 / 156, rel=0.03)
    assert "scaled to a width of 130 mm" in bare.notes[-1]


def test_a_mask_or_a_shell_cannot_be_closed_and_a_ball_has_no_face(head_scan, ears):
    mask = head_scan.part(head_scan.vertices[head_scan.triangles, 0].min(1) > 20)
    with pytest.raises(HeraError, match=r"cannot be closed.*Scan it from all sides.*average head"):
        scanned_head(HeadScan("mask", mask, UNITS), ears)
    inner_wall = head_scan.triangles[:, ::-1] + len(head_scan.vertices)
    walls = Scan(np.r_[head_scan.vertices, 0.95 * head_scan.vertices], np.r_[head_scan.triangles, inner_wall])
    shell = walls.part(walls.vertices[walls.triangles, 2].min(1) > -105)
    with pytest.raises(HeraError, match="thin shell"):
        scanned_head(HeadScan("shell", shell, UNITS), ears)
    ball = trimesh.creation.icosphere(radius=90)
    with pytest.raises(HeraError, match=r"No human face was found in ball.*average head"):
        scanned_head(HeadScan("ball", Scan(ball.vertices, ball.faces), UNITS), ears)


def test_one_person_gives_a_head_for_each_side_on_their_scan(sample, photo, head_scan, tmp_path):
    mirrored(photo).save(tmp_path / "other.png")
    trimesh.Trimesh(head_scan.vertices, head_scan.triangles).export(tmp_path / "head.stl")
    options = ["--same-person", "--quality", "fast", "--format", "hrtf-head", "--head", tmp_path / "head.stl"]
    assert hera("reconstruct", sample, tmp_path / "other.png", "-o", tmp_path / "out", *options) == 0
    records = [row["ears"][0] for row in rows(tmp_path / "out")]
    files = [record["files"]["hrtf-head"] for record in records]
    assert files == ["sample_right.hrtf-head.ply", "other_left.hrtf-head.ply"]
    for record in records:
        assert record["head_width"] == pytest.approx(156, abs=4)
        checked_file(tmp_path / "out", record)


def test_one_photo_gives_an_average_head_of_the_given_width(sample, tmp_path):
    options = ["--quality", "fast", "--format", "hrtf-head", "--head-width", 160]
    assert hera("reconstruct", sample, "-o", tmp_path, *options) == 0
    (row,) = rows(tmp_path)
    checked_file(tmp_path, row["ears"][0])
    assert row["ears"][0]["head_width"] == 160
    assert "size is assumed" in row["message"]


def test_a_scanned_head_keeps_its_shape_and_its_own_ears_in_their_places(data, tmp_path):
    scan = data / "meshes" / "heads" / "tub_head.ply"
    assert hera("fit-scan", scan, "-o", tmp_path, "--format", "hrtf-head", "--texture-size", 0) == 0
    (row,) = rows(tmp_path)
    assert {record["side"] for record in row["ears"]} == {"left", "right"}
    mesh = checked_file(tmp_path, row["ears"][0])
    original = trimesh.load_mesh(scan)
    assert mesh.volume == pytest.approx(original.volume, rel=0.01)
    assert mesh.principal_inertia_components == pytest.approx(original.principal_inertia_components, rel=0.015)
    assert mesh.extents[1] == pytest.approx(original.extents[1], abs=1.5)  # from helix to helix


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "hrtf-head", "--head-width", 15], "from 100 to 200 mm"),
        (["--format", "hrtf-head", "--head-width", "nan"], "from 100 to 200 mm"),
        (["--format", "hrtf-head", "--head", "no such scan.ply"], "is not a file"),
        (["--head-width", 150], "only for --format hrtf-head"),
    ],
)
def test_a_wrong_head_is_refused_before_any_work(sample, tmp_path, capsys, options, message):
    assert hera("reconstruct", sample, "-o", tmp_path / "out", *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_shipped_head_is_small_and_is_what_its_command_builds(data, tmp_path):
    assert (SHIPPED_WEIGHTS / FILE_NAME).stat().st_size < 300_000
    assert hera("model", "head", "-o", tmp_path, "--data", data) == 0
    built = AverageHead.load(tmp_path / FILE_NAME)
    shipped = AverageHead.load()
    assert distance_to(trimesh.Trimesh(shipped.vertices, shipped.triangles), built.vertices).mean() < 0.1
    assert built.right_placement == pytest.approx(shipped.right_placement, abs=1)
    assert built.width == pytest.approx(shipped.width, abs=1)
