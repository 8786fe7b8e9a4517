"""Installing: the engine away from the checkout, the Python for bpy, and Macs that are too old."""

import os
import platform
import runpy
import shutil
import struct
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT, need, rows
from hera_engine import HeraError, platforms

from scripts import environment, extension

PROCESSOR_OF_MAC = {"macos-arm64": "arm64", "macos-x64": "x86_64"}
# From Mach-O's loader.h. Two kinds of load command hold the oldest macOS, each at its own offset.
MACH_O_MAGIC = 0xFEEDFACF
MACH_O_HEADER = struct.Struct("<I12xII8x")
OFFSET_OF_OLDEST_MACOS = {0x24: 8, 0x32: 12}
# A file may be a bundle of binaries. This header holds the first one's offset.
BUNDLE_MAGIC = 0xCAFEBABE
BUNDLE_HEADER = struct.Struct(">I12xI")


def run(*command, **options):
    """Run a command that must succeed, and return all that it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_it_installs_from_a_git_url_and_from_its_wheel_without_torch_or_blender(sample, tmp_path):
    need((ROOT / ".git").exists() and shutil.which("git"), "needs a git checkout")
    venv = tmp_path / "venv"
    python = venv / "bin" / "python"
    run(sys.executable, "-m", "venv", venv)
    run(python, "-m", "pip", "wheel", "--no-deps", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    run(python, "-m", "pip", "install", "--no-compile", *tmp_path.glob("hera_engine-*.whl"))
    assert not {"torch", "bpy"} & set(run(python, "-m", "pip", "list").split())
    run(venv / "bin" / "hera", "reconstruct", sample, "-o", "out", "--format", "glb,png,solid", cwd=tmp_path)
    assert rows(tmp_path / "out")[0]["status"] == "ok"
    shutil.rmtree(tmp_path)


def test_reconstruction_opens_no_connection_and_leaves_no_file_but_its_results(sample, tmp_path):
    need(shutil.which("strace"), "needs strace")
    home = tmp_path / "home"
    home.mkdir()
    out = tmp_path / "out"
    variables = {key: value for key, value in os.environ.items() if not key.startswith(("XDG_", "ORT_"))}
    variables |= {"HOME": str(home), "TMPDIR": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
    trace = ["strace", "-f", "--seccomp-bpf", "-o", tmp_path / "calls", "-e", "trace=socket,execve,openat,mkdir"]
    run(*trace, sys.executable, "-m", "hera_engine", "reconstruct", sample, "-o", out, env=variables, cwd=home)

    calls = (tmp_path / "calls").read_text().splitlines()
    assert any("engine.jobs.worker" in call for call in calls), "the worker was watched too"
    assert [call for call in calls if "AF_INET" in call] == []
    writes = [call for call in calls if "O_CREAT" in call or "mkdir(" in call]
    assert writes
    assert [call for call in writes if str(out) not in call] == []


def test_a_python_for_bpy_is_found_through_windows_launcher(tmp_path, monkeypatch):
    need(os.name == "posix", "needs a shell, to stand in for the launcher")

    def program(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
        return str(tmp_path / name)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", program("python", "echo 3.12"))
    with pytest.raises(SystemExit, match=r"3\.11 and 3\.13"):
        environment.python_for_bpy()
    for version in ("3.11", "3.13"):
        launcher = program("py", f'[ "$1" = -{version} ] && echo {version}')
        assert environment.python_for_bpy() == [launcher, f"-{version}"]


def pretend_to_be_a_mac(monkeypatch, processor, release):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: processor)
    monkeypatch.setattr(platform, "mac_ver", lambda: (release, ("", "", ""), processor))


@pytest.mark.parametrize(
    ("processor", "too_old", "needed"),
    [("x86_64", "13.3.1", "13.4"), ("x86_64", "13", "13.4"), ("arm64", "13.7.8", "14.0")],
)
def test_the_extension_tells_an_old_mac_what_it_needs(monkeypatch, processor, too_old, needed):
    pretend_to_be_a_mac(monkeypatch, processor, too_old)
    with pytest.raises(HeraError, match=f"needs macOS {needed} or later, and this Mac has {too_old}"):
        platforms.check_system_for_extension()
    # The last two are what Python reports when it cannot tell.
    for release in (needed, "14", "26.0.1", "10.16", ""):
        pretend_to_be_a_mac(monkeypatch, processor, release)
        platforms.check_system_for_extension()


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_the_engine_checks_the_system_before_it_loads_onnx_runtime(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    pretend_to_be_a_mac(monkeypatch, "arm64", "13.3")
    with pytest.raises(HeraError, match=r"needs macOS 13\.4"):
        runpy.run_module("hera_engine.reconstruction.sessions")


def oldest_macos_of(binary):
    magic, offset = BUNDLE_HEADER.unpack(binary.read(BUNDLE_HEADER.size))
    binary.seek(offset if magic == BUNDLE_MAGIC else 0)
    magic, command_count, size = MACH_O_HEADER.unpack(binary.read(MACH_O_HEADER.size))
    assert magic == MACH_O_MAGIC
    commands = binary.read(size)
    start = 0
    for _ in range(command_count):
        kind, length = struct.unpack_from("<II", commands, start)
        if kind in OFFSET_OF_OLDEST_MACOS:
            minor, major = struct.unpack_from("<xBH", commands, start + OFFSET_OF_OLDEST_MACOS[kind])
            return major, minor
        start += length
    pytest.fail(f"{binary.name} names no macOS")


@pytest.mark.parametrize("target", [each for each in extension.TARGETS if each.platform in PROCESSOR_OF_MAC], ids=str)
def test_the_macos_that_we_ask_for_is_the_one_that_the_wheels_need(target):
    needs = []
    for path in extension.wheels_for(target):
        with zipfile.ZipFile(path) as wheel:
            binaries = [name for name in wheel.namelist() if name.endswith((".so", ".dylib"))]
            needs += [oldest_macos_of(wheel.open(name)) for name in binaries]
    assert max(needs) == platforms.OLDEST_MACOS_OF_ZIP[PROCESSOR_OF_MAC[target.platform]]
