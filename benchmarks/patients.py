"""Patients for prostheses: heads that lack an ear, or have a remnant of one."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from engine.ear.ear import Ear
from engine.geometry.arrays import Array
from engine.geometry.outlines import inset
from engine.geometry.solids import Solid
from engine.geometry.subdivision import neighbour_average
from engine.inputs.scan import Scan

from .mould_checks import as_manifold, as_solid, ball

_BEYOND_PINNA_MM = 3
_DEEPEST_EAR_MM = 25


def smoothed_off(head: Scan, ear: Ear, placement: Array) -> Scan:
    """Replace the ear that lies on a head at a placement by a membrane, spanned from the skin round it."""
    local = head.moved(np.linalg.inv(placement)).vertices
    is_ear = (inset(local, ear.surface[ear.mesh.pinna]) > -_BEYOND_PINNA_MM) & (local[:, 2] > -_DEEPEST_EAR_MM)
    laplacian = sparse.csr_array(sparse.eye_array(len(local)) - neighbour_average(head.triangles))[is_ear]
    vertices = head.vertices.copy()
    vertices[is_ear] = spsolve(laplacian[:, is_ear].tocsc(), -laplacian[:, ~is_ear] @ vertices[~is_ear])
    return Scan(vertices, head.triangles)


def with_remnant(head: Scan, centre: Array, semi_axes: Array) -> Scan:
    """Add an ellipsoid to a closed head. If its centre is above the skin, it overhangs."""
    remnant = ball().scale(semi_axes).translate(centre)
    return Scan(*as_solid(as_manifold(Solid(head.vertices, head.triangles)) + remnant))
