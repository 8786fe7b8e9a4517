"""The edges of a closed triangle mesh, each with the two triangles that it joins, and the faults that they show."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, row_dots, unit
from .mesh import half_edges


def edge_keys(starts: Array, ends: Array) -> Array:
    """One integer for each edge, whichever way it runs."""
    return np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends)


def is_closed(triangles: Array) -> bool:
    """Whether every edge has just two triangles, which run along it in opposite directions."""
    starts, ends = half_edges(triangles).astype(np.int64).T
    forwards = np.sort(starts << 32 | ends)
    backwards = np.sort(ends << 32 | starts)
    return bool((forwards == backwards).all() and np.diff(forwards).all())


def corner_cosines(corners: Array) -> Array:
    """The (T, 3) cosines of the angles of (T, 3, 3) triangles."""
    leaving = unit(np.roll(corners, -1, axis=1) - corners)
    return -np.einsum("tkc,tkc->tk", leaving, np.roll(leaving, 1, axis=1))


@dataclass(frozen=True)
class Hinges:
    """Seen from outside, the left triangle is (start, end, left apex), and the right one (end, start, right apex)."""

    keys: Array  # (E,) sorted `edge_keys`
    start: Array  # (E,) vertices
    end: Array
    left_apex: Array
    right_apex: Array
    left: Array  # (E,) triangles
    right: Array

    @classmethod
    def of(cls, triangles: Array) -> "Hinges":
        starts, ends, apexes = (np.roll(triangles, -shift, axis=1).ravel() for shift in range(3))
        keys = edge_keys(starts, ends)
        left, right = np.argsort(keys).reshape(-1, 2).T  # half-edge h belongs to triangle h // 3
        return cls(keys[left], starts[left], ends[left], apexes[left], apexes[right], left // 3, right // 3)

    def lengths(self, vertices: Array) -> Array:
        along = vertices.take(self.end, 0) - vertices.take(self.start, 0)
        return np.sqrt(row_dots(along, along))

    def fold_cosines(self, normals: Array) -> Array:
        """The (E,) cosines between the (T, 3) unit normals on the two sides: 1 where flat, -1 where doubled back."""
        return row_dots(normals.take(self.left, 0), normals.take(self.right, 0))
