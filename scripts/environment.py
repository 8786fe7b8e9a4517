"""Sets up `.venv`, or says exactly what is missing."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_VENV = ROOT / ".venv"
_BPY_PYTHONS = ("3.11", "3.13")
_BPY_DEBIAN_PACKAGES = "libx11-6 libxrender1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1"
_PRINT_VERSION = "import sys; print('%d.%d' % sys.version_info[:2])"


def prepare(extra: str) -> Path:
    """Install the project with one of its extras, unless that is done, and return the environment's Python."""
    python = _VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        _create_venv()
    _install(python, extra)
    _check_bpy(python)
    return python


def version_of(*python: Path | str) -> str:
    """Ask the Python that a command starts for its version, such as "3.11". The answer is "" if it fails."""
    return subprocess.run([*python, "-c", _PRINT_VERSION], capture_output=True, text=True).stdout.strip()


def python_for_bpy() -> list[str]:
    """Find the command that starts a Python for which there is a bpy."""
    by_name = [[f"python{version}"] for version in _BPY_PYTHONS]
    # Windows' installer puts only its launcher on the path.
    by_launcher = [["py", f"-{version}"] for version in _BPY_PYTHONS]
    for name, *options in ([sys.executable], *by_name, *by_launcher):
        program = shutil.which(name)
        if program and version_of(program, *options) in _BPY_PYTHONS:
            return [program, *options]
    sys.exit(f"Blender's Python module exists only for Python {' and '.join(_BPY_PYTHONS)}. Please install either.")


def _create_venv() -> None:
    if subprocess.run([*python_for_bpy(), "-m", "venv", _VENV]).returncode != 0:
        shutil.rmtree(_VENV, ignore_errors=True)
        sys.exit("Python's venv module is missing. On Debian or Ubuntu: sudo apt-get install python3-venv")


def _install(python: Path, extra: str) -> None:
    # An editable install goes stale when the checkout moves, or its requirements change.
    requirements = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "setup.py"))
    fingerprint = hashlib.sha256(bytes(ROOT) + requirements).hexdigest()
    stamp = _VENV / f"hera-{extra}.installed"
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    print(f"Installing into {_VENV}. The first time, this takes a few minutes.", flush=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]"], check=True, cwd=ROOT)
    stamp.write_text(fingerprint)


def _check_bpy(python: Path) -> None:
    trial = subprocess.run([python, "-c", "import bpy"], capture_output=True, text=True)
    if trial.returncode == 0:
        return
    last_line = trial.stderr.strip().split("\n")[-1]
    message = f"Blender's Python module does not load: {last_line}"
    if sys.platform == "linux":
        message += f"\nOn Debian or Ubuntu: sudo apt-get install {_BPY_DEBIAN_PACKAGES}"
    sys.exit(message)
