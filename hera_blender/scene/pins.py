"""Holds an ear to its pins: landmarks that the user has put in their right places in a photo."""

from dataclasses import replace

import bpy
import numpy as np

from ..engine.ear.detail import NO_DETAIL, Detail
from ..engine.ear.shape_keys import ShapeKeys
from ..engine.fitting.pins import PinnedView, correction
from ..engine.geometry.arrays import Array
from ..engine.geometry.camera import Pose, project
from ..engine.geometry.transforms import transformed
from .cameras import aim_cameras
from .ear_state import EarState, PhotoView
from .landmark_rig import empties, remove_key
from .late_keys import ear_key_moves, set_ear_key
from .object_to_ear import read_ear, read_frame
from .objects import mesh_of
from .shape_keys import read_keys, read_shown_keys, rewrite_keys
from .sliders import CORRECTION_NAME, DETAIL_NAME, SLIDER_COUNT, key_named, named_values, set_shape

_LEAST_MOVE_MM = 1e-3


class Pinning:
    """An edit of an ear's pins. The ear and its stored state change only on `apply`.

    What the pins do is the shape key "Correction". It is worked out afresh each time, so taking a pin out takes its
    effect away too. Release 0.1 moved the 40 sliders and the poses instead: that stays until the last pin is out.
    """

    def __init__(self, obj: bpy.types.Object, state: EarState, stiffness: float) -> None:
        ear = read_ear(obj, state)
        self._obj = obj
        self._frame = read_frame(obj, state)
        self._stiffness = stiffness
        self._first_state = state
        self._first_shape = ear.shape
        self._first_moves = ear_key_moves(obj, state, CORRECTION_NAME)
        self._unpinned = replace(ear, detail=Detail(NO_DETAIL, ear.detail.offsets - self._first_moves))
        self._views = list(state.views)

    def pin(self, view_number: int, landmark: int, pixel: list[float]) -> None:
        self.unpin(view_number, landmark)
        view = self._views[view_number]
        self._views[view_number] = replace(view, pins=view.pins | {str(landmark): pixel})

    def unpin(self, view_number: int, landmark: int) -> None:
        view = self._views[view_number]
        others = {number: pixel for number, pixel in view.pins.items() if number != str(landmark)}
        self._views[view_number] = replace(view, pins=others)

    def unpin_all(self) -> None:
        self._views = [replace(view, pins={}) for view in self._views]

    def pin_moved_empties(self) -> None:
        """Pin each empty that was moved by hand where the first photo's camera sees it, and put it back on the ear."""
        state = self._first_state
        pose = Pose(*state.views[0].pose)
        # The empties ride on the named sliders too, and pins leave those out.
        named_moves = replace(self._unpinned, named_values=named_values(self._obj)).surface - self._unpinned.surface
        for landmark, empty in empties(self._obj).items():
            if empty.location.length > _LEAST_MOVE_MM * self._frame.scale:
                in_model = transformed(np.array(empty.matrix_world.translation), np.linalg.inv(self._frame.to_world))
                in_model -= named_moves[state.views[0].landmarks[landmark]]
                self.pin(0, landmark, project(in_model, pose, state.side).tolist())
                empty.location = (0, 0, 0)

    def apply(self) -> None:
        state = replace(self._first_state, views=list(self._views))
        if state.pin_count:
            moves = correction(self._unpinned, [_pinned_view(view) for view in state.views], self._stiffness)
            self._show(state, self._first_shape, moves)
        else:
            views = [replace(view, pose=view.fitted_pose) for view in state.views]
            unpinned = replace(state, views=views, correction=[0] * SLIDER_COUNT)
            self._show(unpinned, self._first_shape - state.correction, np.zeros_like(self._first_moves))

    def revert(self) -> None:
        """Put the ear back as it was before this edit."""
        self._show(self._first_state, self._first_shape, self._first_moves)

    def _show(self, state: EarState, shape: Array, moves: Array) -> None:
        state.store(mesh_of(self._obj))
        if any(self._first_state.correction):
            set_shape(self._obj, shape.tolist())
        if moves.any():
            set_ear_key(self._obj, state, CORRECTION_NAME, moves, value=1.0)
        else:
            remove_key(self._obj, CORRECTION_NAME)
        aim_cameras(self._obj, state, self._frame)


def settle_correction(obj: bpy.types.Object) -> None:
    """Make what the pins did a part of the Photo Detail. The ear shows the same as before."""
    if key_named(obj, CORRECTION_NAME) is None:
        return
    shown = read_shown_keys(obj)
    stored = read_keys(mesh_of(obj))
    moves = shown.values[CORRECTION_NAME] * shown.offsets[CORRECTION_NAME]
    remove_key(obj, CORRECTION_NAME)
    offsets = {name: offset for name, offset in stored.offsets.items() if name != CORRECTION_NAME}
    if DETAIL_NAME in offsets:
        offsets[DETAIL_NAME] = offsets[DETAIL_NAME] + moves
    # A Photo Detail that is not at 1 shows only a share of them. The basis takes the rest.
    basis = stored.basis + (1 - stored.values.get(DETAIL_NAME, 0.0)) * moves
    rewrite_keys(obj, ShapeKeys(basis, offsets, stored.values))


def landmarks_over_photo(obj: bpy.types.Object, state: EarState, view_number: int) -> Array:
    """The (55, 3) points of the world that a view's camera sees at the landmarks. A stretch of the ear is left out."""
    points = read_ear(obj, state).surface[state.views[view_number].landmarks]
    return transformed(points, read_frame(obj, state).placement)


def _pinned_view(view: PhotoView) -> PinnedView:
    return PinnedView(
        pose=Pose(*view.pose),
        landmarks=view.landmarks,
        pins={int(landmark): pixel for landmark, pixel in view.pins.items()},
    )
