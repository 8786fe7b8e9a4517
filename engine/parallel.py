"""Independent pieces of work, spread over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_every_core(work: Callable[[Item], Outcome], items: Sequence[Item], label: str) -> list[Outcome]:
    """The outcomes in the items' order. `work` must be a function that a new process can import."""
    if not items:
        return []
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with ProcessPoolExecutor(min(usable_cores(), len(items)), get_context("spawn")) as pool:
        return list(tqdm(pool.map(work, items), label, len(items), mininterval=2))
