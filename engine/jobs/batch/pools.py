"""A batch's jobs run in a pool: either worker processes on this machine, or a Dask cluster."""

import os
import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from ...errors import HeraError
from ...parallel import usable_cores
from ..job import Job, Result
from ..worker.client import Worker

_CONNECT_SECONDS = 10

WaitForResult = Callable[[], Result]


class Pool(Protocol):
    size: int  # how many jobs run at once

    def submit(self, job: Job) -> WaitForResult:
        """Start a job, and return a function that waits for its result."""

    def close(self) -> None: ...


class LocalPool:
    """Each job takes a thread, which borrows an idle worker process and waits for it.

    The first worker owns the GPU. The others run on the CPU, since each would pay for the GPU's start-up and memory.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size)
        self._workers = [Worker() for _ in range(size)]
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def submit(self, job: Job) -> WaitForResult:
        cores_each = max(1, usable_cores() // self.size)
        return self._threads.submit(self._run, replace(job, threads=cores_each)).result

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()

    def _run(self, job: Job) -> Result:
        worker = self._idle.get()
        if worker is not self._workers[0]:
            job = replace(job, device="cpu")
        try:
            return worker(job)
        except HeraError as error:
            if not job.inputs:
                raise  # There is no row that could report it.
            return Result.failed(job, str(error))
        finally:
            self._idle.put(worker)


class ClusterPool:
    """Photos and results travel with the jobs, so the machines need no folder in common."""

    def __init__(self, address: str) -> None:
        from distributed import Client

        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise HeraError(f"There is no Dask cluster with workers at {address}: {error}") from error
        self.size = sum(self._client.nthreads().values())

    def submit(self, job: Job) -> WaitForResult:
        from distributed import KilledWorker

        from ..worker.work import work

        try:
            contents: list[str | bytes] = [Path(os.fsdecode(photo)).read_bytes() for photo in job.inputs]
        except OSError as error:
            failure = Result.failed(job, f"The photo cannot be read: {error.strerror}.")
            return lambda: failure
        names = [job.name_of(number) for number in range(len(contents))]
        future = self._client.submit(work, replace(job, inputs=contents, names=names, threads=1), pure=False)

        def wait() -> Result:
            try:
                return future.result()
            except KilledWorker:
                return Result.failed(job, "Several of the cluster's workers stopped on this photo.")

        return wait

    def close(self) -> None:
        self._client.close()
