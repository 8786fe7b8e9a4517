"""What an ear's object remembers, in custom properties of its mesh: its state as JSON, and its photos.

The fields of `EarState` and `PhotoView` are the JSON's keys, so renaming one would break users' saved files.
"""

import json
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import bpy

from ..engine.ear.record import EarRecord
from .sliders import SLIDER_COUNT

FORMAT_VERSION = 2
LANDMARK_COUNT = 55  # The engine's own cannot be imported without NumPy.
_STATE_KEY = "hera"
_PHOTO_KEY = "hera photo {}"


@dataclass(frozen=True, kw_only=True)
class PhotoView:
    """How the ear lies in one photo."""

    name: str
    size: list[int]  # the upright photo's width and height
    orientation: int  # EXIF's, which Blender ignores
    pose: list[float]  # the fields of a `Pose`; format 1 has no inverse distance
    fitted_pose: list[float]  # the pose before any pin
    landmarks: list[int]  # the vertex of each; those of the outline depend on the view
    covered: list[int]  # the vertices that hair or jewellery hides
    pins: dict[str, list[float]] = field(default_factory=dict)  # the pixel of each pinned landmark, by its number
    # How the ear looked, so that another picture in the file's place is noticed. Format 1 has neither.
    box: list[int] = field(default_factory=list)
    swatch: str = ""  # see `ear_photos`
    time: float | None = None  # in seconds, if it is a frame of a video

    def is_pinned(self, landmark: int) -> bool:
        return str(landmark) in self.pins


@dataclass(frozen=True, kw_only=True)
class EarState:
    ears: list[EarRecord]  # the record of every ear in the photo
    index: int  # which of them this object was fitted as
    side: Literal["left", "right"]  # in its views; a negative scale shows the other
    is_measured: bool
    # The 3 x 3 resizing that the user had given the ear when it was measured. Any other makes its size assumed.
    measured_resizing: list[list[float]] = field(default_factory=lambda: [[1, 0, 0], [0, 1, 0], [0, 0, 1]])
    per_mm: float  # the mesh's units in one mm, when it was made
    head_per_mm: float | None = None  # the world's, on a scan or a head that is not in the scene's unit
    counts: list[int]  # of vertices and faces; vertex numbers hold only while these do
    landmarks: list[int]  # the vertex of each, as the model marks it
    parts: list[str]  # the name of each bit of the parts attribute
    features: list[list[float]]  # (5, 40); see `engine.ear.features`
    views: list[PhotoView]
    correction: list[float]  # (40,) what the pins have added to the sliders
    settled: list[float] = field(default_factory=lambda: [0] * SLIDER_COUNT)  # and those of the ear it was made from
    format_version: int = FORMAT_VERSION

    @property
    def record(self) -> EarRecord:
        """This ear's own record, which shows it as it was first fitted."""
        return self.ears[self.index]

    @property
    def vertex_count(self) -> int:
        return self.counts[0]

    @property
    def pin_count(self) -> int:
        return sum(len(view.pins) for view in self.views)

    @property
    def corrected_shape(self) -> list[float]:
        """The sliders' values as they were fitted to the photos and the pins."""
        return _summed(self.record["shape"], self.settled, self.correction)

    def with_pins_settled(self) -> "EarState":
        """Take the pins out, and keep what they did as a part of the fit."""
        views = [replace(view, fitted_pose=view.pose, pins={}) for view in self.views]
        return replace(self, views=views, settled=_summed(self.settled, self.correction), correction=[0] * SLIDER_COUNT)

    def store(self, mesh: bpy.types.Mesh) -> None:
        mesh[_STATE_KEY] = self.to_json()

    def to_json(self) -> str:
        return json.dumps(replace(self, format_version=FORMAT_VERSION), default=vars)


def _summed(*shapes: list[float]) -> list[float]:
    return [sum(values) for values in zip(*shapes, strict=True)]


class ActiveEar(NamedTuple):
    obj: bpy.types.Object
    state: EarState


def state_of(obj: bpy.types.Object | None) -> EarState | None:
    """Read an ear's state. Any other object has none."""
    if not obj or not isinstance(obj.data, bpy.types.Mesh):
        return None
    stored = obj.data.get(_STATE_KEY)
    return parse_state(stored) if isinstance(stored, str) else None


@lru_cache(maxsize=16)
def parse_state(stored: str) -> EarState | None:
    """A newer or a damaged state gives None. The ear is then a plain mesh with sliders."""
    try:
        fields = json.loads(stored)
        fields["views"] = [PhotoView(**view) for view in fields["views"]]
        state = EarState(**fields)
        # Release 0.1 left a low-poly ear its correction, but not the pins behind it.
        if state.format_version == 1 and state.pin_count == 0:
            state = state.with_pins_settled()
    except (ValueError, KeyError, TypeError):
        return None
    return state if state.format_version <= FORMAT_VERSION else None


def is_plain_mesh(obj: bpy.types.Object) -> bool:
    """Say whether an object could be a head or a scan."""
    return isinstance(obj.data, bpy.types.Mesh) and len(obj.data.polygons) > 0 and not state_of(obj)


def active_ear(context: bpy.types.Context) -> ActiveEar | None:
    """Find the active ear, or the ear whose landmark or camera is active."""
    obj = context.view_layer.objects.active
    while obj:
        if state := state_of(obj):
            return ActiveEar(obj, state)
        obj = obj.parent
    return None


def photo_image(mesh: bpy.types.Mesh, view_number: int) -> bpy.types.Image | None:
    """The image only points at the file, so that Blender's own tools can make its path relative or find it again."""
    return mesh.get(_PHOTO_KEY.format(view_number))


def set_photo_image(mesh: bpy.types.Mesh, view_number: int, image: bpy.types.Image | None) -> None:
    if image:
        mesh[_PHOTO_KEY.format(view_number)] = image


def forget_photos(mesh: bpy.types.Mesh, state: EarState) -> None:
    for view_number in range(len(state.views)):
        mesh.pop(_PHOTO_KEY.format(view_number), None)
