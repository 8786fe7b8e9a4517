"""Writing files without losing any."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import HeraError


def unused(path: Path) -> Path:
    """The path, with its folder made, provided that nothing would be overwritten."""
    if path.exists():
        raise HeraError(f"{path} is there already. Remove it, or choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which takes `path`'s place if the block succeeds."""
    partial = path.with_name(f".hera-{os.getpid()}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
