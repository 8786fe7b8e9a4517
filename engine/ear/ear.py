"""One person's ear: the result of a reconstruction."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..errors import HeraError
from ..geometry.arrays import Array, single
from ..geometry.camera import IN_PROFILE, Pose, Side, other_side, project
from ..geometry.linear_algebra import product
from ..geometry.mesh import rewound
from . import coverage, measures
from . import detail as photo_detail
from .detail import Detail
from .ear_model import PARAMETER_COUNT, SHAPE_NAMES, EarModel
from .frames import canal_position, model_to_head
from .landmarks import bounding_box
from .linear_basis import LinearBasis
from .mesh import EarMesh
from .named_sliders import TITLES
from .record import EarRecord, ErrorBars, MeasuresRecord, Scale
from .sliding import seen_landmarks

KEY_NAMES = (*SHAPE_NAMES, photo_detail.NAME, *TITLES)
NO_TINT = (0.0, 0.0, 0.0)


class OwnKey(NamedTuple):
    """A shape key that the user has added. The mesh's rest already holds what it does at this value."""

    moves: Array  # (V, 3) mm, at a value of 1
    value: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Ear:
    """An ear holds its own mesh and sliders, so it needs no model once it is made. A left ear holds a right ear's."""

    mesh: EarMesh = field(repr=False)
    modes: Array = field(repr=False)  # (40, V, 3) mm: how one step of each slider moves the mesh
    model_id: str = field(repr=False)
    side: Side
    confidence: float = 1.0
    pose: Pose  # its scale is in pixels per mm of this ear
    shape: Array = field(repr=False)  # (40,) standard deviations
    detail: Detail = field(repr=False)
    # By title, the (V, 3) mm of one step of each named slider, and its value. Moves that are left out are worked out.
    named_moves: dict[str, Array] = field(repr=False, default_factory=dict)
    named_values: dict[str, float] = field(repr=False, default_factory=dict)
    own_keys: dict[str, OwnKey] = field(repr=False, default_factory=dict)
    colour: Array = field(repr=False)  # (40,) standard deviations of the colour model
    colours: Array = field(repr=False)  # (V, 3) sRGB from 0 to 1
    covered: tuple[int, ...] = field(repr=False, default=())  # vertices that hair or jewellery hides in the photo
    advice: str = ""  # what would make a better photo
    size: float = 1.0  # the factor from the mesh's mm to the ear's true ones
    is_measured: bool = False
    error_bars: ErrorBars = field(repr=False, default_factory=dict)
    angles: tuple[coverage.Angle, ...] = field(repr=False, default=())  # of every view that it was fitted to
    # What a bake adds to the logarithm of its photos' red, green and blue, to match the person's other ear.
    tint: tuple[float, ...] = field(repr=False, default=NO_TINT)
    time: float | None = field(repr=False, default=None)  # in seconds, of the video's frame that the pose is in

    @staticmethod
    def of_model(model: EarModel, side: Side, pose: Pose, shape: Array, detail: Detail, colour: Array) -> "Ear":
        return Ear(
            mesh=model.mesh,
            modes=model.modes,
            model_id=model.id,
            side=side,
            pose=pose,
            shape=shape,
            detail=detail,
            colour=colour,
            colours=model.colours(colour),
        )

    @staticmethod
    def mean(model: EarModel, side: Side) -> "Ear":
        zeros = np.zeros(PARAMETER_COUNT)
        return Ear.of_model(model, side, IN_PROFILE, shape=zeros, detail=Detail.none(), colour=zeros)

    def with_height(self, height: float) -> Self:
        """The ear at its true size. It lies in the photo as before."""
        factor = height / self.height
        return replace(self, pose=self.pose.of_resized(factor), size=self.size * factor, is_measured=True)

    def mirrored(self) -> Self:
        """The person's other ear, as if it were this one's mirror image. It does not lie in the photo."""
        return replace(self, side=other_side(self.side))

    def stretched(self, stretch: Array) -> Self:
        """The ear and all its keys after a 3 x 3 matrix in the model frame. It does not lie in the photo."""
        rows = single(stretch.T)
        return replace(
            self,
            mesh=replace(self.mesh, rest=self.mesh.rest @ rows),
            modes=self.modes @ rows,
            detail=Detail(self.detail.weights @ rows, self.detail.offsets @ rows),
            named_moves={title: moves @ rows for title, moves in self.named_moves.items()},
            own_keys={name: key._replace(moves=key.moves @ rows) for name, key in self.own_keys.items()},
        )

    @cached_property
    def surface(self) -> Array:
        """The (V, 3) positions in the model frame, in mm."""
        named = (value * self._named_moves_of(title) for title, value in self.named_values.items() if value)
        return self.size * sum(named, self._fitted_surface)

    @property
    def _fitted_surface(self) -> Array:
        """The surface without the named sliders, in the mesh's mm."""
        return LinearBasis(self.mesh.rest, self.modes).at(self.shape) + self.detail.offsets

    def _named_moves_of(self, title: str) -> Array:
        return self.named_moves[title] if title in self.named_moves else self._worked_out_moves[title]

    @cached_property
    def _worked_out_moves(self) -> dict[str, Array]:
        from .named_moves import named_moves  # SciPy is slow to import.

        return named_moves(self.mesh, self._fitted_surface)

    @cached_property
    def vertices(self) -> Array:
        """The (V, 3) positions in the head frame, in mm."""
        return self.surface @ model_to_head(self.side).T + canal_position(self.side)

    @property
    def faces(self) -> Array:
        """The (F, K) polygons, anticlockwise from outside in the head frame."""
        return self.mesh.faces if self.side == "right" else rewound(self.mesh.faces)

    @property
    def key_moves(self) -> Array:
        """How one step of each of `KEY_NAMES` moves the mesh: (K, V, 3), in the model frame and the mesh's mm."""
        return np.array(self._each_key_move())

    def _each_key_move(self) -> list[Array]:
        detail = np.broadcast_to(self.detail.offsets, self.mesh.rest.shape)
        return [*self.modes, detail, *map(self._named_moves_of, TITLES)]

    @property
    def key_names(self) -> tuple[str, ...]:
        return (*KEY_NAMES, *self.own_keys)

    @property
    def key_values(self) -> list[float]:
        """The value of each of `key_names` in this ear."""
        named = [self.named_values.get(title, 0.0) for title in TITLES]
        return [*self.shape.tolist(), 1.0, *named, *(key.value for key in self.own_keys.values())]

    @property
    def keys(self) -> Array:
        """How one step of each of `key_names` moves the ear at its size, in the head frame."""
        return self.keys_in(np.eye(3))

    def keys_in(self, from_head: Array) -> Array:
        """The `keys` after a 3 x 3 matrix from the head frame."""
        moves = np.array([*self._each_key_move(), *(key.moves for key in self.own_keys.values())], np.float32)
        matrix = single(self.size * from_head @ model_to_head(self.side))
        return product(moves.reshape(-1, 3), matrix.T).reshape(moves.shape)

    @property
    def height(self) -> float:
        return measures.height(self.mesh, self.surface)

    @property
    def measures(self) -> dict[str, float]:
        return measures.measure(self.mesh, self.surface)

    @property
    def scale(self) -> Scale:
        return "measured" if self.is_measured else "assumed"

    @property
    def errors(self) -> dict[str, float]:
        """The +- of each measure. It is empty for weights that have not been checked against scans."""
        return self.error_bars.get(self.scale, {})

    @property
    def estimated(self) -> tuple[str, ...]:
        """The measures that the ear's source cannot show."""
        return measures.UNSEEN

    @cached_property
    def pixels(self) -> Array:
        """The (V, 2) places of the vertices in the photo."""
        return project(self.surface, self.pose, self.side)

    @cached_property
    def landmark_vertices(self) -> Array:
        return seen_landmarks(self.mesh, self.pixels, self.side)

    @cached_property
    def landmarks(self) -> Array:
        """The (55, 2) landmarks in the photo's pixels."""
        return self.pixels[self.landmark_vertices].astype(float)

    @cached_property
    def box(self) -> Array:
        """The [x0, y0, x1, y1] round the pinna, in the photo's pixels."""
        outline = np.r_[self.landmark_vertices, self.mesh.parts["Helix"], self.mesh.parts["Lobe"]]
        return bounding_box(self.pixels[outline]).astype(float)

    def measures_record(self) -> MeasuresRecord:
        return {
            "side": self.side,
            "confidence": round(self.confidence, 4),
            "measures": {name: round(value, 3) for name, value in self.measures.items()},
            "errors": self.errors,
            "scale": self.scale,
            "estimated": list(self.estimated),
        }

    def to_record(self) -> EarRecord:
        """The ear as it stands in `results.jsonl`."""
        record = self._record_without_source()
        record["box"] = self.box.round(2).tolist()
        record["pose"], record["camera_distance"] = pose_for_record(self.pose)
        if self.angles:
            wanted = coverage.next_angle(self.angles)
            record["angles"] = [list(angle) for angle in self.angles]
            record["next_angle"] = list(wanted) if wanted else None
            record["coverage"] = coverage.in_words(self.angles)
        if self.tint != NO_TINT:
            record["tint"] = list(self.tint)
        if self.time is not None:
            record["time"] = self.time
        return record

    def _record_without_source(self) -> EarRecord:
        return {
            **self.measures_record(),
            "advice": self.advice,
            "landmarks": self.landmarks.round(2).tolist(),
            "shape": self.shape.astype(float).round(5).tolist(),
            "colour": self.colour.astype(float).round(5).tolist(),
            "error_bars": self.error_bars,
            "model": self.model_id,
            "detail": self.detail.weights.round(photo_detail.DECIMALS).tolist(),
            "covered": list(self.covered),
        }

    @classmethod
    def from_record(cls, record: EarRecord, model: EarModel) -> "Ear":
        pose = recorded_pose(record["pose"], record.get("camera_distance"))
        ear = cls._from_record_without_source(record, model, pose)
        if record["scale"] == "assumed":
            return ear
        # The record's pose is already that of the ear at its true size.
        return replace(ear.with_height(record["measures"]["d5"]), pose=pose)

    @staticmethod
    def _from_record_without_source(record: EarRecord, model: EarModel, pose: Pose) -> "Ear":
        if record["model"] != model.id:
            raise HeraError(f"This ear was made with model {record['model']}, but the model in use is {model.id}.")
        shape = np.array(record["shape"])
        detail = Detail.of(model, shape, np.reshape(record["detail"], (-1, 3)))
        return replace(
            Ear.of_model(model, record["side"], pose, shape, detail, np.array(record["colour"])),
            confidence=record["confidence"],
            covered=tuple(record["covered"]),
            advice=record["advice"],
            error_bars=record.get("error_bars", {}),
            angles=tuple((azimuth, elevation) for azimuth, elevation in record.get("angles", [])),
            tint=tuple(record.get("tint", NO_TINT)),
            time=record.get("time"),
        )


def pose_for_record(pose: Pose) -> tuple[list[float], float | None]:
    """A record's `pose` and `camera_distance`."""
    return [float(value) for value in pose[:6]], 1 / pose.inverse_distance if pose.inverse_distance else None


def recorded_pose(values: list[float], camera_distance: float | None) -> Pose:
    return Pose(*values)._replace(inverse_distance=1 / camera_distance if camera_distance else 0.0)
