"""Works out where an ear goes on a head. A placement is the 4 x 4 matrix from the ear's model frame to the world."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ..engine.ear.ear import Ear
from ..engine.ear.ear_frame import EarFrame
from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array
from ..engine.geometry.camera import Side
from ..engine.geometry.transforms import affine
from ..engine.heads.face_finding.finder import Face
from ..engine.heads.grafting.placement import place
from ..engine.heads.grafting.target_head import TargetHead
from ..engine.inputs.mesh_files import check_mesh
from ..engine.reconstruction.settings import MM_PER_UNIT
from .ear_state import ActiveEar, EarState
from .frames import scene_units_per_mm, unless_the_scenes
from .head_mesh import read_head
from .object_to_ear import read_frame, read_shown_ear, world_per_mm
from .objects import mesh_of

_SAME_HEIGHT_MM = 0.05


class Placed(NamedTuple):
    ear: Ear  # in the placement's mm
    state: EarState
    placement: Array
    world_per_mm: float  # in one real mm

    @property
    def side(self) -> Side:
        """The model is a right ear, so any reflection of it is a left one."""
        return "right" if np.linalg.det(self.placement) > 0 else "left"

    @property
    def scale(self) -> float:
        return float(np.cbrt(abs(np.linalg.det(self.placement))))


def move_onto_head(obj: bpy.types.Object, state: EarState, head: bpy.types.Object) -> str:
    """Move, turn and scale an ear's object to where the head's face says that it belongs. Return any note."""
    shown = read_shown_ear(obj, state)
    target = checked_head(head)
    face = _required_face(target, read_frame(obj, state))
    ear, note = _sized_for(face, shown)
    _put(obj, state, ear, place(ear, ear.side, target.polygons, face), face)
    return note


def move_to_point(obj: bpy.types.Object, state: EarState, head: bpy.types.Object, point: Sequence[float]) -> str:
    """Lay an ear's object on a head, as near as it comes to a point of the world. Return any note."""
    shown = read_shown_ear(obj, state)
    target = checked_head(head)
    face = target.face_nearest_to(np.array(point))
    ear, note = _sized_for(face, shown) if face else (replace(shown, size=1.0), "The ear was scaled to suit the head.")
    _put(obj, state, ear, target.placement_at(ear, np.array(point), face), face)
    side = read_frame(obj, state).side
    return note if side == shown.side else f"{note} It was mirrored, to be a {side} ear.".strip()


def placed_by_face(sources: list[ActiveEar], head: TargetHead) -> tuple[list[Placed], str]:
    """`sources` has the ear for its own side and, if the other side is wanted too, the ear for that.

    Also return what the user must be told of the ear's size.
    """
    face = _required_face(head, read_frame(*sources[0]))
    sized = {source.obj: _sized_for(face, read_shown_ear(*source)) for source in sources}
    ears, notes = zip(*(sized[source.obj] for source in sources), strict=True)
    unit = unit_of(face) or scene_units_per_mm(bpy.context.scene)
    placements = head.placements_by_face(ears, face)
    return [Placed(*each, unit) for each in zip(ears, (s.state for s in sources), placements, strict=False)], notes[0]


def placed_by_hand(sources: list[ActiveEar], head: TargetHead) -> tuple[list[Placed], str]:
    """Place the first ear where its object is now. Half a head gets its other ear from its Mirror modifier."""
    # The scale is in the placement.
    ears = {source.obj: replace(read_shown_ear(*source), size=1.0) for source in sources}
    frame = read_frame(*sources[0])
    placements = [frame.placement]
    if len(sources) > 1:
        face = _nearest_face(head, frame)  # This also refuses a flat mesh.
        if not head.is_half:
            placements.append(head.on_other_side(frame.placement, face))
    unit = world_per_mm(frame, sources[0].state)
    return [Placed(ears[obj], state, each, unit) for (obj, state), each in zip(sources, placements, strict=False)], ""


def _put(obj: bpy.types.Object, state: EarState, ear: Ear, placement: Array, face: Face | None) -> None:
    _move(obj, placement @ affine(ear.size * np.eye(3)) @ np.linalg.inv(read_frame(obj, state).placement))
    replace(state, head_per_mm=unless_the_scenes(unit_of(face) if face else None)).store(mesh_of(obj))


def _sized_for(face: Face, shown: Ear) -> tuple[Ear, str]:
    """Size the ear in the face's own mm, and say so if that changes it. A measured ear keeps its size on a person."""
    unit = unit_of(face)
    to_scale = replace(shown, size=1.0)
    if unit is None:
        return replace(to_scale, is_measured=False), "The head is not of human size, so the ear was scaled to suit it."
    face_size = face.frame.per_mm / unit
    if shown.is_measured:
        return replace(shown, size=shown.size / face_size), ""
    height = face_size * to_scale.height
    if math.isclose(height, shown.height, abs_tol=_SAME_HEIGHT_MM):
        return to_scale, ""
    return to_scale, f"The ear was scaled to suit the head, from {shown.height:.1f} to {height:.1f} mm tall."


def unit_of(face: Face) -> float | None:
    """Find the world's units in one mm that make this a person's face. Scans are often imported without their unit."""
    millimetres = face.mm_per_unit([1 / scene_units_per_mm(bpy.context.scene), *MM_PER_UNIT.values()])
    return 1 / millimetres if millimetres else None


def _move(obj: bpy.types.Object, motion: Array) -> None:
    """Apply a 4 x 4 motion in the world."""
    to_world = np.array(obj.matrix_world, float)
    if obj.parent is None:
        obj.matrix_world = Matrix((motion @ to_world).tolist())
        return
    # Under an unevenly scaled parent the motion is a shear, which only this matrix can hold.
    from_parent = to_world @ np.linalg.inv(np.array(obj.matrix_basis, float))
    parent_inverse = np.array(obj.matrix_parent_inverse) @ np.linalg.inv(from_parent) @ motion @ from_parent
    obj.matrix_parent_inverse = Matrix(parent_inverse.tolist())
    obj.update_tag()


def checked_head(head: bpy.types.Object) -> TargetHead:
    target = read_head(head)
    check_mesh(target.polygons.vertices, target.polygons.triangles)
    return target


def _nearest_face(target: TargetHead, frame: EarFrame) -> Face | None:
    canal = frame.to_world[:3, 3]
    return target.face_nearest_to(canal)


def _required_face(target: TargetHead, frame: EarFrame) -> Face:
    face = _nearest_face(target, frame)
    if face is None:
        raise HeraError("No human face was found in the head. Use Click to Place, and then Join as Placed.")
    return face
