"""`blender -b -c hera ...`: the engine's own command line, with the worker and the `blend` format added."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

if TYPE_CHECKING:
    from .engine.model.ear import Ear

_handles: list[Any] = []


def _write_blend(ear: Ear, path: Path) -> None:
    from .scene.ear_object import add_ear

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    add_ear(bpy.context, ear)
    bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), copy=True, compress=True)


def _run(argv: list[str]) -> int:
    from .engine.commands.host import Host
    from .engine.commands.main import main
    from .engine.worker.client import Worker

    return main(argv, Host("blender -b -c hera", Worker, {"blend": _write_blend}))


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("hera", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
