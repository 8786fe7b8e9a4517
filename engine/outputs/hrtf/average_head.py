"""The bundled head, for a person who has no scan. `hera model head` builds it."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from ...errors import HeraError
from ...files import check_version, replacing
from ...geometry.arrays import Array
from ...geometry.camera import SIDES
from ...geometry.transforms import affine, transformed
from ...inputs.scan import Scan
from ...weight_files import SHIPPED_WEIGHTS
from .bare_head import BareHead, Pair, before_tragus
from .settings import AVERAGE_WIDTH_MM

FILE_NAME = "average_head.npz"
FORMAT_VERSION = 1
_TO_OTHER_SIDE = affine(np.diag([1.0, -1, 1]))


@dataclass(frozen=True)
class AverageHead:
    """It is closed and has no ears. It lies in the head frame, in mm. The fields' names are keys in its file."""

    vertices: Array  # (V, 3)
    triangles: Array  # (T, 3)
    right_placement: Array  # 4 x 4, from the model frame
    width: Array  # ()
    growth: Array  # (3,) A head that is r times as wide is, on average, r ** growth times as large along each axis.

    def for_ears(self, ears: Pair, width: float | None) -> BareHead:
        """Size the head, and move the ears apart until they give it this width. They keep their size and tilt."""
        width = width or AVERAGE_WIDTH_MM
        stretch = (width / self.width) ** self.growth
        placements = {}
        for side in SIDES:
            placement = self.right_placement.copy()
            placement[:3, 3] *= stretch
            placement[1, 3] -= width / 2 + transformed(before_tragus(ears[side]), placement)[1]
            placements[side] = placement if side == "right" else _TO_OTHER_SIDE @ placement
        return BareHead(Scan(self.vertices * stretch, self.triangles.astype(int)), placements)

    def save(self, path: Path) -> None:
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path = SHIPPED_WEIGHTS / FILE_NAME) -> "AverageHead":
        try:
            with np.load(path) as file:
                check_version(file["format_version"], FORMAT_VERSION, path)
                return cls(**{each.name: file[each.name] for each in fields(cls)})
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise HeraError(f"{path} is not a readable average head: {error}") from error
