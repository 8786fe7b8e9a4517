"""Remeshes a head for one ear's simulation: fine at that ear, and coarser with distance (Ziegelwanger et al., 2016)."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...geometry.arrays import Array
from ...geometry.mesh import face_normals
from ...geometry.remeshing import Remesher
from ...inputs.scan import Scan
from .blocked import BlockedEar
from .faults import MOST_TRIANGLES, faulty_triangles

# The lengths that edges are aimed at. They come out within about a quarter of these.
_FINEST_MM = 1.0
_FAR_EAR_MM = 3.5  # Any coarser, and the two sides of its helix would cross.
_FAR_CANAL_MM = 1.5
_COARSEST_MM = 7.4
_CONCHA_RADIUS_MM = 12
# In mm for each mm. NumCalc's time and memory grow with the square of the number of small triangles.
_PINNA_GROWTH = 0.02  # from the concha
_GROWTH = 0.3  # from the pinna's front
_FAR_GROWTH = 0.4
_PLANNED_TRIANGLES = 0.85 * MOST_TRIANGLES
_COARSENING = 1.02
_EQUILATERAL_AREA = np.sqrt(3) / 4  # for sides of 1

_ROUNDS = 7
_MENDING_ROUNDS = 2
_MOST_MENDINGS = 6
_MOST_MENDABLE = 300  # vertices. With more at fault, the surface itself is.
_MENDING_SHARE = 0.65
_LEAST_MENDED_MM = 0.5


class Graded(NamedTuple):
    mesh: Scan
    faults: Array  # (N, 3) the places that could not be mended


def graded(head: Scan, near: BlockedEar, far: BlockedEar) -> Graded:
    """Both ears are in their places on the head. Where the new triangles have a fault, they are made smaller."""
    sizes = _within_budget(head, _sizes(head.vertices, near, far))
    remesher = Remesher(head.vertices, head.triangles, sizes)
    remesher.run(_ROUNDS)
    for mending in range(_MOST_MENDINGS + 1):
        vertices = remesher.vertices.astype(np.float32).astype(float)  # as a file or Blender will hold them
        faulty = np.unique(remesher.triangles[faulty_triangles(vertices, remesher.triangles)])
        if not 0 < len(faulty) <= _MOST_MENDABLE or mending == _MOST_MENDINGS:
            break
        remesher.focus_on(faulty, _MENDING_SHARE, _LEAST_MENDED_MM)
        remesher.run(_MENDING_ROUNDS)
    return Graded(Scan(vertices, remesher.triangles), vertices[faulty])


def _sizes(points: Array, near: BlockedEar, far: BlockedEar) -> Array:
    """The near pinna's front shapes the sound, and its concha most. The far canal sets the head's axis."""
    from_concha = np.maximum(np.linalg.norm(points - near.entrance, axis=1) - _CONCHA_RADIUS_MM, 0)
    at_near_ear = _FINEST_MM + _PINNA_GROWTH * from_concha + _GROWTH * _distances(points, near.front)
    at_far_ear = _FAR_EAR_MM + _FAR_GROWTH * _distances(points, far.pinna)
    at_far_canal = _FAR_CANAL_MM + _FAR_GROWTH * np.linalg.norm(points - far.entrance, axis=1)
    return np.minimum.reduce([at_near_ear, at_far_ear, at_far_canal])


def _distances(points: Array, pinna: Array) -> Array:
    """They are infinite where they no longer matter."""
    return cKDTree(pinna).query(points, distance_upper_bound=_COARSEST_MM / _GROWTH)[0]


def _within_budget(head: Scan, sizes: Array) -> Array:
    """Cap the (V,) sizes. For a very large ear, raise them until the triangles will be few enough."""
    areas = np.linalg.norm(face_normals(head.vertices, head.triangles), axis=1) / 2
    while True:
        sizes = np.minimum(sizes, _COARSEST_MM)
        count = (areas / (_EQUILATERAL_AREA * np.square(sizes[head.triangles].mean(1)))).sum()
        if count <= _PLANNED_TRIANGLES or sizes.min() == _COARSEST_MM:
            return sizes
        sizes = sizes * _COARSENING
