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
from typing import NamedTuple

from .environment import ROOT, version_of


class _Platform(NamedTuple):
    wheel_tags: tuple[str, ...]
    runtime: tuple[str, ...]  # the requirements that run the networks


@dataclass(frozen=True)
class Target:
    """Each zip serves one platform and one Python, because Blender 4.2.0 refuses a zip with wheels for two."""

    platform: str  # Blender's name for it
    python: str


# NumPy is Blender's own. ONNX Runtime's other requirements serve tools that we never import.
_RUNTIME = ("onnxruntime==1.32.0", "onnxruntime-ep-webgpu==0.5.0")
_LIBRARIES = (
    "av==19.2.0",
    "pillow==13.0.0",
    "pi-heif==1.4.0",
    "threadpoolctl==3.8.0",
    "tqdm==4.70.2",
    "trimesh==5.2.6",
)
# For each Python, this is the newest SciPy that accepts the oldest NumPy of its Blenders.
_SCIPY = {"3.11": "scipy==1.15.3", "3.13": "scipy==1.17.1"}
# A wheel's macOS tag has no minor version. engine/platforms.py has what its binaries really need.
_PLATFORMS = {
    "linux-x64": _Platform(("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"), _RUNTIME),
    "windows-x64": _Platform(("win_amd64",), _RUNTIME),
    "macos-arm64": _Platform(("macosx_14_0_arm64",), _RUNTIME),
    "macos-x64": _Platform(("macosx_13_0_x86_64",), ("onnxruntime==1.23.2",)),
}
# Blender's names, where they differ from Python's.
_SYSTEM_NAMES = {"win32": "windows", "darwin": "macos"}
_PROCESSOR_NAMES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}

TARGETS = [
    Target("linux-x64", "3.11"),
    Target("linux-x64", "3.13"),
    Target("windows-x64", "3.11"),
    Target("windows-x64", "3.13"),
    Target("macos-arm64", "3.11"),
    Target("macos-arm64", "3.13"),
    Target("macos-x64", "3.11"),  # Blender's last release for Intel Macs has this Python.
]


def this_machine(python: Path) -> Target:
    system = _SYSTEM_NAMES.get(sys.platform, sys.platform)
    processor = _PROCESSOR_NAMES.get(platform.machine().lower(), platform.machine())
    target = Target(f"{system}-{processor}", version_of(python))
    if target not in TARGETS:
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
    wheels = wheels_for(target)
    manifest = _manifest(target, wheels)
    version = tomllib.loads(manifest)["version"]
    suffix = "-py313" if target.python == "3.13" else ""
    path = destination / f"hera-{version}-{target.platform}{suffix}.zip"
    destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("blender_manifest.toml", manifest)
        package = stage(Path(scratch) / "hera")
        for file in sorted(package.rglob("*")):
            archive.write(file, file.relative_to(package))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


def _manifest(target: Target, wheels: list[Path]) -> str:
    """The project's manifest, after the keys that differ between zips. At its end, they would fall within a table."""
    wheel_paths = [f"./wheels/{wheel.name}" for wheel in wheels]
    lines = [f"platforms = {json.dumps([target.platform])}", f"wheels = {json.dumps(wheel_paths)}"]
    if target.python == "3.11":
        lines.append('blender_version_max = "5.1.0"')
    lines.append((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    return "\n".join(lines)


def wheels_for(target: Target) -> list[Path]:
    """The target's wheels, which are downloaded once and kept in `build/wheels`."""
    wheels: list[Path] = []
    for requirement in (*_PLATFORMS[target.platform].runtime, *_LIBRARIES, _SCIPY[target.python]):
        folder = ROOT / "build" / "wheels" / f"{target.platform}-{target.python}-{requirement.replace('==', '-')}"
        if not any(folder.glob("*.whl")):
            _download(requirement, target, folder)
        wheels += folder.glob("*.whl")
    return wheels


def _download(requirement: str, target: Target, folder: Path) -> None:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", requirement]
    command += [f"--dest={folder}", f"--python-version={target.python}"]
    command += [f"--platform={tag}" for tag in _PLATFORMS[target.platform].wheel_tags]
    subprocess.run(command, check=True)
