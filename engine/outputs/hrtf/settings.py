"""Which head the ears go on. Jobs and panels read this, so it imports nothing heavy."""

from dataclasses import dataclass

from ...errors import HeraError

AVERAGE_WIDTH_MM = 146.0
LEAST_WIDTH_MM = 100.0
MOST_WIDTH_MM = 200.0


@dataclass(frozen=True)
class HeadSettings:
    width: float | None = None  # mm, from just in front of one tragus to the other
    scan: str | None = None  # the path of a scan of the person's head
    scan_digest: str = ""  # of its content, so that a batch knows when it has changed

    def __post_init__(self) -> None:
        if self.width is not None and not LEAST_WIDTH_MM <= self.width <= MOST_WIDTH_MM:
            raise HeraError(
                f"A head's width is from {LEAST_WIDTH_MM:g} to {MOST_WIDTH_MM:g} mm, not {self.width:g}. "
                "Measure it straight across, from just in front of one ear to the other."
            )
