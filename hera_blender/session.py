"""What lasts while Blender runs but is not saved: the worker, and how its last job went."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import bpy

from .preferences import preferences

if TYPE_CHECKING:
    from .engine.ear.ear_model import EarModel
    from .engine.jobs.worker.client import Worker


@dataclass
class Status:
    """What the panel says below the Reconstruct button."""

    busy: bool = False
    message: str = ""
    is_problem: bool = False

    def say(self, message: str, is_problem: bool = False) -> None:
        self.message = message
        self.is_problem = is_problem

    def clear(self) -> None:
        self.say("")


status = Status()
_worker: Worker | None = None


def worker() -> Worker:
    from .engine.jobs.worker.client import Worker

    global _worker
    if _worker is None:
        _worker = Worker()
    return _worker


def replace_worker() -> None:
    """The next job gets a worker that knows of no earlier crash."""
    global _worker
    close()
    _worker = None


def weights() -> Path:
    """Find the folder of the weights in use: the one in the preferences, else the shipped one."""
    from .engine.weight_files import SHIPPED_WEIGHTS

    chosen = preferences().weights
    return Path(bpy.path.abspath(chosen)).absolute() if chosen else SHIPPED_WEIGHTS


def model(folder: Path) -> EarModel:
    from .engine.ear.ear_model import FILE_NAME

    return _model_in(folder / FILE_NAME)


@lru_cache(maxsize=3)
def _model_in(path: Path) -> EarModel:
    from .engine.ear.ear_model import EarModel

    return EarModel.load(path)


def model_with_id(wanted: str) -> EarModel:
    """Find the model that an ear was made with, among those of this and earlier releases, else take the one in use."""
    from .engine.weight_files import EARLIER_MODELS, SHIPPED_WEIGHTS

    for path in EARLIER_MODELS.glob("*.npz"):
        if path.stem == wanted:
            return _model_in(path)
    shipped = model(SHIPPED_WEIGHTS)
    return shipped if shipped.id == wanted else model(weights())


def close() -> None:
    """Stop the worker's process, and forget the models. Both come back when they are next needed."""
    if _worker:
        _worker.stop()
    _model_in.cache_clear()
    status.busy = False
