"""What lasts while Blender runs but is not saved: the worker, and how its last job went."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import bpy

from .preferences import preferences

if TYPE_CHECKING:
    from .engine.worker.client import Worker


@dataclass
class Status:
    busy: bool = False
    message: str = ""
    is_problem: bool = False

    def say(self, message: str, is_problem: bool = False) -> None:
        self.message, self.is_problem = message, is_problem

    def clear(self) -> None:
        self.say("")


status = Status()
_worker: Worker | None = None


def worker() -> Worker:
    from .engine.pipeline.settings import SHIPPED_WEIGHTS
    from .engine.worker.client import Worker

    global _worker
    weights = Path(bpy.path.abspath(preferences().weights)) if preferences().weights else SHIPPED_WEIGHTS
    if _worker is None or (_worker.weights != weights and not status.busy):
        close()
        _worker = Worker(weights)
    _worker.wanted_device = preferences().device
    return _worker


def close() -> None:
    if _worker:
        _worker.stop()
    status.busy = False
