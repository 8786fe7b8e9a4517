"""Installs the built zip into a clean Blender, and runs the scripts of `in_blender/` there."""

import csv
import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import trimesh
from clips import PORTRAIT_HLG
from conftest import ROOT, need
from hera_engine import reconstruct

from scripts import extension

IN_BLENDER = Path(__file__).parent / "in_blender"
REAL_BLENDER = ROOT / "scripts" / "real-blender"
RECONSTRUCT = ["blender", "-b", "-c", "hera", "reconstruct"]

# The modules of checks in `in_blender/`. These run on any clone.
SELF_CONTAINED = [
    "devices",
    "acoustics",
    "making",
    "correcting",
    "shaping",
    "finishing",
    "editing",
    "as_shown",
    "attaching",
    "attaching_and_after",
    "scanning",
    "filming",
    "moulding",
]
# Each of these needs a fixture's files from outside the repository, and is skipped without them.
NEEDED_FIXTURES = {
    "attaching_to_real_heads": "data",
    "scanning_a_real_head": "data",
    "released_blend": "released",
    "prostheses": "data",
}

OBJECTS_OF_AN_EAR = 58  # the mesh, its camera, and 55 landmarks on their carrier


def run(settings, *command, code=0):
    """Run a command with Blender's user settings in their own folder. Check its exit code, and return its output."""
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(settings)}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def real_blender(tmp_path_factory):
    """Runs a command where the real Blender has the zip installed, and nothing else."""
    need(sys.platform == "linux" and os.geteuid() == 0, "needs root on Debian or Ubuntu, for scripts/real-blender")
    settings = tmp_path_factory.mktemp("blender")
    archive = extension.build_zip(extension.Target("linux-x64", "3.13"), settings)
    run(settings, REAL_BLENDER, "blender", "-c", "extension", "install-file", "-r", "user_default", "-e", archive)

    def launch(*command, code=0, settings=settings):
        return run(settings, REAL_BLENDER, *command, code=code)

    launch.settings = settings
    return launch


@pytest.fixture
def london_photo(data):
    return min((data / "london" / "val").glob("*neutral_left_profile.jpg"))


def test_every_job_by_clicks_in_the_real_window(real_blender, london_photo, blank, data, tmp_path):
    window = ["xvfb-run", "-a", "-s", f"-screen 0 1400x900x24 -fbdir {tmp_path}", "blender", "-p", 0, 0, 1400, 900]
    words = [london_photo, blank, data / "meshes" / "heads" / "tub_head.ply", ROOT / "tests/data/orbit.mp4", tmp_path]
    real_blender("timeout", 560, *window, "--python", ROOT / "scripts" / "drive_gui.py", "--", *words)
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert "failure" not in seen, seen["failure"]
    assert seen["cancelled"] == seen["video_cancelled"] == {"message": "Cancelled.", "counts": seen["before"]}
    assert seen["ticks_while_busy"] > 0
    view_distance = pytest.approx(0.14, abs=0.02)
    assert seen["ear"] == {"name": "Ear.L", "keys": 59, "colours_shown": "TEXTURE", "view_distance": view_distance}
    assert seen["undone"] == seen["before"] == seen["no_ear"]["counts"]
    assert "No ear" in seen["no_ear"]["message"]
    assert seen["marked"][0] == seen["before"][0] + OBJECTS_OF_AN_EAR

    assert seen["drag_missed_by"] < 2
    assert seen["pins"] == [["16", "5"], ["16"], []]
    assert seen["selected_landmark"] == "42 Antitragus"
    assert seen["sliders"]["width"] != 0
    assert seen["sliders"]["pointed_tip"] == 1
    (row,) = csv.DictReader(next(tmp_path.glob("*.csv")).read_text("utf-8-sig").splitlines())
    assert row["scale"] == "measured"
    assert 66 < float(row["d5_mm"]) < 78

    def saved_mesh(pattern):
        return trimesh.load_mesh(next(tmp_path.glob(pattern)))

    assert not saved_mesh("*_left.stl").is_volume
    assert saved_mesh("*_solid.stl").is_volume
    assert saved_mesh("*_mould.stl").is_volume
    assert saved_mesh("*.glb").visual.material.baseColorTexture.size == (1024, 1024)
    assert seen["mirrored"] == "Ear.R"
    assert seen["scanned"] == ["Ear.L", "Ear.R"]
    assert seen["reference"] == ["Skin", "Left ear", "Right ear"]


def test_a_headless_batch_gives_files_that_work_without_the_extension(real_blender, london_photo, blank, tmp_path):
    photos = tmp_path / "photos"
    out = tmp_path / "out"
    photos.mkdir()
    for photo in (london_photo, blank):
        shutil.copy(photo, photos)
    real_blender(*RECONSTRUCT, photos, "-o", out, "--format", "glb,png,blend,fbx", code=1)
    found, missed = map(json.loads, (out / "results.jsonl").read_text().splitlines())
    assert found["status"] == "ok"
    assert missed["status"] == "no_ear"
    ear = found["ears"][0]
    assert np.array(ear["landmarks"]) == pytest.approx(reconstruct(london_photo)[0].landmarks, abs=0.1)
    check = ["--disable-autoexec", "--python-exit-code", 1, "--python", IN_BLENDER / "saved_ear.py"]
    files = {name: out / path for name, path in ear["files"].items()}
    real_blender("blender", "-b", files["blend"], *check, "--", files["glb"], settings=tmp_path / "clean")
    assert files["fbx"].read_bytes().startswith(b"Kaydara FBX Binary")
    real_blender(*RECONSTRUCT, code=2)


