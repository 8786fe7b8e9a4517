"""Measures the undercut: the surface from which its part of the mould cannot draw unless the silicone flexes."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.transform import Rotation

from ...geometry.arrays import Array, unit
from ...geometry.height_maps import Grid
from ...geometry.mesh import face_normals, half_edges
from ...geometry.solids import Solid

_CELL_MM = 0.2
_UPRIGHT = np.sin(np.radians(1))  # A wall that leans no more than this slides.
_SHADOW_MM = 0.1


@dataclass(frozen=True, eq=False)
class Undercut:
    is_undercut: Array  # (T,) for each of the cast's triangles
    share: float  # of its area
    reach: float  # the most mm, along the surface, from an undercut place to one that draws freely

    @classmethod
    def of(cls, cast: Solid, part_of_triangle: Array, draws: list[Array]) -> "Undercut":
        """`draws` has the unit direction in which each part leaves."""
        is_undercut = np.zeros(len(cast.triangles), bool)
        for part, draw in enumerate(draws):
            is_undercut |= (part_of_triangle == part) & _is_hidden(cast, draw)
        areas = np.linalg.norm(face_normals(*cast), axis=1)
        starts, ends = half_edges(cast.triangles).T
        lengths = np.linalg.norm(cast.vertices[starts] - cast.vertices[ends], axis=1)
        edges = sparse.csr_array((lengths, (starts, ends)), shape=(len(cast.vertices),) * 2)
        reaches = dijkstra(edges, indices=np.unique(cast.triangles[~is_undercut]), min_only=True)
        return cls(is_undercut, float(areas[is_undercut].sum() / areas.sum()), float(reaches.max()))


def _is_hidden(solid: Solid, direction: Array) -> Array:
    """Whether each triangle faces away from a direction, or lies behind another part of the solid."""
    turn, _ = Rotation.align_vectors([[0, 0, 1]], [direction])
    vertices = turn.apply(solid.vertices)
    grid = Grid.round(vertices, 2 * _CELL_MM, _CELL_MM)
    # The lowest of the nodes round a point, so that a steep wall does not shade itself.
    tops = ndimage.minimum_filter(grid.crossings(vertices, solid.triangles).highest, 3)
    centres = vertices[solid.triangles].mean(1)
    faces_away = unit(face_normals(vertices, solid.triangles))[:, 2] < -_UPRIGHT
    return faces_away | (tops[grid.nearest(centres)] > centres[:, 2] + _SHADOW_MM)
