"""Reads an ear back out of its object, without its modifiers. Its frame is found in the mesh itself (see `as_made`).

`read_ear` takes every transform and the named sliders out, and so gives the ear that lies over its photos.
`read_shown_ear` keeps what they do to its side, its proportions and its size, and so gives the ear in the viewport.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..engine.ear import measures
from ..engine.ear.detail import NO_DETAIL, Detail
from ..engine.ear.ear import KEY_NAMES, NO_TINT, Ear, OwnKey
from ..engine.ear.ear_frame import EarFrame
from ..engine.ear.ear_model import SHAPE_NAMES
from ..engine.ear.mesh import EarMesh
from ..engine.ear.named_sliders import TITLES
from ..engine.ear.shape_keys import ShapeKeys
from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array, linear_to_srgb, single
from ..engine.geometry.camera import Pose, Side
from ..engine.geometry.transforms import transformed
from .applied_keys import with_applied_keys
from .arrays import corner_vertices, read_floats
from .as_made import AsMade, has_its_counts, stored_as_made
from .ear_state import EarState
from .frames import model_to_object_affine, scene_units_per_mm
from .material import COLOUR_ATTRIBUTE
from .objects import mesh_of
from .parts import read_parts
from .released_ears import inferred_as_made
from .shape_keys import read_basis, read_shown_keys
from .sliders import CORRECTION_NAME, DETAIL_NAMES

_GREY = 0.7  # sRGB, for an ear whose colours were deleted
_SMALLEST_SIZE = 1e-6
_LARGEST_SIZE = 1e6
_SIZE_TOLERANCE = 2e-3  # A measured ear may be stretched by this share, which is about 0.1 mm.
_NEEDS_THE_MESH = "This needs the mesh as HERA made it."


def read_as_made(obj: bpy.types.Object, state: EarState) -> AsMade:
    return with_applied_keys(_first_as_made(obj, state), mesh_of(obj), state)


def read_frame(obj: bpy.types.Object, state: EarState) -> EarFrame:
    """Find where the ear stands. Vertices may have been added or deleted."""
    return _frame(obj, state, read_as_made(obj, state))


def shown_side(obj: bpy.types.Object, state: EarState) -> Side | None:
    """Say which ear the viewport shows, if the mesh can be read. It is quick enough for every redraw."""
    if mesh_of(obj).is_editmode:
        return None
    try:
        return _frame(obj, state, _first_as_made(obj, state)).side
    except HeraError:
        return None


def is_intact(obj: bpy.types.Object, state: EarState) -> bool:
    """Say whether the mesh still has the vertices and faces that its state refers to."""
    mesh = mesh_of(obj)
    return has_its_counts(mesh, state) and _has_its_faces(mesh, _first_as_made(obj, state))


def world_per_mm(frame: EarFrame, state: EarState) -> float:
    """The world's units in one real mm. They are the scene's, unless the ear is at the scale of its scan or head."""
    units = [scene_units_per_mm(bpy.context.scene)]
    if state.head_per_mm:
        units.append(state.head_per_mm)
    return min(units, key=lambda unit: abs(math.log(frame.scale / unit)))


def read_ear(obj: bpy.types.Object, state: EarState, view_number: int = 0) -> Ear:
    """Read the ear as its other shape keys make it, posed as in one photo."""
    made = _whole_as_made(obj, state)
    return replace(_read_ear(obj, state, made, _frame(obj, state, made), view_number), named_values={})


def read_shown_ear(obj: bpy.types.Object, state: EarState) -> Ear:
    """Read the ear that the viewport shows. If it has been scaled since it was measured, its size is assumed."""
    ear, resizing = _read_shown(obj, state)
    is_as_measured = np.abs(resizing - state.measured_resizing).max() < _SIZE_TOLERANCE
    return replace(ear, is_measured=state.is_measured and bool(is_as_measured))


def measured_as_shown(obj: bpy.types.Object, state: EarState) -> EarState:
    """Make the state in which the size that the ear now has is its true one."""
    _, resizing = _read_shown(obj, state)
    return replace(state, is_measured=True, measured_resizing=resizing.tolist())


def _read_shown(obj: bpy.types.Object, state: EarState) -> tuple[Ear, Array]:
    """Also return the 3 x 3 resizing that the ear has had from transforms, sculpting and the user's own keys."""
    made = _whole_as_made(obj, state)
    frame = _frame(obj, state, made)
    size = frame.scale / world_per_mm(frame, state)
    if not _SMALLEST_SIZE < size < _LARGEST_SIZE:
        raise HeraError("The ear's scale is too small or too large to use.")
    ear = _read_ear(obj, state, made, frame, view_number=0)
    unsculpted = ear.surface - ear.mesh.rest + made.rest[made.order]
    growth = ear.height / measures.height(ear.mesh, unsculpted)
    shown = replace(ear.stretched(frame.stretch), side=frame.side, size=size)
    return shown, growth * size * frame.stretch


