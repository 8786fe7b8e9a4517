"""Installs the Windows zips in Windows' bpy under Wine, and runs checks of `in_blender/` and `in_windows/` there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest
from conftest import ROOT, need
from test_extension import run_checks

from scripts import extension

WINDOWS_BPY = ROOT / "scripts" / "windows-bpy"
IN_WINDOWS = Path(__file__).parent / "in_windows"


def on_drive_z(path):
    return str(PureWindowsPath("Z:", path))


@pytest.fixture(scope="module")
def files(sample, two_ears, blank, on_its_side, tmp_path_factory):
    need(shutil.which("heif-enc"), "needs libheif's heif-enc")
    heic = tmp_path_factory.mktemp("photos") / "sample.heic"
    subprocess.run(["heif-enc", "-q", "80", "-o", heic, sample], check=True, capture_output=True)
    paths = {"sample": sample, "two_ears": two_ears, "blank": blank, "on_its_side": on_its_side, "heic": heic}
    return {name: on_drive_z(path) for name, path in paths.items()}


# Both versions run `in_windows/windows.py`. They share out the operators' checks, which are slow under Wine.
@pytest.mark.parametrize(
    ("version", "python", "modules"),
    [
        ("4.2", "3.11", ["windows", "making", "finishing", "scanning"]),
        ("5", "3.13", ["windows", "correcting", "finishing", "editing", "attaching"]),
    ],
    ids=["bpy 4.2", "the newest bpy 5"],
)
def test_the_windows_zip(files, tmp_path, version, python, modules):
    need(sys.platform == "linux" and os.geteuid() == 0, "needs root on Debian or Ubuntu, for scripts/windows-bpy")
    need(shutil.which("micromamba"), "needs micromamba, for scripts/windows-bpy")
    archive = extension.build_zip(extension.Target("windows-x64", python), tmp_path)
    # The extension, its weights and its wheels lie below the user's name.
    settings = tmp_path / "José"
    settings.mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": on_drive_z(settings), "PYTHONPATH": on_drive_z(IN_WINDOWS)}
    checks = run_checks(modules=modules, files=files, archive=on_drive_z(archive))
    # Wine's services would hold a pipe open, so the output goes straight to pytest.
    subprocess.run([WINDOWS_BPY, version, *checks], env=environment, check=True, timeout=600)
    shutil.rmtree(tmp_path)
