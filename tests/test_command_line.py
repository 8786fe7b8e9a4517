import json
import shutil

import numpy as np
import pytest
import trimesh
from conftest import hera
from hera_engine import HeraError
from hera_engine.export.pts import read_pts, write_pts
from hera_engine.geometry.arrays import srgb_to_linear
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image


def rows(folder):
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]


def test_every_format_holds_the_same_ear(sample, sample_ear, tmp_path, capsys):
    assert hera("reconstruct", sample, "-o", tmp_path, "--format", "glb,obj,ply,stl,pts,png", "--device", "cpu") == 0
    assert "CPU" in capsys.readouterr().err
    (record,) = rows(tmp_path)[0]["ears"]
    files = {name: tmp_path / path for name, path in record["files"].items()}
    bounds = np.array([sample_ear.vertices.min(0), sample_ear.vertices.max(0)])
    for name in ("obj", "ply", "stl"):
        mesh = trimesh.load_mesh(files[name])
        assert mesh.bounds == pytest.approx(bounds, abs=0.01)
        assert (mesh.face_normals[:, 1] * mesh.area_faces).sum() < -1000, "a right ear faces -Y"
    assert trimesh.load_mesh(files["ply"]).visual.vertex_colors[:, :3] == pytest.approx(255 * sample_ear.colours, abs=1)
    (gltf,) = trimesh.load(files["glb"]).geometry.values()
    assert gltf.bounds == pytest.approx(bounds[:, [1, 2, 0]] / 1000, abs=1e-5)
    assert gltf.visual.vertex_attributes["color"] == pytest.approx(srgb_to_linear(sample_ear.colours), abs=0.005)
    assert read_pts(files["pts"]) == pytest.approx(np.array(record["landmarks"]), abs=0.01)
    assert not Image.open(files["png"]).getexif()


def test_each_photo_of_a_folder_gets_a_row_and_nothing_is_overwritten(sample, blank, tmp_path):
    (tmp_path / "é 耳").mkdir()
    for name in ("a.jpg", "a.png", "é 耳/a.JPG"):
        shutil.copy(sample, tmp_path / name)
    shutil.copy(blank, tmp_path)
    (tmp_path / "broken.jpg").write_text("notes")
    (tmp_path / "a_right.glb").write_text("mine")
    for _ in range(2):
        assert hera("reconstruct", tmp_path, "-o", tmp_path, "--quality", "fast") == 1
        assert [row["status"] for row in rows(tmp_path)] == ["ok", "ok", "no_ear", "error", "ok"]
    files = [path for row in rows(tmp_path) for ear in row["ears"] for path in ear["files"].values()]
    assert len(set(files)) == 6
    assert all((tmp_path / path).stat().st_size for path in files)
    assert (tmp_path / "a_right.glb").read_text() == "mine"


def test_someone_elses_results_file_is_left_alone(sample, tmp_path):
    (tmp_path / "results.jsonl").write_text('{"accuracy": 1}\n')
    assert hera("reconstruct", sample, "-o", tmp_path) == 2
    assert (tmp_path / "results.jsonl").read_text() == '{"accuracy": 1}\n'


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--format", "blend"], "needs Blender"),
        (["--format", "fbx"], "no format"),
        (["--box", "1,2,3"], "four numbers"),
        (["--ear-height", "nan"], "in mm"),
        (["--weights", "nowhere"], "ear model"),
        (["gone.jpg"], "does not exist"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(sample, tmp_path, capsys, words, cause):
    assert hera("reconstruct", "-o", tmp_path / "out", sample, *words) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_mean_left_ear_is_in_the_head_frame(tmp_path, model):
    assert hera("model", "mean", "--side", "left", "-o", tmp_path / "ear.ply") == 0
    mesh = trimesh.load_mesh(tmp_path / "ear.ply", process=False)
    assert mesh.vertices[model.landmarks[36]] == pytest.approx([0, 75, 0], abs=3)
    assert (mesh.face_normals[:, 1] * mesh.area_faces).sum() > 1000


@given(
    st.integers(0, 2**31),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from([" ", "\t", "  "]),
    st.sampled_from(["", "\ufeff"]),
)
def test_pts_files_read_the_same_however_they_were_saved(tmp_path_factory, seed, newline, space, mark):
    path, points = tmp_path_factory.mktemp("pts") / "a.pts", np.random.default_rng(seed).uniform(0, 999, (55, 2))
    write_pts(points, path)
    assert float(path.read_text().splitlines()[3].split()[0]) == pytest.approx(points[0, 0] + 0.5, abs=0.001)
    path.write_bytes((mark + path.read_text().replace("\n", newline).replace(" ", space)).encode())
    assert read_pts(path) == pytest.approx(points, abs=0.001)


@pytest.mark.parametrize(
    ("text", "cause"), [("{\n1 2\n}", "1 points"), ("{\n1,5 2,5\n}", "line 2"), ("nan 1\n" * 55, "finite")]
)
def test_a_bad_pts_file_names_its_fault(tmp_path, text, cause):
    (tmp_path / "a.pts").write_text(text)
    with pytest.raises(HeraError, match=cause):
        read_pts(tmp_path / "a.pts")
