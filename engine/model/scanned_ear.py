"""An ear that was fitted to a scan, and not to a photo."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.arrays import Array
from ..geometry.camera import Pose
from .ear import Ear
from .ear_model import EarModel
from .measures import UNKNOWN_IN_A_SCAN

# No photo shows it, but moving its landmarks in Blender needs a view.
SIDE_VIEW = Pose(azimuth=20, elevation=0, roll=0, x=320, y=360, scale=5)
SIDE_VIEW_SIZE = (640, 720)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScannedEar(Ear):
    to_scan: Array = field(repr=False)  # 4 x 4, from `vertices` to the scan's own coordinates
    distance: float  # the mean mm from the scanned pinna to the mesh
    scan_colours: Array | None = field(repr=False, default=None)  # (V, 3) sRGB

    @property
    def colours(self) -> Array:
        return super().colours if self.scan_colours is None else self.scan_colours

    @property
    def estimated(self) -> tuple[str, ...]:
        return UNKNOWN_IN_A_SCAN

    @cached_property
    def landmark_vertices(self) -> Array:
        return self.model.landmarks

    @cached_property
    def landmarks(self) -> Array:
        """(55, 3) mm in the head frame."""
        return self.vertices[self.landmark_vertices].astype(float)

    def _record_of_source(self) -> dict[str, Any]:
        return {"distance": round(self.distance, 4), "to_scan": self.to_scan.tolist(), "size": self.size}

    @classmethod
    def from_record(cls, record: dict[str, Any], model: EarModel) -> "ScannedEar":
        return cls(
            **cls._fields_of(record, model),
            pose=SIDE_VIEW,
            size=record["size"],
            is_measured=record["scale"] == "measured",
            to_scan=np.array(record["to_scan"]),
            distance=record["distance"],
        )
