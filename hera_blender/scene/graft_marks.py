"""The hidden attributes that mark a joined head's grafts. Blender carries them along through the user's edits.

A mark is positive on the left and negative on the right, and 0 on all that is the head's own.
"""

from typing import Any

import bpy
import numpy as np

from ..engine.geometry.arrays import Array
from .arrays import read_integers
from .joined_state import Side

VERTEX_MARKS = ".hera graft vertex"  # 1 + the vertex's number in its graft


def sign_of(side: Side) -> int:
    return 1 if side == "left" else -1


def read_marks(mesh: bpy.types.Mesh, name: str, count: int) -> Array:
    attribute: Any = mesh.attributes.get(name)
    return read_integers(attribute.data, "value") if attribute else np.zeros(count, np.int32)


def graft_vertices(mesh: bpy.types.Mesh, side: Side) -> Array:
    """The vertices of one side's ear and bridge."""
    return np.flatnonzero(sign_of(side) * read_marks(mesh, VERTEX_MARKS, len(mesh.vertices)) > 0)
