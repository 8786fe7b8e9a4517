"""Reads an ear back out of the head that it was joined to, as the viewport shows it but without modifiers."""

from dataclasses import replace

import bpy
import numpy as np

from ..engine.ear.ear import KEY_NAMES, Ear
from ..engine.ear.ear_frame import EarFrame
from ..engine.ear.shape_keys import ShapeKeys
from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array
from .arrays import read_integers
from .ear_state import EarState, parse_state
from .graft_marks import PINNA, graft_numbers, polygon_kinds
from .graft_record import GraftRecord
from .joined_sliders import joined_key
from .joined_state import SIDES, Side, joined_state_of
from .material import material_in_slot
from .object_to_ear import check_keys_are_mixed, ear_from_keys, world_per_mm
from .objects import mesh_of
from .shape_keys import read_shown_keys

_SIZE_TOLERANCE = 2e-3  # the share by which a measured ear may be scaled


def read_joined_ear(head: bpy.types.Object, side: Side) -> tuple[Ear, EarState]:
    """Also return the state that the ear had. If the head has been scaled since, the ear's size is assumed."""
    joined = joined_state_of(head).ears[side]
    state = parse_state(joined.ear_state)
    record = GraftRecord.of(mesh_of(head), side)
    vertices = _ear_vertices(mesh_of(head), side, len(record.uvs)) if record else None
    if state is None or record is None or vertices is None:
        raise HeraError(f"Vertices of the {side} ear have been added or deleted. This needs it as it was joined.")
    check_keys_are_mixed(head)

    keys = _as_the_ears_own(read_shown_keys(head, vertices), _key_names(head, side))
    rest = record.points(with_keys_applied=not keys.offsets)[: len(vertices)]
    frame = EarFrame.fitted(rest, keys.basis, np.array(head.matrix_world, float), np.array(joined.to_object))
    ear = ear_from_keys(
        keys,
        frame.to_object,
        faces=record.faces,
        uvs=record.uvs,
        parts=record.parts,
        colours=record.colours,
        state=state,
    )
    size = frame.scale / world_per_mm(frame, state)
    is_as_joined = np.abs(size / joined.size * frame.stretch - np.eye(3)).max() < _SIZE_TOLERANCE
    is_measured = joined.is_measured and bool(is_as_joined)
    return replace(ear.stretched(frame.stretch), side=frame.side, size=size, is_measured=is_measured), state


def ear_key_names(head: bpy.types.Object) -> set[str]:
    """Name those of a joined head's shape keys that are its ears', as against its own."""
    return {name for side in SIDES for name in _key_names(head, side).values()}


def _key_names(head: bpy.types.Object, side: Side) -> dict[str, str]:
    """For each of an ear's keys that the head still has, the name that it has there."""
    return {title: key.name for title in KEY_NAMES if (key := joined_key(head, title, side))}


def pinna_slot(head: bpy.types.Object, side: Side) -> int | None:
    mesh = mesh_of(head)
    slots = read_integers(mesh.polygons, "material_index")[polygon_kinds(mesh, side) == PINNA]
    return int(np.bincount(slots).argmax()) if len(slots) else None


def pinna_material(head: bpy.types.Object, side: Side) -> bpy.types.Material | None:
    slot = pinna_slot(head, side)
    return None if slot is None else material_in_slot(head, slot)


def _ear_vertices(mesh: bpy.types.Mesh, side: Side, count: int) -> Array | None:
    """The head's number for each of the ear's vertices, if each is there just once."""
    numbers = graft_numbers(mesh, side)
    vertices = np.flatnonzero((numbers >= 0) & (numbers < count))
    vertices = vertices[np.argsort(numbers[vertices])]
    return vertices if np.array_equal(numbers[vertices], np.arange(count)) else None


def _as_the_ears_own(keys: ShapeKeys, names: dict[str, str]) -> ShapeKeys:
    """Give the ear's keys their plain names, and apply the head's."""
    of_head = {name: moves for name, moves in keys.offsets.items() if name not in names.values() and keys.values[name]}
    return ShapeKeys(
        basis=replace(keys, offsets=of_head).mixed(),
        offsets={title: keys.offsets[name] for title, name in names.items()},
        values={title: keys.values[name] for title, name in names.items()},
    )
