"""One person's ear: the result of a reconstruction."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import HeraError
from ..geometry.arrays import Array
from ..geometry.camera import Pose, Side, other_side, project
from . import detail as photo_detail
from . import measures
from .detail import NO_DETAIL, Detail
from .ear_model import PARAMETER_COUNT, SHAPE_NAMES, EarModel
from .error_bars import ErrorBars
from .frames import canal_position, model_to_head
from .landmarks import bounding_box
from .sliding import seen_landmarks

KEY_NAMES = (*SHAPE_NAMES, photo_detail.NAME)


@dataclass(frozen=True, eq=False)
class Ear:
    model: EarModel = field(repr=False)
    side: Side
    confidence: float
    pose: Pose  # its scale is in pixels per mm of this ear
    shape: Array = field(repr=False)  # 40 standard deviations
    colour: Array = field(repr=False)
    detail: Detail = field(repr=False, default=Detail(NO_DETAIL, np.zeros((1, 3), np.float32)))
    covered: tuple[int, ...] = field(repr=False, default=())  # vertices that hair or jewellery hides in the photo
    advice: str = ""  # what would make a better photo
    size: float = 1.0  # this ear's mm for one of the model's
    is_measured: bool = False
    error_bars: ErrorBars = field(repr=False, default_factory=dict)

    @classmethod
    def mean(cls, model: EarModel, side: Side) -> "Ear":
        return cls(model, side, 1.0, Pose(0, 0, 0, 0, 0, 1), np.zeros(PARAMETER_COUNT), np.zeros(PARAMETER_COUNT))

    def with_height(self, height: float) -> "Ear":
        """At its true size. It lies in the photo as before."""
        factor = height / self.height
        return replace(self, pose=self.pose.of_resized(factor), size=self.size * factor, is_measured=True)

    def mirrored(self) -> "Ear":
        """The person's other ear, as if it were this one's mirror image. It does not lie in the photo."""
        return replace(self, side=other_side(self.side))

    @cached_property
    def surface(self) -> Array:
        """(V, 3) mm in the model frame."""
        return self.size * (self.model.vertices(self.shape) + self.detail.offsets)

    @property
    def height(self) -> float:
        return measures.height(self.model, self.surface)

    @property
    def measures(self) -> dict[str, float]:
        return measures.measure(self.model, self.surface)

    @property
    def scale(self) -> str:
        return "measured" if self.is_measured else "assumed"

    @property
    def errors(self) -> dict[str, float]:
        """The +- of each measure. Empty for weights that have not been checked against scans."""
        return self.error_bars.get(self.scale, {})

    @property
    def estimated(self) -> tuple[str, ...]:
        """The measures that its source cannot show."""
        return measures.UNSEEN

    @cached_property
    def vertices(self) -> Array:
        """(V, 3) mm in the head frame."""
        return self.surface @ model_to_head(self.side).T + canal_position(self.side)

    @property
    def key_moves(self) -> Array:
        """(41, V, 3) in the model's frame and mm: how one step of each shape value, then the detail, moves it."""
        return np.concatenate([self.model.modes, [np.broadcast_to(self.detail.offsets, self.model.mean.shape)]])

    @property
    def keys(self) -> Array:
        """`key_moves` at this ear's size, in the head frame."""
        return self.key_moves @ (self.size * model_to_head(self.side).T).astype(np.float32)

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
        return project(self.surface, self.pose, self.side)

    @cached_property
    def landmark_vertices(self) -> Array:
        return seen_landmarks(self.model, self.pixels, self.side == "right")

    @cached_property
    def landmarks(self) -> Array:
        """(55, 2) pixels."""
        return self.pixels[self.landmark_vertices].astype(float)

    @cached_property
    def box(self) -> Array:
        return bounding_box(
            self.pixels[np.r_[self.landmark_vertices, self.model.parts["Helix"], self.model.parts["Lobe"]]]
        ).astype(float)

    def to_record(self) -> dict[str, Any]:
        """The ear as it stands in `results.jsonl`."""
        return {
            "side": self.side,
            "confidence": round(self.confidence, 4),
            "advice": self.advice,
            **self._record_of_source(),
            "landmarks": self.landmarks.round(2).tolist(),
            "shape": self.shape.astype(float).round(5).tolist(),
            "colour": self.colour.astype(float).round(5).tolist(),
            **self.measured_record(),
            "error_bars": self.error_bars,
            "model": self.model.id,
            "detail": self.detail.weights.round(3).tolist(),
            "covered": list(self.covered),
        }

    def measured_record(self) -> dict[str, Any]:
        """The part of the record that a table of measures needs."""
        return {
            "measures": {name: round(value, 3) for name, value in self.measures.items()},
            "errors": self.errors,
            "scale": self.scale,
            "estimated": list(self.estimated),
        }

    def _record_of_source(self) -> dict[str, Any]:
        inverse_distance = self.pose.inverse_distance
        return {
            "box": self.box.round(2).tolist(),
            "pose": [float(value) for value in self.pose[:6]],
            "camera_distance": 1 / inverse_distance if inverse_distance else None,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any], model: EarModel) -> "Ear":
        distance = record.get("camera_distance")
        pose = Pose(*record["pose"])._replace(inverse_distance=1 / distance if distance else 0.0)
        ear = cls(**cls._fields_of(record, model), pose=pose)
        return replace(ear.with_height(record["measures"]["d5"]), pose=pose) if record["scale"] == "measured" else ear

    @staticmethod
    def _fields_of(record: dict[str, Any], model: EarModel) -> dict[str, Any]:
        """Those that do not depend on what the ear was fitted to."""
        if record["model"] != model.id:
            raise HeraError(f"This ear was made with model {record['model']}, but the model in use is {model.id}.")
        shape = np.array(record["shape"])
        return {
            "model": model,
            "side": record["side"],
            "confidence": record["confidence"],
            "shape": shape,
            "colour": np.array(record["colour"]),
            "detail": Detail.of(model, shape, np.reshape(record["detail"], (-1, 3))),
            "covered": tuple(record["covered"]),
            "advice": record["advice"],
            "error_bars": record.get("error_bars", {}),
        }
