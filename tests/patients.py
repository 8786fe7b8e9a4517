"""Patients for the tests and the benchmark of prostheses: heads that lack an ear."""

import numpy as np
from hera_engine.geometry.outlines import inset
from hera_engine.geometry.subdivision import neighbour_average
from hera_engine.inputs.scan import Scan
from scipy import sparse
from scipy.sparse.linalg import spsolve


def smoothed_off(head, ear, placement):
    """Replace the ear that lies on a head at a placement by a membrane, spanned from the skin round it."""
    local = head.moved(np.linalg.inv(placement)).vertices
    is_ear = (inset(local, ear.surface[ear.mesh.pinna]) > -3) & (local[:, 2] > -25)
    laplacian = sparse.csr_array(sparse.eye_array(len(local)) - neighbour_average(head.triangles))[is_ear]
    vertices = head.vertices.copy()
    vertices[is_ear] = spsolve(laplacian[:, is_ear].tocsc(), -laplacian[:, ~is_ear] @ vertices[~is_ear])
    return Scan(vertices, head.triangles)
