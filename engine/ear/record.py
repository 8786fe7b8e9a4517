"""An ear's record: the ear as plain JSON. It passes from the worker, stands in `results.jsonl` and is kept in .blends.

docs/command-line.md says what each field means. Blender's panels read records, so this imports nothing heavy.
"""

from typing import Literal, NotRequired, TypedDict

Scale = Literal["measured", "assumed"]
# For each scale, the root-mean-square error of each measure, in mm or degrees.
ErrorBars = dict[str, dict[str, float]]


class MeasuresRecord(TypedDict):
    """The part of a record that a table of measures shows."""

    side: Literal["left", "right"]
    confidence: float
    measures: dict[str, float]
    errors: NotRequired[dict[str, float]]  # Format 1 has none.
    scale: Scale
    estimated: list[str]


class FrameRecord(TypedDict):
    """How an ear lies in one frame of a video."""

    time: float
    pose: list[float]
    camera_distance: float | None
    covered: list[int]
    reduction: int  # the video's own pixels for each that HERA read, along a side


class EarRecord(MeasuresRecord):
    advice: str
    landmarks: list[list[float]]
    shape: list[float]
    colour: list[float]
    error_bars: NotRequired[ErrorBars]  # Format 1 has none.
    model: str
    detail: list[list[float]]
    covered: list[int]

    # Only from a photo.
    box: NotRequired[list[float]]
    pose: NotRequired[list[float]]
    camera_distance: NotRequired[float | None]
    angles: NotRequired[list[list[float]]]
    next_angle: NotRequired[list[float] | None]
    coverage: NotRequired[str]
    tint: NotRequired[list[float]]  # only for one of a pair
    thinned: NotRequired[bool]  # only if it is true

    # Only from a video.
    time: NotRequired[float]
    frames: NotRequired[list[FrameRecord]]

    # Only from a scan.
    distance: NotRequired[float]
    to_scan: NotRequired[list[list[float]]]
    size: NotRequired[float]

    # Only from a batch: the path of each format's file, below the output folder.
    files: NotRequired[dict[str, str]]

    # Only with the format `hrtf-head`.
    microphone_faces: NotRequired[dict[str, int]]  # for each side, counted from 0
    head_width: NotRequired[float]


def is_from_scan(record: EarRecord) -> bool:
    return "to_scan" in record
