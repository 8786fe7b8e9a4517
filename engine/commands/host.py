"""What differs between running on our own and running inside Blender."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..export.formats import MeshWriter
from ..model.ear import Ear
from ..model.ear_model import EarModel
from ..pipeline.settings import Device, Settings


class Engine(Protocol):
    @property
    def model(self) -> EarModel: ...

    @property
    def device(self) -> str: ...

    def __call__(self, photo: Path, settings: Settings, /) -> list[Ear]: ...


def _in_this_process(weights: Path, device: Device) -> Engine:
    from ..pipeline.reconstructor import Reconstructor

    return Reconstructor(weights, device)


@dataclass(frozen=True)
class Host:
    program: str = "hera"
    open_engine: Callable[[Path, Device], Engine] = _in_this_process
    extra_writers: dict[str, MeshWriter] = field(default_factory=dict)