def _first_as_made(obj: bpy.types.Object, state: EarState) -> AsMade:
    return stored_as_made(mesh_of(obj)) or inferred_as_made(obj, state)


def _frame(obj: bpy.types.Object, state: EarState, made: AsMade) -> EarFrame:
    to_world = np.array(obj.matrix_world, float)
    return EarFrame.fitted(made.rest, read_basis(mesh_of(obj)), to_world, likely=model_to_object_affine(state))


def _whole_as_made(obj: bpy.types.Object, state: EarState) -> AsMade:
    mesh = mesh_of(obj)
    if not has_its_counts(mesh, state):
        raise HeraError(f"Vertices or faces of this ear have been added or deleted. {_NEEDS_THE_MESH}")
    made = read_as_made(obj, state)
    if not _has_its_faces(mesh, made):
        raise HeraError(f"This ear's vertices have been joined up anew, or sorted. {_NEEDS_THE_MESH}")
    return made


def _has_its_faces(mesh: bpy.types.Mesh, made: AsMade) -> bool:
    """Neither the faces' order nor their winding matters."""

    def in_order(corners: Array) -> Array:
        faces = np.sort(corners.reshape(len(mesh.polygons), -1), axis=1)
        return faces[np.lexsort(faces.T)]

    return np.array_equal(in_order(made.numbers[corner_vertices(mesh)]), in_order(made.face_corners))


def _read_ear(obj: bpy.types.Object, state: EarState, made: AsMade, frame: EarFrame, view_number: int) -> Ear:
    mesh = mesh_of(obj)
    check_keys_are_mixed(obj)
    order = made.order
    return ear_from_keys(
        read_shown_keys(obj, order),
        frame.to_object,
        faces=made.face_corners.reshape(len(mesh.polygons), -1),
        uvs=made.uvs[order],
        parts=read_parts(mesh, state.parts, order),
        colours=_read_colours(mesh)[order],
        state=state,
        view_number=view_number,
    )


def ear_from_keys(
    keys: ShapeKeys,
    to_object: Array,
    *,
    faces: Array,
    uvs: Array,
    parts: dict[str, Array],
    colours: Array,
    state: EarState,
    view_number: int = 0,
) -> Ear:
    """Make the ear that the keys show. The 4 x 4 `to_object` goes from the model frame to their coordinates."""
    to_model = np.linalg.inv(to_object)
    moves_to_model = single(to_model[:3, :3].T)
    moves = {name: offset @ moves_to_model for name, offset in keys.offsets.items()}
    still = np.zeros_like(keys.basis)

    def mixed(names: Sequence[str]) -> Array:
        return sum((keys.values[name] * moves[name] for name in names if name in moves), still)

    own_names = [name for name in moves if name not in (*KEY_NAMES, CORRECTION_NAME)]
    rest = single(transformed(keys.basis, to_model)) + mixed(own_names)
    view = state.views[view_number]
    record = state.record
    return Ear(
        mesh=EarMesh(rest, faces, uvs, np.array(state.landmarks), parts),
        modes=np.array([moves.get(name, still) for name in SHAPE_NAMES]),
        model_id=record["model"],
        side=state.side,
        confidence=record["confidence"],
        pose=Pose(*view.pose),
        shape=np.array([keys.values.get(name, 0.0) for name in SHAPE_NAMES]),
        detail=Detail(NO_DETAIL, mixed(DETAIL_NAMES)),
        named_moves={title: moves[title] for title in TITLES if title in moves},
        named_values={title: keys.values[title] for title in TITLES if title in moves},
        own_keys={name: OwnKey(moves[name], keys.values[name]) for name in own_names},
        colour=np.array(record["colour"]),
        colours=colours,
        covered=tuple(view.covered),
        is_measured=state.is_measured,
        error_bars=record.get("error_bars", {}),
        tint=tuple(record.get("tint", NO_TINT)),
    )


def check_keys_are_mixed(obj: bpy.types.Object) -> None:
    keys = mesh_of(obj).shape_keys
    if keys and not keys.use_relative:
        raise HeraError("The ear's shape keys are not relative, so its sliders do nothing. Tick Relative under them.")
    if keys and obj.show_only_shape_key:
        raise HeraError("The ear shows one shape key alone. Switch that off, with the button under its shape keys.")


def _read_colours(mesh: bpy.types.Mesh) -> Array:
    """Read the (V, 3) colours, as sRGB from 0 to 1."""
    attribute: Any = mesh.color_attributes.get(COLOUR_ATTRIBUTE)
    if not attribute:
        return np.full((len(mesh.vertices), 3), _GREY, np.float32)
    colours = read_floats(attribute.data, "color", 4)[:, :3]
    if attribute.domain == "CORNER":
        _, first_corners = np.unique(corner_vertices(mesh), return_index=True)
        colours = colours[first_corners]
    return linear_to_srgb(colours).clip(0, 1)
