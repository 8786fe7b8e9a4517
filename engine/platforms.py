"""Says in plain words when this system is too old for the libraries, which would fail obscurely or crash."""

import os
import platform
import re
import struct
import sys
from pathlib import Path

from .errors import HeraError

Version = tuple[int, ...]

# What the binaries in each zip's wheels ask for, by processor. The Intel wheel of ONNX Runtime is tagged 13.0.
OLDEST_MACOS_OF_ZIP = {"arm64": (14, 0), "x86_64": (13, 4)}
# pip can fall back to ONNX Runtime 1.23 on either processor.
_OLDEST_MACOS = (13, 4)
# A Python that was built before macOS 11 is told this version on every later one.
_UNKNOWN_MACOS = (10, 16)

# ONNX Runtime imports these. Microsoft's terms do not let us pass them on.
_CPP_LIBRARY = "msvcp140.dll"
_VISUAL_CPP_FILES = (_CPP_LIBRARY, "msvcp140_1.dll", "vcruntime140.dll", "vcruntime140_1.dll")
# With an older C++ library, it crashes on its first mutex.
_OLDEST_VISUAL_CPP = (14, 40)
_VISUAL_CPP_CURE = "Install it from https://aka.ms/vc14/vc_redist.x64.exe, and try again."
# A DLL's VS_FIXEDFILEINFO has a signature, its own version, and then the file's minor and major version.
_FILE_VERSION = re.compile(rb"\xbd\x04\xef\xfe\x00\x00\x01\x00(.{4})", re.DOTALL)


def check_system(oldest_macos: Version = _OLDEST_MACOS) -> None:
    """Raise HeraError, with the cause and the cure, if ONNX Runtime cannot start here. It loads no library."""
    if sys.platform == "darwin":
        _check_macos(oldest_macos)
    if sys.platform == "win32":
        _check_visual_cpp()


def check_system_for_extension() -> None:
    """As `check_system`, for the wheels that the extension's zip brings."""
    check_system(OLDEST_MACOS_OF_ZIP.get(platform.machine(), _OLDEST_MACOS))


def _check_macos(oldest: Version) -> None:
    release = platform.mac_ver()[0]
    numbers = [int(number) for number in re.findall(r"\d+", release)]
    found = (*numbers, 0)[:2]
    if numbers and found != _UNKNOWN_MACOS and found < oldest:
        raise HeraError(f"HERA needs macOS {_dotted(oldest)} or later, and this Mac has {release}. Update macOS.")


def _check_visual_cpp() -> None:
    need = f"HERA needs Microsoft's Visual C++ runtime {_dotted(_OLDEST_VISUAL_CPP)} or later"
    paths: dict[str, Path] = {}
    for name in _VISUAL_CPP_FILES:
        path = _dll_for_worker(name)
        if path is None:
            raise HeraError(f"{need}, and this PC lacks its {name}. {_VISUAL_CPP_CURE}")
        paths[name] = path

    library = paths[_CPP_LIBRARY]
    found = _file_version(library)
    if found and found < _OLDEST_VISUAL_CPP:
        raise HeraError(f"{need}, and {library} is {_dotted(found)}. {_VISUAL_CPP_CURE}")


def _dll_for_worker(name: str) -> Path | None:
    """Find a DLL where Windows would for a new Python process: beside python.exe, and then among its own.

    Loading it here would prove nothing, because Blender has a private copy that its python.exe does not get.
    """
    folders = [
        Path(sys.executable).parent,
        Path(sys.base_prefix),  # A virtual environment's python.exe only starts the one here.
        Path(os.environ["SYSTEMROOT"], "System32"),
    ]
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _file_version(dll: Path) -> Version | None:
    match = _FILE_VERSION.search(dll.read_bytes())
    if match is None:
        return None
    minor, major = struct.unpack("<HH", match[1])
    return major, minor


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))