def test_a_headless_batch_makes_a_blend_from_a_video(real_blender, tmp_path):
    real_blender(*RECONSTRUCT, PORTRAIT_HLG, "-o", tmp_path, "--format", "blend,fbx", "--texture-size", 128)
    assert {path.name for path in tmp_path.glob("portrait*")} == {"portrait_hlg_right.blend", "portrait_hlg_right.fbx"}


def test_webgpu_on_software_vulkan_agrees_with_the_cpu(real_blender, sample, float_weights, tmp_path):
    (on_cpu,) = reconstruct(sample, weights=float_weights, device="cpu")
    command = [*RECONSTRUCT, sample, "-o", tmp_path, "--device", "gpu"]
    assert "GPU (WebGPU)" in real_blender("env", "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1", *command)
    (ear,) = json.loads((tmp_path / "results.jsonl").read_text())["ears"]
    assert np.array(ear["landmarks"]) == pytest.approx(on_cpu.landmarks, abs=0.2)
    assert ear["shape"] == pytest.approx(on_cpu.shape, abs=0.03)


@pytest.fixture
def files_for(request, sample, two_ears, blank, on_its_side):
    """Gathers the files that some modules of checks read, and skips the test if any are missing."""

    def gather(modules):
        files = {"sample": sample, "two_ears": two_ears, "blank": blank, "on_its_side": on_its_side}
        for module in modules:
            if fixture := NEEDED_FIXTURES.get(module):
                files[fixture] = request.getfixturevalue(fixture)
        return files

    return gather


def run_checks(**options):
    """The last words of a command that runs checks. `run_checks.py` lists the options."""
    return [IN_BLENDER / "run_checks.py", "--", json.dumps(options, default=str)]


@pytest.mark.parametrize("module", [*SELF_CONTAINED, *NEEDED_FIXTURES])
def test_the_operators_in_the_real_blender(real_blender, files_for, module):
    checks = run_checks(modules=[module], files=files_for([module]))
    real_blender("blender", "-b", "--python-exit-code", 1, "--python", *checks)


@pytest.mark.parametrize(
    ("variable", "modules"),
    [
        (None, SELF_CONTAINED),
        (None, ["scanning_a_real_head"]),
        (None, ["released_blend"]),
        ("HERA_OLDEST_BPY_PYTHON", ["correcting", "finishing", "editing"]),
        ("HERA_NEWEST_BPY_PYTHON", ["making", "correcting", "finishing", "editing", "scanning"]),
        ("HERA_NEWEST_BPY_PYTHON", ["scanning_a_real_head"]),
        ("HERA_NEWEST_BPY_PYTHON", ["released_blend"]),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, list) else value,
)
def test_the_operators_in_blenders_python_modules(files_for, tmp_path, variable, modules):
    """The environment variable names a Python with another bpy. With none, this Python's own is used."""
    python = os.environ.get(variable) if variable else sys.executable
    need(python, f"needs {variable}, as .ci/run sets it")
    files = files_for(modules)
    archive = extension.build_zip(extension.this_machine(Path(python)), tmp_path)
    run(tmp_path, python, *run_checks(modules=modules, files=files, archive=archive))
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"modules": []}, {"modules": ["making", "helpers"]}, {"modules": ["making"], "only": "check_no_such_thing"}],
    ids=["no module", "a module without checks", "no check of that name"],
)
def test_finding_no_checks_is_a_failure(tmp_path, options):
    assert "No checks were found" in run(tmp_path, sys.executable, *run_checks(files={}, **options), code=1)


def test_every_module_of_checks_is_run():
    with_checks = {path.stem for path in IN_BLENDER.glob("*.py") if "\ndef check_" in path.read_text("utf-8")}
    assert with_checks == {*SELF_CONTAINED, *NEEDED_FIXTURES}


def test_a_read_only_install_works(real_blender, sample, tmp_path):
    (package,) = real_blender.settings.glob("extensions/*/hera")
    command = [*RECONSTRUCT, sample, "-o", tmp_path]
    # Root writes through any permission, unless it gives that power up.
    as_a_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    subprocess.run(["chmod", "-R", "a-w", package], check=True)
    real_blender(*as_a_user, "touch", package / "probe", code=1)
    real_blender(*as_a_user, *command)
    assert (tmp_path / "sample_right.glb").exists()


@pytest.mark.parametrize("target", extension.TARGETS, ids=lambda target: f"{target.platform}-{target.python}")
def test_each_zip_passes_blenders_validation(target, tmp_path):
    archive = extension.build_zip(target, tmp_path)
    validator = next(Path(find_spec("bpy").origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    run(tmp_path, sys.executable, validator, "validate", archive)
    names = zipfile.ZipFile(archive).namelist()
    assert {"weights/encoder.onnx", "weights/face_finder.npz", "weights/MODEL_CARD.md", "LICENSE"} <= set(names)
    wheels = [name for name in names if name.endswith(".whl")]
    system = {"linux": "manylinux", "windows": "win_amd64", "macos": "macosx"}[target.platform.partition("-")[0]]
    python = f"-cp{target.python.replace('.', '')}-"
    assert len(wheels) >= 6
    for name in wheels:
        if not name.endswith("-none-any.whl"):
            assert system in name
            is_stable_abi = "-cp312-abi3-" in name and target.python == "3.13"  # It serves 3.12 and later.
            assert python in name or "-py3-" in name or is_stable_abi
    assert not any("numpy" in name for name in names)
    assert archive.stat().st_size < 150e6
    archive.unlink()
