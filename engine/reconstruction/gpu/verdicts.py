"""Remembers for a week why a GPU was given up, so that the panel, batches and Python do not each find out anew."""

import contextlib
import json
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

from ...files import write_whole

_FILE_NAME = "gpu-verdicts-1.json"  # Another format gets another number, so releases leave each other's alone.
_USUAL_LIFE_SECONDS = 7 * 24 * 3600  # A driver may have been mended since, or the GPU may just have been busy.


class Verdict(NamedTuple):
    reason: str
    until: float  # in seconds since 1970


def cache_folder() -> Path:
    """HERA's folder in the user's cache. It may not exist."""
    if chosen := os.environ.get("XDG_CACHE_HOME"):
        return Path(chosen, "hera")
    usual = {"win32": os.environ.get("LOCALAPPDATA", "~/AppData/Local"), "darwin": "~/Library/Caches"}
    # Unlike Path's, this `expanduser` does not raise for a user who has no home.
    return Path(os.path.expanduser(usual.get(sys.platform, "~/.cache")), "hera")  # noqa: PTH111


def standing_verdicts() -> dict[str, Verdict]:
    """Each is under the set-up that it is about, in words. A damaged file holds none."""
    try:
        stored = json.loads((cache_folder() / _FILE_NAME).read_bytes())
        verdicts = {set_up: Verdict(*fields) for set_up, fields in stored.items()}
        return {set_up: each for set_up, each in verdicts.items() if time.time() < each.until}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def remember(set_up: str, reason: str, life_seconds: float = _USUAL_LIFE_SECONDS) -> None:
    _store(standing_verdicts() | {set_up: Verdict(reason, time.time() + life_seconds)})


def withdraw(set_up: str) -> None:
    _store({other: verdict for other, verdict in standing_verdicts().items() if other != set_up})


def _store(verdicts: dict[str, Verdict]) -> None:
    with contextlib.suppress(OSError):  # Without a cache, the next process finds out for itself.
        cache_folder().mkdir(parents=True, exist_ok=True)
        write_whole(cache_folder() / _FILE_NAME, json.dumps(verdicts, indent=1).encode())


def forget_verdicts() -> None:
    (cache_folder() / _FILE_NAME).unlink(missing_ok=True)
