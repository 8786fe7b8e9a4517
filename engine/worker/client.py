"""Starts the worker, keeps it warm and passes photos to it."""

import base64
import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from ..errors import HeraError
from ..model import ear_model
from ..model.ear import Ear
from ..pipeline.settings import SHIPPED_WEIGHTS, Device, Settings

_ENGINE = Path(__file__).resolve().parents[1]


class Worker:
    """Stands in for a `Reconstructor`. Either call it, or `submit` a photo and `poll` until the ears come."""

    def __init__(self, weights: Path = SHIPPED_WEIGHTS, device: Device = "auto") -> None:
        self.weights, self.wanted_device = weights, device
        self.progress, self.step = 0.0, ""
        self._device = ""
        self._process: subprocess.Popen[str] | None = None
        self._requests: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()

    @cached_property
    def model(self) -> ear_model.EarModel:
        return ear_model.EarModel.load(self.weights / ear_model.FILE_NAME)

    @property
    def device(self) -> str:
        if not self._device:
            self(None, Settings())
        return self._device

    def __call__(self, photo: Path | bytes | None, settings: Settings) -> list[Ear]:
        self.submit(photo, settings)
        try:
            while (ears := self.poll(wait=0.2)) is None:
                pass
        except KeyboardInterrupt:
            self.stop()
            raise
        return ears

    def submit(self, photo: Path | bytes | None, settings: Settings) -> None:
        """Start on a file, or a file's bytes. Without a photo, the worker only loads the networks."""
        if self._process is None or self._process.poll() is not None:
            self._start()
        request = {"weights": str(self.weights.absolute()), "device": self.wanted_device, "settings": asdict(settings)}
        if isinstance(photo, bytes):
            request["bytes"] = base64.b64encode(photo).decode("ascii")
        elif photo is not None:
            request["path"] = str(photo.absolute())
        self.progress, self.step = 0.05, "Starting"
        self._requests.put(request)

    def poll(self, wait: float = 0.0) -> list[Ear] | None:
        """The ears, or None while the worker is still busy."""
        with contextlib.suppress(queue.Empty):
            while (reply := self._replies.get(timeout=wait)) is not None and "progress" in reply:
                self.progress, self.step = reply["progress"], reply["step"]
            if reply is None:
                self.stop()
                raise HeraError(
                    "The worker process stopped. The console may say why. If it happens again, choose the CPU."
                )
            if "error" in reply:
                raise HeraError(reply["error"])
            self._device = reply["device"]
            return [Ear.from_record(record, self.model) for record in reply["ears"]]
        return None

    def stop(self) -> None:
        """End the process, and whatever it is doing. The next photo starts another."""
        if self._process is not None:
            self._requests.put(None)
            self._process.kill()
            self._process.wait()
            self._process = None

    def _start(self) -> None:
        self.stop()
        # The worker must find the same libraries as this process, among them the extension's wheels.
        search_path = os.pathsep.join([str(_ENGINE.parent), *filter(None, sys.path)])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-s", "-m", f"{_ENGINE.name}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": search_path},
            encoding="ascii",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests, self._replies = queue.SimpleQueue(), queue.SimpleQueue()
        threading.Thread(target=_write_lines, args=(self._requests, self._process.stdin), daemon=True).start()
        threading.Thread(target=_read_lines, args=(self._process.stdout, self._replies), daemon=True).start()


def _write_lines(requests: queue.SimpleQueue[dict[str, Any] | None], pipe: IO[str]) -> None:
    # A broken pipe means that the worker has died, which the reader reports.
    with contextlib.suppress(OSError), pipe:
        while (request := requests.get()) is not None:
            print(json.dumps(request), file=pipe, flush=True)


def _read_lines(pipe: IO[str], replies: queue.SimpleQueue[dict[str, Any] | None]) -> None:
    try:
        with pipe:
            for line in pipe:
                replies.put(json.loads(line))
    finally:
        replies.put(None)
