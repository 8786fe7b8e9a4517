"""The device `auto`: everything starts on the CPU, and a GPU gets only what it has been seen to do right, and sooner.

A task is one network at one size of input. Once the CPU has spent a while on a task, a thread repeats the latest run
on the GPU as a trial. No photo waits for that, or for the GPU to start.
"""

import atexit
import os
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ..sessions import Batch, open_session, run_session, session_options
from .process import GpuFault, GpuProcess
from .providers import Provider, available_providers, set_up_in_words
from .verdicts import remember, standing_verdicts, withdraw

# A GPU takes about a second to start, so it cannot repay less work than this on the CPU.
_SECONDS_BEFORE_ANY_TRIAL = 1.0
_SECONDS_BEFORE_A_TASKS_TRIAL = 0.2

_LONGEST_FIRST_RUN_SECONDS = 30.0  # It opens the driver and compiles shaders.
_UNFINISHED_LIFE_SECONDS = 3600
_LONGEST_RUN_SECONDS = 3.0  # on top of the time that would be hopeless
_ENDING_SECONDS = 2.0
_TIMED_RUNS = 5
_WINNING_SHARE = 0.8  # of the CPU's time
_HOPELESS_FACTOR = 5  # times the CPU's time, on top of the latency
_LATENCY_SECONDS = 0.05
_MOST_NETWORKS_LOST = 2  # before any is won
_MOST_CREDIT_SECONDS = 0.5
_TOLERANCE = 0.01  # of an output's largest value


class _TaskName(NamedTuple):
    path: Path
    shapes: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, path: Path, batch: Batch) -> "_TaskName":
        return cls(path, tuple(values.shape for values in batch.values()))


@dataclass
class _Task:
    cpu_runs: int = 0
    cpu_total_seconds: float = 0.0
    was_tried: bool = False
    credit_seconds: float = 0.0  # how much the GPU may yet lose to the CPU. The task is the GPU's while there is some.

    @property
    def cpu_seconds(self) -> float:
        return self.cpu_total_seconds / self.cpu_runs

    @property
    def hopeless_seconds(self) -> float:
        return _LATENCY_SECONDS + _HOPELESS_FACTOR * self.cpu_seconds


