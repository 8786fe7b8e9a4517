"""What a user can ask of a reconstruction."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from ..errors import HeraError
from ..geometry.camera import SIDES, Side

Device = Literal["auto", "cpu", "gpu"]
Quality = Literal["best", "fast"]
Box = tuple[float, float, float, float]

_ENGINE = Path(__file__).resolve().parents[1]
# The wheel holds the weights inside the engine. A checkout and the extension hold them beside it.
SHIPPED_WEIGHTS = _ENGINE / "weights" if (_ENGINE / "weights").is_dir() else _ENGINE.parent / "weights"
DETECTOR_FILE, ENCODER_FILE = "detector.onnx", "encoder.onnx"
PAPER_ENCODER_FILE = "paper_encoder.onnx"
RUN_FILE = "run.json"
EAR_HEIGHTS_MM = (20.0, 150.0)
_SMALLEST_BOX = 8


@dataclass(frozen=True)
class Settings:
    box: Box | None = None  # x0, y0, x1, y1 round the pinna, in pixels of the upright photo
    side: Side | None = None
    ear_height: float | None = None  # mm
    quality: Quality = "best"

    def __post_init__(self) -> None:
        if self.box is not None:
            if len(self.box) != 4 or not all(map(math.isfinite, self.box)):
                raise HeraError("A box is four numbers: X0,Y0,X1,Y1.")
            if min(self.box[2] - self.box[0], self.box[3] - self.box[1]) < _SMALLEST_BOX:
                raise HeraError(f"A box is X0,Y0,X1,Y1 in pixels, at least {_SMALLEST_BOX} wide and tall.")
        if self.side not in (None, *SIDES):
            raise HeraError(f"The side is left or right, not {self.side!r}.")
        if self.quality not in get_args(Quality):
            raise HeraError(f"The quality is best or fast, not {self.quality!r}.")
        lowest, highest = EAR_HEIGHTS_MM
        if self.ear_height is not None and not lowest <= self.ear_height <= highest:
            raise HeraError(f"The ear height is in mm, from {lowest:g} to {highest:g}, not {self.ear_height:g}.")
