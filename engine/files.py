"""Writing files without losing any, and knowing which can be read."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import SupportsInt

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
    # Named after its target, so that a rerun takes over what a killed run left.
    partial = path.with_name(f".hera-{hashlib.sha256(bytes(path.absolute())).hexdigest()[:12]}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_version(found: SupportsInt, known: int, source: object) -> None:
    if int(found) > known:
        raise HeraError(f"{source} was written by a newer HERA. Update HERA to use it.")
