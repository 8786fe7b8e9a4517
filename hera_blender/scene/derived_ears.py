"""Adds an ear that is made from another in the scene: its low-poly cage, or its mirror image. It ends up active."""

from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix

from ..engine.ear.frames import CANAL_OFFSET_MM
from ..engine.geometry.arrays import Array
from ..engine.geometry.camera import Pose, other_side
from ..engine.geometry.transforms import affine
from .controls import FEATURE_TITLES
from .ear_state import EarState, PhotoView, forget_photos, photo_image, set_photo_image
from .ear_to_object import editable_object, link_to_scene, mesh_fields, name_for
from .frames import FLIP_X, model_to_object_affine
from .landmark_rig import remove_key
from .material import skin_of
from .object_to_ear import measured_as_shown, read_as_made, read_ear, read_frame, read_shown_ear
from .objects import hide_with_children, mesh_of
from .pairs import forget_partner
from .pins import settle_correction
from .sliders import named_values
from .uv_maps import with_shown_uvs

# In the model frame, the reflection in the middle of the head.
_TO_OTHER_SIDE = affine(np.diag([1, 1, -1]), [0, 0, -2 * CANAL_OFFSET_MM])


def add_low_poly(context: bpy.types.Context, source: bpy.types.Object, state: EarState) -> bpy.types.Object:
    """Put the cage in the place of its source, and hide that."""
    from ..engine.outputs.low_poly import low_poly

    frame = read_frame(source, state)
    is_measured = read_shown_ear(source, state).is_measured
    ear = replace(read_ear(source, state), named_values=named_values(source))
    cage = low_poly(ear)
    shown_uvs = with_shown_uvs(ear, source, state).mesh.uvs
    obj = editable_object(cage, f"{name_for(frame.side)} Low-Poly", state.per_mm, shown_uvs)
    if state.features:
        for title in FEATURE_TITLES:
            remove_key(obj, title)
    skin = skin_of(source)
    mesh_of(obj).materials.append(skin.copy() if skin else None)
    _stand(obj, frame.to_world @ np.linalg.inv(model_to_object_affine(state)))
    for number in range(len(state.views)):
        set_photo_image(mesh_of(obj), number, photo_image(mesh_of(source), number))

    # The cage's landmarks lie a little off the ear's, so the same pins would pull it elsewhere.
    state = state.with_pins_settled()
    views = [replace(view, landmarks=cage.mesh.landmarks.tolist(), covered=[]) for view in state.views]
    state = replace(state, views=views, is_measured=False, **mesh_fields(cage))
    link_to_scene(context, obj, measured_as_shown(obj, state) if is_measured else state)
    hide_with_children(context, source)
    return obj


def add_mirrored(context: bpy.types.Context, source: bpy.types.Object, state: EarState) -> bpy.types.Object:
    """Add the other ear of the same head. It is a copy of the mesh itself, so that any edits carry over."""
    frame = read_frame(source, state)
    side = other_side(frame.side)
    obj = source.copy()
    mesh = mesh_of(source).copy()
    obj.data = mesh
    obj.parent = None
    obj.name = mesh.name = name_for(side)
    read_as_made(source, state).store(mesh)
    reflection = frame.placement @ _TO_OTHER_SIDE @ np.linalg.inv(frame.placement)
    _stand(obj, reflection @ np.array(source.matrix_world))
    if skin := skin_of(source):
        mesh.materials[0] = skin.copy()

    # No photo shows this ear, but moving its landmarks needs a view.
    forget_photos(mesh, state)
    forget_partner(mesh)
    settle_correction(obj)
    state = state.with_pins_settled()
    view = state.views[0] if side == state.side else _mirrored_view(state.views[0])
    link_to_scene(context, obj, replace(state, ears=[state.record], index=0, side=side, views=[view]))
    return obj


def _stand(obj: bpy.types.Object, to_world: Array) -> None:
    """Show a new object's mesh under a 4 x 4 matrix. Any reflection or shear in that goes into the mesh."""
    wanted = Matrix(to_world.tolist())
    obj.matrix_basis = wanted @ FLIP_X if wanted.is_negative else wanted
    obj.matrix_world = obj.matrix_basis
    remainder = np.linalg.inv(np.array(obj.matrix_basis, float)) @ to_world
    mesh = mesh_of(obj)
    mesh.transform(Matrix(remainder.tolist()), shape_keys=True)
    if wanted.is_negative:
        mesh.flip_normals()


def _mirrored_view(view: PhotoView) -> PhotoView:
    width, _ = view.size
    pose = Pose(*view.pose)
    mirrored = list(pose._replace(roll=-pose.roll, x=width - pose.x))
    return replace(view, pose=mirrored, fitted_pose=mirrored)
