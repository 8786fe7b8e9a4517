"""A child process, as its parent sees it."""

import contextlib
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from .last_words import LastWords
from .messages import receive, send

WAKE_SECONDS = 0.2  # A wait without end would be deaf to Ctrl-C on Windows.

_ENGINE = Path(__file__).resolve().parents[1]
# Our matrices are small, and idle BLAS threads spin on the cores that the networks need.
_ONE_BLAS_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
# glibc would hand each large array back to the system, and fault its pages in again for the next photo.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
_PRINT_IN_UTF8 = {"PYTHONIOENCODING": "utf-8"}  # Windows would take its code page for a pipe.
_DYING_SECONDS = 2.0  # A process that is stuck in a driver can outlast its kill.

# In either queue, None marks the end.
Requests = queue.SimpleQueue[object]
Replies = queue.SimpleQueue[dict[str, Any] | None]


class Child(subprocess.Popen[bytes]):
    """Threads serve its pipes, so that neither a large request nor a slow reply blocks the caller."""

    def __init__(self, module: str, defaults: Mapping[str, str] | None = None) -> None:
        """`module` is a dotted name below the engine. `defaults` are for variables that the environment lacks."""
        # The child must find the same libraries as this process, among them the extension's wheels.
        search_path = os.pathsep.join([str(_ENGINE.parent), *filter(None, sys.path)])
        overrides = _ONE_BLAS_THREAD | _PRINT_IN_UTF8 | {"PYTHONPATH": search_path}
        super().__init__(
            # -P and -s keep the working folder and the user's own packages off the path.
            [sys.executable, "-P", "-s", "-m", f"{_ENGINE.name}.{module}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**_KEEP_FREED_MEMORY, **(defaults or {}), **os.environ, **overrides},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.last_words = LastWords(self)
        self.requests = Requests()
        self.replies = Replies()
        threading.Thread(target=_send_all, args=(self.requests, self.stdin), daemon=True).start()
        threading.Thread(target=_receive_all, args=(self.stdout, self.replies), daemon=True).start()

    def stop(self) -> None:
        self.requests.put(None)
        self.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(_DYING_SECONDS)


def _send_all(requests: Requests, pipe: IO[bytes]) -> None:
    # A broken pipe means that the child has died, which the reader reports.
    with contextlib.suppress(OSError), pipe:
        while (request := requests.get()) is not None:
            send(pipe, request)


def _receive_all(pipe: IO[bytes], replies: Replies) -> None:
    try:
        with pipe:
            while (reply := receive(pipe)) is not None:
                replies.put(reply)
    finally:
        replies.put(None)
