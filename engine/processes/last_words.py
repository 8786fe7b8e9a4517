"""Keeps the end of what a child process prints, to say why it died. On Windows it has no console to print to."""

import signal
import subprocess
import threading
from collections import deque
from typing import IO

_MOST_LINES = 3
_LONGEST_LINE = 500  # characters
_ENDING_SECONDS = 2.0  # A process closes its pipes a moment before it has ended.
_KILLED = -9
_FIRST_WINDOWS_FAULT = 0xC0000000  # Exit codes from here on are known by their hexadecimal form.


class LastWords:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._lines: deque[str] = deque(maxlen=_MOST_LINES)
        self._listener = threading.Thread(target=self._listen, args=(process.stderr,), daemon=True)
        self._listener.start()

    def forget(self) -> None:
        """Drop what was printed during earlier jobs."""
        self._lines.clear()

    def of_the_death(self) -> str:
        """Say how the process ended, and what it printed last."""
        try:
            ending = _ending(self._process.wait(_ENDING_SECONDS))
            self._listener.join(_ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            ending = "It gave no proper answer."
        words = " ".join(self._lines.copy())
        return f"{ending} Its last words: {words}" if words else ending

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe:
            for raw_line in pipe:
                # Some of Windows' libraries print wide characters, of which every other byte is NUL.
                line = raw_line.replace(b"\0", b"").decode(errors="replace").rstrip()
                is_stack = line.startswith(("  ", "Traceback"))
                if line and not is_stack:
                    self._lines.append(line[:_LONGEST_LINE])


def _ending(exit_code: int) -> str:
    if exit_code == _KILLED:
        return "It was killed, as happens when memory runs out."
    if exit_code < 0:
        return f"It ended on a signal: {signal.strsignal(-exit_code)}."
    if exit_code >= _FIRST_WINDOWS_FAULT:
        return f"Its exit code was 0x{exit_code:X}."
    return f"Its exit code was {exit_code}."
