"""What would make Mesh2HRTF fail on a closed mesh, or give a wrong result."""

import numpy as np

from ...geometry.arrays import Array, unit
from ...geometry.hinges import Hinges, corner_cosines
from ...geometry.intersections import crossing_triangles
from ...geometry.mesh import face_normals

MOST_TRIANGLES = 30_000
LONGEST_EDGE_MM = 10.0
LEAST_ANGLE = 15.0  # degrees
_ANGLE_MARGIN = 1.0  # The exporter rounds to 1 µm.
_SHARPEST_FOLD = -0.85  # the cosine between neighbours' normals
_SHRINKING = 0.999


def faulty_triangles(vertices: Array, triangles: Array) -> Array:
    """The triangles that are too thin or too long, that are folded onto a neighbour, or that cross another."""
    corners = vertices[triangles]
    thin = np.flatnonzero(corner_cosines(corners).max(1) > np.cos(np.radians(LEAST_ANGLE + _ANGLE_MARGIN)))
    hinges = Hinges.of(triangles)
    is_folded = hinges.fold_cosines(unit(face_normals(vertices, triangles))) < _SHARPEST_FOLD
    is_faulty = is_folded | (hinges.lengths(vertices) > LONGEST_EDGE_MM)
    # Each triangle is shrunk a little and taken alone, so that those with a common corner are tested too.
    centres = corners.mean(1, keepdims=True)
    apart = (centres + _SHRINKING * (corners - centres)).reshape(-1, 3)
    crossing = crossing_triangles(apart, np.arange(len(apart)).reshape(-1, 3))
    return np.unique(np.r_[thin, hinges.left[is_faulty], hinges.right[is_faulty], crossing.ravel()])
