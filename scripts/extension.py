"""Packs the extension: its code, the engine, the weights and one platform's wheels."""

import json
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .environment import ROOT, version_of

# NumPy is Blender's own. ONNX Runtime's other requirements serve tools that we never import.
_RUNTIME = ("onnxruntime==1.32.0", "onnxruntime-ep-webgpu==0.5.0")
_LIBRARIES = ("pillow==13.0.0", "pi-heif==1.4.0", "tqdm==4.70.2", "trimesh==5.2.6")
# The newest that take the oldest NumPy of each Python's Blenders.
_SCIPY = {"3.11": "scipy==1.15.3", "3.13": "scipy==1.17.1"}
_PLATFORMS = {
    "linux-x64": (("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"), _RUNTIME),
    "windows-x64": (("win_amd64",), _RUNTIME),
    "macos-arm64": (("macosx_14_0_arm64",), _RUNTIME),
    "macos-x64": (("macosx_13_0_x86_64",), ("onnxruntime==1.23.2",)),
}


@dataclass(frozen=True)
class Target:
    platform: str
    python: str


# Blender 4.2.0 refuses a zip with wheels for two Pythons. Its last release for Intel Macs has Python 3.11.
TARGETS = [
    Target(name, python)
    for name in _PLATFORMS
    for python in ("3.11", "3.13")
    if (name, python) != ("macos-x64", "3.13")
]


def this_machine(python: Path) -> Target:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    processor = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(
        platform.machine().lower(), platform.machine()
    )
    if (target := Target(f"{system}-{processor}", version_of(python))) not in TARGETS:
        sys.exit(f"The extension is built for {', '.join(_PLATFORMS)}, and this is {target.platform}.")
    return target


def stage(folder: Path) -> Path:
    """Lay the extension's package out afresh in `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "hera_blender", folder, ignore=caches)
    for name in ("engine", "weights"):
        shutil.copytree(ROOT / name, folder / name, ignore=caches)
    shutil.copy(ROOT / "LICENSE", folder)
    return folder


def build_zip(target: Target, destination: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    wheels = _wheels(target)
    added = f"platforms = {json.dumps([target.platform])}\n"
    added += f"wheels = {json.dumps([f'./wheels/{wheel.name}' for wheel in wheels])}\n"
    if target.python == "3.11":
        added += 'blender_version_max = "5.1.0"\n'
    suffix = "-py313" if target.python == "3.13" else ""
    path = destination / f"hera-{tomllib.loads(manifest)['version']}-{target.platform}{suffix}.zip"
    destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("blender_manifest.toml", added + manifest)
        package = stage(Path(scratch) / "hera")
        for file in sorted(package.rglob("*")):
            archive.write(file, file.relative_to(package))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


def _wheels(target: Target) -> list[Path]:
    tags, requirements = _PLATFORMS[target.platform]
    wheels: list[Path] = []
    for requirement in (*requirements, *_LIBRARIES, _SCIPY[target.python]):
        folder = ROOT / "build" / "wheels" / f"{target.platform}-{target.python}-{requirement.replace('==', '-')}"
        if not any(folder.glob("*.whl")):
            command = [
                sys.executable,
                "-m",
                "pip",
                "download",
                "--quiet",
                "--no-deps",
                "--only-binary=:all:",
                requirement,
            ]
            command += [f"--dest={folder}", f"--python-version={target.python}", *(f"--platform={tag}" for tag in tags)]
            subprocess.run(command, check=True)
        wheels += folder.glob("*.whl")
    return wheels
