"""Gives an ear its true size. Its mesh is scaled, and not its object, and it lies over its photos as before."""

from dataclasses import replace

import bpy
from mathutils import Matrix

from ..engine.geometry.camera import Pose
from ..engine.reconstruction.settings import Settings
from .ear_state import EarState, PhotoView
from .object_to_ear import measured_as_shown, read_as_made, read_ear, read_frame, read_shown_ear
from .objects import mesh_of


def set_true_size(obj: bpy.types.Object, state: EarState, known: Settings, view_number: int) -> None:
    """`known` holds either the ear's height, or a ruler in this view's photo."""
    mesh = mesh_of(obj)
    ear = read_ear(obj, state, view_number)
    shown = read_shown_ear(obj, state)
    as_photographed = replace(shown, named_values={})
    # A ruler measures the ear in the photo, but a typed height is that of the ear with its named sliders.
    height = known.true_height(ear.height, ear.pose.scale)
    if known.ruler is None:
        height *= as_photographed.height / shown.height
    made = read_as_made(obj, state)

    canal = Matrix.Translation(read_frame(obj, state).to_object[:3, 3].tolist())
    scaling = Matrix.Scale(height / as_photographed.height, 4)
    mesh.transform(canal @ scaling @ canal.inverted(), shape_keys=True)
    mesh.update()

    # The model frame's mm become true ones too.
    factor = height / ear.height
    made._replace(rest=factor * made.rest).store(mesh)
    state = replace(state, views=[_of_resized(view, factor) for view in state.views])
    measured_as_shown(obj, state).store(mesh)


def _of_resized(view: PhotoView, factor: float) -> PhotoView:
    return replace(
        view,
        pose=list(Pose(*view.pose).of_resized(factor)),
        fitted_pose=list(Pose(*view.fitted_pose).of_resized(factor)),
    )