class OptionalGpu:
    def __init__(self, cpu_threads: int) -> None:
        self.description = "CPU"
        self._cpu_threads = cpu_threads
        self._tasks: defaultdict[_TaskName, _Task] = defaultdict(_Task)
        self._cpu_total_seconds = 0.0
        self._untried: list[Provider] | None = None  # None until they have been looked for
        self._process: GpuProcess | None = None
        self._has_won = False
        self._networks_lost: set[Path] = set()
        self._in_use = threading.Lock()  # Nobody waits for it: the CPU is there.
        self._owner = os.getpid()

    def run(self, path: Path, batch: Batch) -> list[Array] | None:
        """The network's outputs, or None if this run is left to the CPU."""
        task = self._tasks[_TaskName.of(path, batch)]
        if task.credit_seconds <= 0 or not self._take():
            return None
        try:
            if self._process is None:
                return None
            outputs, seconds = _timed_run(self._process, path, batch, task)
            # Another program may take the GPU over, as a render does.
            task.credit_seconds = min(task.credit_seconds + task.cpu_seconds - seconds, _MOST_CREDIT_SECONDS)
            self.description = self._process.description if task.credit_seconds > 0 else "CPU"
            return outputs
        except GpuFault as fault:
            self._give_up(str(fault))
            self.description = "CPU, after the GPU failed"
            return None
        finally:
            self._in_use.release()

    def note_cpu_run(self, path: Path, batch: Batch, seconds: float) -> None:
        """Count a run, and start its trial if that is due."""
        task = self._tasks[_TaskName.of(path, batch)]
        task.cpu_runs += 1
        task.cpu_total_seconds += seconds
        self._cpu_total_seconds += seconds
        is_due = (
            not task.was_tried
            and task.cpu_total_seconds >= _SECONDS_BEFORE_A_TASKS_TRIAL
            and self._cpu_total_seconds >= _SECONDS_BEFORE_ANY_TRIAL
        )
        if is_due and self._has_a_provider() and self._take():
            inputs = {name: values.copy() for name, values in batch.items()}  # The caller may change its own.
            threading.Thread(target=self._hold_trial, args=(path, inputs, task), daemon=True).start()

    def _take(self) -> bool:
        # A forked copy of this object shares the pipes, but has none of the threads that serve them.
        return os.getpid() == self._owner and self._in_use.acquire(blocking=False)

    def _has_a_provider(self) -> bool:
        if self._untried is None:
            self._untried = [provider for provider in available_providers() if not self._was_given_up(provider)]
        return bool(self._process or self._untried)

    def _was_given_up(self, provider: Provider) -> bool:
        return not standing_verdicts().keys().isdisjoint([set_up_in_words(provider), self._contest(provider)])

    def _contest(self, provider: Provider) -> str:
        """A GPU that loses to all the cores may still beat the one that a batch's worker has."""
        return f"{set_up_in_words(provider)} against {self._cpu_threads or 'all'} of the CPU's threads"

    def _hold_trial(self, path: Path, batch: Batch, task: _Task) -> None:
        atexit.register(self._end_trial)
        try:
            is_first = self._process is None
            if self._process is None:
                if not self._untried:
                    return
                self._process = GpuProcess(self._untried.pop(0), allow_software=False)
            provider = self._process.provider
            if is_first:
                # Else every program that ends before a slow GPU has answered would pay for another start.
                remember(set_up_in_words(provider), f"{provider}'s trial has not finished.", _UNFINISHED_LIFE_SECONDS)
            task.was_tried = True
            seconds = _trial_seconds(self._process, path, batch, task)
            if is_first:
                withdraw(set_up_in_words(provider))
            self._judge(self._process, path, task, seconds)
        except GpuFault as fault:
            if threading.main_thread().is_alive():  # Else the program's own end has stopped the GPU's process.
                self._give_up(str(fault))
        finally:
            atexit.unregister(self._end_trial)
            self._in_use.release()

    def _end_trial(self) -> None:
        """Python may abort if it ends while a thread is inside ONNX Runtime."""
        if process := self._process:
            process.stop()
        self._in_use.acquire(timeout=_ENDING_SECONDS)

    def _judge(self, process: GpuProcess, path: Path, task: _Task, seconds: float) -> None:
        if seconds < _WINNING_SHARE * task.cpu_seconds:
            task.credit_seconds = _MOST_CREDIT_SECONDS
            self._has_won = True
        if self._has_won:
            return
        self._networks_lost.add(path)
        reason = f"{process.provider} took {seconds * 1000:.0f} ms where the CPU took {task.cpu_seconds * 1000:.0f}."
        if seconds > task.hopeless_seconds:
            self._give_up(reason)
        elif len(self._networks_lost) >= _MOST_NETWORKS_LOST:
            self._give_up(reason, self._contest(process.provider))

    def _give_up(self, reason: str, set_up: str | None = None) -> None:
        """Drop the provider, and leave every task open to the next one."""
        if self._process:
            remember(set_up or set_up_in_words(self._process.provider), reason)
            self._process.stop()
        self._process = None
        self._has_won = False
        self._networks_lost.clear()
        for task in list(self._tasks.values()):
            task.was_tried = False
            task.credit_seconds = 0.0


def _trial_seconds(process: GpuProcess, path: Path, batch: Batch, task: _Task) -> float:
    """How long the GPU takes for a run, once it is warm. Raises GpuFault if its outputs are not the CPU's."""
    outputs = process.run(path, batch, _LONGEST_FIRST_RUN_SECONDS)
    # The CPU's own runs may be of the network's int8 twin, which is no exact reference.
    expected = run_session(open_session(path, session_options(threads=1)), batch)
    if not all(map(_agrees, outputs, expected)):
        raise GpuFault(f"{process.provider} gave other results than the CPU.")
    times = []
    for _ in range(_TIMED_RUNS):
        times.append(_timed_run(process, path, batch, task)[1])
        if len(times) > 1 and min(times) > task.hopeless_seconds:
            break
    return float(np.median(times))


def _timed_run(process: GpuProcess, path: Path, batch: Batch, task: _Task) -> tuple[list[Array], float]:
    start = time.perf_counter()
    outputs = process.run(path, batch, round(_LONGEST_RUN_SECONDS + task.hopeless_seconds, 1))
    return outputs, time.perf_counter() - start


def _agrees(output: Array, expected: Array) -> bool:
    limit = _TOLERANCE * max(np.abs(expected).max(), 1.0)
    return output.shape == expected.shape and bool(np.abs(output - expected).max() <= limit)
