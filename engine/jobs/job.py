"""A job, which a worker is asked to do, and the result that it sends back."""

import traceback
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ..ear.record import EarRecord
from ..errors import HeraError
from ..outputs.finish import Finish
from ..outputs.hrtf.settings import HeadSettings
from ..reconstruction.settings import Device, ScanSettings, Settings

SourceKind = Literal["photo", "scan"]
Shared = Literal["nothing", "ear", "person"]  # what a job's inputs have in common
Status = Literal["ok", "no_ear", "error"]


def cause_of(error: Exception) -> str:
    """Put an error into words. For one that nobody foresaw, they hold what a report of the bug needs."""
    if isinstance(error, HeraError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There was not enough memory."
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"Unexpected {type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"


@dataclass(frozen=True)
class Job:
    """A batch hashes the repr into each row's fingerprint, so a change to the fields makes finished batches rerun."""

    inputs: list[str | bytes]  # paths, or photos' files and packed scans. With none, the networks are only loaded.
    settings: Settings = field(default_factory=Settings)
    shared: Shared = "nothing"
    formats: tuple[str, ...] = ()  # names from `outputs.formats`
    finish: Finish = field(default_factory=Finish)
    head: HeadSettings = field(default_factory=HeadSettings)
    weights: str | None = None  # a folder, or None for the worker's own shipped weights
    device: Device = "auto"
    threads: int = 0  # for the networks. 0 leaves the number to the runtime.
    scan: ScanSettings | None = None  # With these, the inputs are scans and not photos.
    names: list[str] = field(default_factory=list)  # of the inputs' files. By default, paths give them.
    returns_frames: bool = False  # whether the outcome of a video holds the frames that were fitted
    frame_times: list[float] = field(default_factory=list)  # With these, the job is only to read a video's frames.

    def name_of(self, number: int) -> str:
        if self.names:
            return self.names[number]
        source = self.inputs[number]
        return Path(source).name if isinstance(source, str) else f"photo {number + 1}"

    @property
    def kind(self) -> SourceKind:
        return "scan" if self.scan else "photo"

    def after_a_crash(self) -> "Job":
        """Move the job to the CPU, since a driver may have caused the crash, unless the GPU was insisted on."""
        return replace(self, device="cpu") if self.device == "auto" else self

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Job":
        """Rebuild a job that has travelled as JSON."""
        return replace(
            cls(**fields),
            settings=Settings(**fields["settings"]),
            finish=Finish(**fields["finish"]),
            head=HeadSettings(**fields["head"]),
            scan=ScanSettings(**fields["scan"]) if fields["scan"] else None,
        )


@dataclass
class Outcome:
    """What came of one photo, video or scan."""

    status: Status
    message: str = ""
    ears: list[EarRecord] = field(default_factory=list)
    files: list[dict[str, bytes]] = field(default_factory=list)  # for each ear, the content of each format
    companions: dict[str, bytes] = field(default_factory=dict)  # files that those refer to, by their own names
    frames: dict[str, bytes] = field(default_factory=dict)  # a video's fitted frames as JPEG, by `str` of their times


@dataclass(frozen=True)
class Result:
    device: str  # where the networks ran, in words. It is empty if the job never ran to its end.
    outcomes: list[Outcome]  # one for each input

    @classmethod
    def failed(cls, job: Job, message: str) -> "Result":
        return cls(device="", outcomes=[Outcome("error", message) for _ in job.inputs])

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Result":
        """Rebuild a result that has travelled as JSON."""
        return cls(fields["device"], [Outcome(**outcome) for outcome in fields["outcomes"]])
