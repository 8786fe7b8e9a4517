"""Adds a newly fitted ear to the scene, from photos or from a scan. It ends up active, and framed in the viewport."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..engine.ear.ear import Ear
from ..engine.ear.ear_model import PARAMETER_COUNT, EarModel
from ..engine.ear.frames import HEAD_TO_BLENDER, canal_position
from ..engine.ear.record import EarRecord
from ..engine.ear.scanned_ear import SIDE_VIEW_SIZE, ScannedEar
from ..engine.geometry.camera import view_axes
from ..engine.geometry.transforms import affine
from ..engine.outputs.finish import Finish
from ..photos import UPRIGHT, Photo
from . import viewport
from .ear_photos import swatch_of
from .ear_state import EarState, PhotoView, set_photo_image
from .ear_to_object import add_skin, editable_object, link_to_scene, mesh_fields, name_for
from .frames import model_to_object, scene_units_per_mm, unless_the_scenes
from .free_place import free_head_centre
from .material import skin_of, texture_of
from .objects import mesh_of
from .textures import baked_skin, set_skin

if TYPE_CHECKING:
    from ..engine.inputs.scan import Coat

_FRAMING_AZIMUTH = 25  # degrees from the profile towards the nose


def add_ear(
    context: bpy.types.Context,
    views: Sequence[tuple[Photo, Ear]],
    finish: Finish,
    records: list[EarRecord] | None = None,
    index: int = 0,
) -> bpy.types.Object:
    """Add an ear at true size, where it would sit on a head that faces -Y, at the 3D cursor or clear of what is there.

    Each view is a photo and the ear as it lies there. `records` are those of all the ears in the first photo, of which
    this is number `index`.
    """
    _, ear = views[0]
    per_mm = scene_units_per_mm(context.scene)
    skin = baked_skin(views, finish) if finish.texture_size else None
    photo_views = [_photo_view(fitted, photo) for photo, fitted in views]
    state = _new_state(ear, per_mm, photo_views, records or [ear.to_record()], index)
    head_centre = free_head_centre(context, per_mm)

    obj = editable_object(ear, name_for(ear.side), per_mm)
    material = add_skin(obj, ear, per_mm)
    if skin:
        set_skin(material, skin, per_mm)
    obj.location = head_centre + Vector(per_mm * HEAD_TO_BLENDER @ canal_position(ear.side))
    for number, (photo, _) in enumerate(views):
        set_photo_image(mesh_of(obj), number, photo.as_image())
    link_to_scene(context, obj, state)
    _frame(context, obj, ear, per_mm)
    return obj


def add_scanned_ear(
    context: bpy.types.Context,
    ear: ScannedEar,
    model: EarModel,
    coats: "list[Coat]",
    finish: Finish,
    *,
    is_on_scan: bool,
) -> bpy.types.Object:
    """Add an ear with the scan's colours. It lies on its scan, in the scan's unit, or on a head at the origin."""
    from ..engine.outputs.scan_paint import painted

    ear, skin = painted(ear, model, coats, finish.texture_size)
    head_to_world = ear.to_scan if is_on_scan else affine(scene_units_per_mm(context.scene) * HEAD_TO_BLENDER)
    per_mm = float(np.linalg.norm(head_to_world[:3, 0]))
    side_view = _view(ear, "Scan", SIDE_VIEW_SIZE, UPRIGHT)
    state = _new_state(ear, per_mm, [side_view], [ear.to_record()], index=0)
    state = replace(state, head_per_mm=unless_the_scenes(per_mm))

    obj = editable_object(ear, name_for(ear.side), per_mm)
    material = add_skin(obj, ear, per_mm)
    if skin:
        set_skin(material, skin, per_mm)
    object_to_head = affine(HEAD_TO_BLENDER.T / per_mm, canal_position(ear.side))
    obj.matrix_world = Matrix((head_to_world @ object_to_head).tolist())
    link_to_scene(context, obj, state)
    _frame(context, obj, ear, per_mm)
    return obj


def _photo_view(ear: Ear, photo: Photo) -> PhotoView:
    view = _view(ear, photo.name, photo.picture.size, photo.orientation)
    box = ear.box.round().astype(int).tolist()
    return replace(view, box=box, swatch=swatch_of(photo.picture, box), time=photo.time)


def _view(ear: Ear, name: str, size: tuple[int, int], orientation: int) -> PhotoView:
    return PhotoView(
        name=name,
        size=list(size),
        orientation=orientation,
        pose=list(ear.pose),
        fitted_pose=list(ear.pose),
        landmarks=ear.landmark_vertices.tolist(),
        covered=list(ear.covered),
    )


def _new_state(ear: Ear, per_mm: float, views: list[PhotoView], records: list[EarRecord], index: int) -> EarState:
    return EarState(
        ears=records,
        index=index,
        side=ear.side,
        is_measured=ear.is_measured,
        per_mm=per_mm,
        features=[],
        views=views,
        correction=[0] * PARAMETER_COUNT,
        **mesh_fields(ear),
    )


def _frame(context: bpy.types.Context, obj: bpy.types.Object, ear: Ear, per_mm: float) -> None:
    to_object = model_to_object(ear.side)
    centre_in_model = (ear.surface.min(0) + ear.surface.max(0)) / 2
    _, _, to_viewer_in_model = view_axes(_FRAMING_AZIMUTH, elevation=0)
    viewport.frame(
        context,
        centre=obj.matrix_basis @ Vector(centre_in_model @ to_object * per_mm),
        to_viewer=obj.matrix_basis.to_3x3() @ Vector(to_viewer_in_model @ to_object),
        height=ear.height * per_mm,
    )
    viewport.show_colours(context, textured=texture_of(skin_of(obj)) is not None)
