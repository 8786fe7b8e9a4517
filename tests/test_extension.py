"""Installs the built zip into a clean Blender, and runs the scripts of `in_blender/` there."""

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
from conftest import ROOT, SHARED, need
from hera_engine import reconstruct

from scripts import extension

IN_BLENDER = Path(__file__).parent / "in_blender"


def run(settings, *command, code=0):
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(settings)}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def real_blender(tmp_path_factory):
    """Runs a command where the real Blender has the zip installed, and nothing else."""
    launcher = SHARED / "tools" / "real-blender"
    need(launcher.exists() and os.geteuid() == 0, "needs root and ../shared/tools/real-blender")
    settings = tmp_path_factory.mktemp("blender")
    archive = extension.build_zip(extension.Target("linux-x64", "3.13"), settings)
    run(settings, launcher, "blender", "-c", "extension", "install-file", "-r", "user_default", "-e", archive)
    return lambda *command, code=0, settings=settings: run(settings, launcher, *command, code=code)


@pytest.fixture
def london_photo(data):
    return min((data / "london" / "val").glob("*neutral_left_profile.jpg"))


def test_a_click_in_the_real_window_makes_an_ear(real_blender, london_photo, blank, tmp_path):
    window = ["xvfb-run", "-a", "-s", f"-screen 0 1400x900x24 -fbdir {tmp_path}", "blender", "-p", 0, 0, 1400, 900]
    real_blender(
        "timeout", 240, *window, "--python", ROOT / "scripts" / "drive_gui.py", "--", london_photo, blank, tmp_path
    )
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert "failure" not in seen, seen["failure"]
    assert seen["cancelled"] == {"message": "Cancelled.", "counts": seen["before"]}
    assert seen["ticks_while_busy"] > 0
    assert seen["ear"] == {
        "name": "Ear.L",
        "keys": 41,
        "colours_shown": "VERTEX",
        "view_distance": pytest.approx(0.14, abs=0.02),
    }
    assert seen["undone"] == seen["before"] == seen["no_ear"]["counts"]
    assert "No ear" in seen["no_ear"]["message"]
    assert seen["marked"][0] == seen["before"][0] + 57


def test_a_headless_batch_gives_files_that_work_without_the_extension(real_blender, london_photo, blank, tmp_path):
    photos, out = tmp_path / "photos", tmp_path / "out"
    photos.mkdir()
    for photo in (london_photo, blank):
        shutil.copy(photo, photos)
    real_blender("blender", "-b", "-c", "hera", "reconstruct", photos, "-o", out, "--format", "glb,png,blend", code=1)
    found, missed = map(json.loads, (out / "results.jsonl").read_text().splitlines())
    assert (found["status"], missed["status"]) == ("ok", "no_ear")
    ear = found["ears"][0]
    assert np.array(ear["landmarks"]) == pytest.approx(reconstruct(london_photo)[0].landmarks, abs=0.1)
    check = ["--disable-autoexec", "--python-exit-code", 1, "--python", IN_BLENDER / "saved_ear.py"]
    real_blender(
        "blender",
        "-b",
        out / ear["files"]["blend"],
        *check,
        "--",
        out / ear["files"]["glb"],
        settings=tmp_path / "clean",
    )
    real_blender("blender", "-b", "-c", "hera", "reconstruct", code=2)


def test_webgpu_on_software_vulkan_agrees_with_the_cpu(real_blender, sample, sample_ear, tmp_path):
    command = ["blender", "-b", "-c", "hera", "reconstruct", sample, "-o", tmp_path, "--device", "gpu"]
    assert "GPU (WebGPU)" in real_blender("env", "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1", *command)
    (ear,) = json.loads((tmp_path / "results.jsonl").read_text())["ears"]
    assert np.array(ear["landmarks"]) == pytest.approx(sample_ear.landmarks, abs=0.2)
    assert ear["shape"] == pytest.approx(sample_ear.shape, abs=0.03)


def test_the_operators_in_the_real_blender(real_blender, sample, two_ears, blank):
    real_blender(
        "blender", "-b", "--python-exit-code", 1, "--python", IN_BLENDER / "operators.py", "--", sample, two_ears, blank
    )


def test_the_operators_in_blenders_python_module(sample, two_ears, blank, tmp_path):
    archive = extension.build_zip(extension.this_machine(Path(sys.executable)), tmp_path)
    run(tmp_path, sys.executable, IN_BLENDER / "operators.py", "--", sample, two_ears, blank, archive)


@pytest.mark.parametrize("target", extension.TARGETS, ids=lambda target: f"{target.platform}-{target.python}")
def test_each_zip_passes_blenders_validation(target, tmp_path):
    archive = extension.build_zip(target, tmp_path)
    validator = next(Path(find_spec("bpy").origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    run(tmp_path, sys.executable, validator, "validate", archive)
    names = zipfile.ZipFile(archive).namelist()
    assert {"weights/encoder.onnx", "weights/MODEL_CARD.md", "LICENSE"} <= set(names)
    assert sum(name.endswith(".whl") for name in names) >= 2
    assert not any("numpy" in name for name in names)
    assert archive.stat().st_size < 150e6
    archive.unlink()
