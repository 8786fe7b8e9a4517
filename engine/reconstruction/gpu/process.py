"""The GPU's process, as its parent sees it. Every request has a time limit."""

import math
import queue
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...processes.child import WAKE_SECONDS, Child
from ..sessions import Batch
from .providers import Provider

# Vulkan's loader then hides the drivers that draw on the CPU, which are far slower than the CPU's own kernels.
_NO_SOFTWARE_VULKAN = {"VK_LOADER_DRIVERS_DISABLE": "*lvp*,*swiftshader*"}
_LONGEST_ERROR = 100  # characters


class GpuFault(Exception):
    """Its message is a sentence that names the provider, and says what went wrong."""


class GpuProcess:
    """It serves one thread at a time, and is of no more use after a `GpuFault`."""

    def __init__(self, provider: Provider, allow_software: bool) -> None:
        self.provider = provider
        self.description = f"GPU ({provider})"
        try:
            self._child = Child("reconstruction.gpu", None if allow_software else _NO_SOFTWARE_VULKAN)
        except OSError as error:
            raise GpuFault(f"{provider}'s process could not start: {error}.") from error
        self._request_count = 0
        self.stop = weakref.finalize(self, self._child.stop)

    def load(self, path: Path, seconds: float) -> None:
        self._ask(path, {}, seconds)

    def run(self, path: Path, batch: Batch, seconds: float) -> list[Array]:
        """The outputs of the network in that file, which is loaded if need be."""
        reply = self._ask(path, {name: packed(values) for name, values in batch.items()}, seconds)
        return [unpacked(output) for output in reply["outputs"]]

    def _ask(self, path: Path, inputs: dict[str, Any], seconds: float) -> dict[str, Any]:
        self._request_count += 1
        request = {"number": self._request_count, "provider": self.provider, "path": str(path), "inputs": inputs}
        self._child.requests.put(request)
        try:
            return self._reply(seconds)
        except GpuFault:
            self.stop()
            raise

    def _reply(self, seconds: float) -> dict[str, Any]:
        # The waits are counted, since a clock would run on while the computer sleeps or the program is paused.
        for _ in range(math.ceil(seconds / WAKE_SECONDS)):
            try:
                reply = self._child.replies.get(timeout=WAKE_SECONDS)
            except queue.Empty:
                continue
            if reply is None:
                raise GpuFault(f"{self.provider} crashed. {self._child.last_words.of_the_death()}")
            if "error" in reply:
                raise GpuFault(f"{self.provider} failed: {_gist(reply['error'])}")
            if reply["number"] == self._request_count:  # Ctrl-C can leave an earlier reply unread.
                return reply
        raise GpuFault(f"{self.provider} gave no answer in {seconds:g} s.")


def _gist(error: str) -> str:
    """ONNX Runtime says what went wrong last, after the places in its source."""
    words = " ".join(error.split())
    return words if len(words) <= _LONGEST_ERROR else "... " + words[-_LONGEST_ERROR:].partition(" ")[2]


def packed(values: Array) -> dict[str, Any]:
    """An array as part of a message."""
    return {"type": values.dtype.str, "shape": values.shape, "content": values.tobytes()}


def unpacked(fields: dict[str, Any]) -> Array:
    return np.frombuffer(fields["content"], fields["type"]).reshape(fields["shape"]).copy()
