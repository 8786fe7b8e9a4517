"""What lasts while Blender runs but is not saved: the worker, and how its last job went."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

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
    from .engine.worker.client import Worker

    global _worker
    _worker = _worker or Worker()
    _worker.wanted_device = preferences().device
    return _worker


def close() -> None:
    if _worker:
        _worker.stop()
    status.busy = False
