"""`blender -b -c hera ...`: the engine's own command line, with the `blend` and `fbx` formats added."""

from __future__ import annotations

import signal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

if TYPE_CHECKING:
    from .engine.pipeline.settings import Finish

_handles: list[Any] = []


def _run(argv: list[str]) -> int:
    from .engine.commands.host import Host
    from .engine.commands.main import main
    from .engine.export.asset import Asset
    from .engine.model.ear import Ear
    from .engine.model.ear_model import FILE_NAME, EarModel
    from .photos import Photo
    from .scene import files

    load = cache(EarModel.load)

    def seen(views: list[tuple[Path, dict[str, Any]]], weights: Path) -> list[tuple[Photo, Ear]]:
        return [(Photo(path.name, path), Ear.from_record(record, load(weights / FILE_NAME))) for path, record in views]

    def blend(views: list[tuple[Path, dict[str, Any]]], weights: Path, finish: Finish) -> bytes:
        return files.blend(seen(views, weights), finish)

    def fbx(views: list[tuple[Path, dict[str, Any]]], weights: Path, finish: Finish) -> bytes:
        return files.fbx(Asset.from_photos([(photo.picture, ear) for photo, ear in seen(views, weights)], finish))

    # Blender's own handler would only note a first Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return main(argv, Host("blender -b -c hera", {"blend": blend, "fbx": fbx}))


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("hera", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
