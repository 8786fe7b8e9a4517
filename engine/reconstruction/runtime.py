"""Runs the networks with ONNX Runtime: on the CPU, or on a GPU that is insisted on or has proved to be faster."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from ..errors import HeraError
from ..geometry.arrays import Array
from ..weight_files import SHIPPED_WEIGHTS
from .gpu.insisted import InsistedGpu
from .gpu.optional import OptionalGpu
from .quantised import file_for_cpu
from .sessions import Batch, Session, open_session, run_session, session_options
from .settings import Device


class Runtime:
    """A set of networks. Each is loaded when it is first needed."""

    def __init__(self, files: dict[str, Path], device: Device = "auto", threads: int = 0) -> None:
        """`files` has each network's file by its name. With `threads` at 0, every core is used."""
        if device not in get_args(Device):
            raise HeraError(f"The device is auto, cpu or gpu, not {device!r}.")
        self._files = files
        self._threads = threads
        self._cpu_sessions: dict[str, Session] = {}
        for network, path in files.items():
            if not path.is_file():
                raise HeraError(f"The network {path} is missing.")
            if path.parent != SHIPPED_WEIGHTS:
                self._cpu_session(network)  # A user's faulty network is reported now, and blamed on no photo.
        self._insisted_gpu = InsistedGpu(next(iter(files.values()))) if device == "gpu" else None
        self._optional_gpu = OptionalGpu(threads) if device == "auto" else None
        self.description = self._insisted_gpu.description if self._insisted_gpu else "CPU"  # of the latest run

    def run(self, network: str, image: Array, **others: Array) -> list[Array]:
        """A network's outputs for one (H, W, C) image, and any other inputs that it takes."""
        inputs = {"images": image.transpose(2, 0, 1), **others}
        outputs = self.run_batch(network, {name: values[None] for name, values in inputs.items()})
        return [output[0] for output in outputs]

    def run_batch(self, network: str, batch: Batch) -> list[Array]:
        """A network's outputs for inputs that are laid out as its graph takes them."""
        path = self._files[network]
        if self._insisted_gpu:
            outputs = self._insisted_gpu.run(path, batch)
            self.description = self._insisted_gpu.description
            return outputs
        gpu = self._optional_gpu
        if gpu is None:
            return self._run_on_cpu(network, batch)[0]
        answer = gpu.run(path, batch)
        if answer is None:
            answer, seconds = self._run_on_cpu(network, batch)
            gpu.note_cpu_run(path, batch, seconds)
        self.description = gpu.description
        return answer

    def has_output(self, network: str, name: str) -> bool:
        return network in self._files and any(each.name == name for each in self._cpu_session(network).get_outputs())

    def input_size(self, network: str) -> int:
        return int(self._cpu_session(network).get_inputs()[0].shape[-1])

    def _run_on_cpu(self, network: str, batch: Batch) -> tuple[list[Array], float]:
        """The outputs, and the seconds that they took without the network's loading."""
        session = self._cpu_session(network)
        start = time.perf_counter()
        with _errors_in_words(self._files[network]):
            outputs = run_session(session, batch)
        return outputs, time.perf_counter() - start

    def _cpu_session(self, network: str) -> Session:
        if network not in self._cpu_sessions:
            path = file_for_cpu(self._files[network])
            with _errors_in_words(path):
                self._cpu_sessions[network] = open_session(path, session_options(self._threads))
        return self._cpu_sessions[network]


@contextmanager
def _errors_in_words(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise HeraError(f"The network {path.name} could not run on the CPU: {error}") from error
