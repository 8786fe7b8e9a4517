"""One person's ear: the result of a reconstruction."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import HeraError
from ..geometry.arrays import Array
from ..geometry.camera import Pose, Side, project
from .ear_model import PARAMETER_COUNT, EarModel
from .frames import canal_position, model_to_head
from .landmarks import bounding_box


@dataclass(frozen=True, eq=False)
class Ear:
    model: EarModel = field(repr=False)
    side: Side
    confidence: float
    pose: Pose  # its scale is in pixels per mm of this ear
    shape: Array = field(repr=False)  # 40 standard deviations
    colour: Array = field(repr=False)
    measured_height: float | None = None  # mm, where the user knows it

    @classmethod
    def mean(cls, model: EarModel, side: Side) -> "Ear":
        return cls(model, side, 1.0, Pose(0, 0, 0, 0, 0, 1), np.zeros(PARAMETER_COUNT), np.zeros(PARAMETER_COUNT))

    @cached_property
    def size(self) -> float:
        """This ear's mm for one of the model's."""
        return 1.0 if self.measured_height is None else self.measured_height / self.model.height(self.shape)

    @property
    def height(self) -> float:
        return self.size * self.model.height(self.shape)

    @cached_property
    def _surface(self) -> Array:
        return self.size * self.model.vertices(self.shape)

    @cached_property
    def vertices(self) -> Array:
        """(V, 3) mm in the head frame."""
        return self._surface @ model_to_head(self.side).T + canal_position(self.side)

    @property
    def modes(self) -> Array:
        """(40, V, 3) mm in the head frame: how one step of each shape value moves the vertices."""
        return self.model.modes @ (self.size * model_to_head(self.side).T).astype(np.float32)

    @property
    def faces(self) -> Array:
        """(F, K) polygons, anticlockwise from outside."""
        return self.model.faces if self.side == "right" else np.roll(self.model.faces[:, ::-1], 1, axis=1)

    @property
    def colours(self) -> Array:
        """(V, 3) sRGB from 0 to 1."""
        return self.model.colours(self.colour)

    @cached_property
    def pixels(self) -> Array:
        """(V, 2) where each vertex lies in the photo."""
        return project(self._surface, self.pose, self.side)

    @cached_property
    def landmarks(self) -> Array:
        """(55, 2) pixels."""
        return self.pixels[self.model.landmarks].astype(float)

    @cached_property
    def box(self) -> Array:
        return bounding_box(
            self.pixels[np.r_[self.model.landmarks, self.model.parts["Helix"], self.model.parts["Lobe"]]]
        ).astype(float)

    def to_record(self) -> dict[str, Any]:
        """The ear as it stands in `results.jsonl`."""
        return {
            "side": self.side,
            "confidence": round(self.confidence, 4),
            "box": self.box.round(2).tolist(),
            "landmarks": self.landmarks.round(2).tolist(),
            "pose": [float(value) for value in self.pose],
            "shape": self.shape.astype(float).round(5).tolist(),
            "colour": self.colour.astype(float).round(5).tolist(),
            "measures": {"d5": round(self.height, 3)},
            "scale": "assumed" if self.measured_height is None else "measured",
            "model": self.model.id,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any], model: EarModel) -> "Ear":
        if record["model"] != model.id:
            raise HeraError(f"This ear was made with model {record['model']}, but the model in use is {model.id}.")
        height = record["measures"]["d5"] if record["scale"] == "measured" else None
        shape, colour = np.array(record["shape"]), np.array(record["colour"])
        return cls(model, record["side"], record["confidence"], Pose(*record["pose"]), shape, colour, height)
