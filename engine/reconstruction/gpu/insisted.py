"""The device `gpu`: every run is on the first provider that works, however slow it is."""

import threading
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from ...errors import HeraError
from ...geometry.arrays import Array
from ..sessions import Batch
from .process import GpuFault, GpuProcess
from .providers import available_providers

Answer = TypeVar("Answer")

_LONGEST_RUN_SECONDS = 120.0  # A network's first run compiles its shaders, and may be on a software adapter.


class InsistedGpu:
    def __init__(self, first_network: Path) -> None:
        """Raises HeraError unless some provider can load that network."""
        self._untried = available_providers()
        if not self._untried:
            raise HeraError(f"No GPU was found. {_cure()}, or use --device cpu.")
        self._process: GpuProcess | None = None
        self._faults: list[str] = []
        self._lock = threading.Lock()
        self.description = "GPU"
        self._on_any_provider(lambda process: process.load(first_network, _LONGEST_RUN_SECONDS))

    def run(self, path: Path, batch: Batch) -> list[Array]:
        return self._on_any_provider(lambda process: process.run(path, batch, _LONGEST_RUN_SECONDS))

    def _on_any_provider(self, ask: Callable[[GpuProcess], Answer]) -> Answer:
        with self._lock:
            while self._process or self._untried:
                try:
                    self._process = self._process or GpuProcess(self._untried.pop(0), allow_software=True)
                    self.description = self._process.description
                    return ask(self._process)
                except GpuFault as fault:
                    self._process = None
                    self._faults.append(str(fault))
        raise HeraError(f"The networks could not run on the GPU, so choose the CPU. {' '.join(self._faults)}")


def _cure() -> str:
    try:
        metadata.version("onnxruntime-gpu")
    except metadata.PackageNotFoundError:
        return "Install the `gpu` extra and a graphics driver"
    return "The package onnxruntime has overwritten onnxruntime-gpu. Uninstall both and install only the second"
