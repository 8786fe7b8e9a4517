"""Starts a worker, keeps it warm and passes jobs to it."""

import queue

from ...errors import HeraError
from ...processes.child import WAKE_SECONDS, Child
from ..job import Job, Result


class WorkerStopped(HeraError):
    """The process was stopped, or it crashed on both attempts at a job."""


class Worker:
    """Either call it with a job, or `submit` the job and `poll` until the result comes.

    If the process crashes, the job is tried once more in a new one. It and all later jobs are then as
    `Job.after_a_crash` has them, since what crashed once would crash again.
    """

    def __init__(self) -> None:
        self.progress = 0.0  # the share of the job that is done
        self.step = ""  # what is being done, in words
        self.has_crashed = False  # on the latest job
        self.has_ever_crashed = False
        self._unfinished_job: Job | None = None
        self._process: Child | None = None

    def __call__(self, job: Job) -> Result:
        self.submit(job)
        return self.wait()

    def submit(self, job: Job) -> None:
        self.has_crashed = False
        self._send(job.after_a_crash() if self.has_ever_crashed else job)

    def wait(self) -> Result:
        """Wait for the result of the job that was submitted."""
        try:
            result = None
            while result is None:
                result = self.poll(wait=WAKE_SECONDS)
            return result
        except KeyboardInterrupt:
            self.stop()
            raise

    def poll(self, wait: float = 0.0) -> Result | None:
        """Return the result, or None if the worker is still busy and has been silent for `wait` seconds."""
        while True:
            process = self._process
            try:
                reply = process.replies.get(timeout=wait) if process else None
            except queue.Empty:
                return None
            if reply is None:
                self._retry_or_give_up()
            elif "progress" in reply:
                self.progress = reply["progress"]
                self.step = reply["step"]
            else:
                self._unfinished_job = None
                if "error" in reply:
                    raise HeraError(reply["error"])
                return Result.from_fields(reply)

    def stop(self) -> None:
        """End the process, and abandon its job. The next job starts another."""
        # The job goes first, or a thread that is polling would take the kill for a crash.
        self._unfinished_job = None
        process = self._process
        self._process = None
        if process is not None:
            process.stop()

    def _retry_or_give_up(self) -> None:
        job = self._unfinished_job
        process = self._process
        if job is None or process is None:
            self.stop()
            raise WorkerStopped("The worker process was stopped.")
        if self.has_crashed:
            death = process.last_words.of_the_death()
            self.stop()
            raise WorkerStopped(f"The worker process died twice. {death}")
        self.stop()
        self.has_crashed = True
        self.has_ever_crashed = True
        self._send(job.after_a_crash())

    def _send(self, job: Job) -> None:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = Child("jobs.worker")
        else:
            self._process.last_words.forget()
        self.progress = 0.05
        self.step = "Starting"
        self._unfinished_job = job
        self._process.requests.put(job)
