"""What the benchmarks share."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable


def seconds(work: Callable[[], object], repeats: int, warm_ups: int = 1) -> float:
    """The median time of a call."""
    times = []
    for _ in range(warm_ups + repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[warm_ups:])
