"""The hidden attributes that mark a joined head's grafts. Blender carries them along through the user's edits.

A mark is positive on the left and negative on the right, and 0 on all that is the head's own.
"""

from typing import Any

import bpy
import numpy as np

from ..engine.geometry.arrays import Array
from .arrays import read_integers
from .attributes import Attribute, Elements, write_attribute
from .joined_state import Side

SKIN = 1  # a polygon of the collar or the bridge
PINNA = 2

_VERTEX_MARKS = ".hera graft vertex"  # 1 + the vertex's number in its graft
_POLYGON_MARKS = ".hera graft polygon"
_BORDER_MARKS = ".hera {} border"  # 1 + the vertex's number in the faces that this side's graft replaced


def mark_graft(mesh: bpy.types.Mesh, side: Side, added: Elements, is_pinna: Array, survivors: Array) -> None:
    """`survivors` has the present number of each vertex of the replaced faces, or -1 if it went with them."""
    sign = _sign(side)
    numbers = 1 + np.arange(len(added.vertices))
    write_attribute(mesh, _VERTEX_MARKS, Attribute("INT", "POINT", sign * numbers[:, None]), added)
    write_attribute(mesh, _POLYGON_MARKS, Attribute("INT", "FACE", sign * (SKIN + is_pinna)[:, None]), added)
    border: Array = np.zeros(len(mesh.vertices), int)
    border[survivors[survivors >= 0]] = 1 + np.flatnonzero(survivors >= 0)
    write_attribute(mesh, _BORDER_MARKS.format(side), Attribute("INT", "POINT", border))


def unmark_graft(mesh: bpy.types.Mesh, side: Side) -> None:
    for name, domain in ((_VERTEX_MARKS, "POINT"), (_POLYGON_MARKS, "FACE")):
        if name in mesh.attributes:
            marks = _read(mesh, name, count=0)
            write_attribute(mesh, name, Attribute("INT", domain, np.where(_sign(side) * marks > 0, 0, marks)))
    if (name := _BORDER_MARKS.format(side)) in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[name])


def graft_numbers(mesh: bpy.types.Mesh, side: Side) -> Array:
    """For each vertex, its number in one side's graft. It is negative for any other."""
    return _sign(side) * _read(mesh, _VERTEX_MARKS, len(mesh.vertices)) - 1


def graft_vertices(mesh: bpy.types.Mesh, side: Side) -> Array:
    return np.flatnonzero(graft_numbers(mesh, side) >= 0)


def polygon_kinds(mesh: bpy.types.Mesh, side: Side) -> Array:
    """For each polygon, `SKIN` or `PINNA` if it is in one side's graft, and else 0."""
    return np.maximum(_sign(side) * _read(mesh, _POLYGON_MARKS, len(mesh.polygons)), 0)


def border_numbers(mesh: bpy.types.Mesh, side: Side) -> Array:
    """For each vertex, its number in the faces that one side's graft replaced, or -1."""
    return _read(mesh, _BORDER_MARKS.format(side), len(mesh.vertices)) - 1


def _sign(side: Side) -> int:
    return 1 if side == "left" else -1


def _read(mesh: Any, name: str, count: int) -> Array:
    attribute = mesh.attributes.get(name)
    return read_integers(attribute.data, "value") if attribute else np.zeros(count, np.int32)
