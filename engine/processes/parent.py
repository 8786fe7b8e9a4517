"""The parent process, as its child sees it: requests come on standard input, and replies leave on standard output."""

import os
import signal
import sys
from collections.abc import Iterator
from typing import Any

from .messages import receive, send


class Parent:
    def __init__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
        # Libraries print to standard output, so the replies get a channel of their own.
        self._replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def requests(self) -> Iterator[dict[str, Any]]:
        """They end when the pipe closes, so a child cannot outlive the program that started it."""
        while (request := receive(sys.stdin.buffer)) is not None:
            yield request

    def reply(self, message: object) -> None:
        try:
            send(self._replies, message)
        except OSError:  # Nobody is listening any more.
            os._exit(0)
