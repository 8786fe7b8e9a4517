"""An ear as it is simulated: with its canal blocked, as by the plug that holds a microphone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ...ear.ear import Ear
from ...geometry.arrays import Array
from ...geometry.mesh import boundary_loops
from ...geometry.stitching import fan
from ...geometry.subdivision import neighbour_average
from ...geometry.transforms import transformed
from ...inputs.scan import Scan


@dataclass(frozen=True)
class BlockedEar:
    """It is a right ear in the model frame, until it is `placed`."""

    mesh: Scan  # open only at the rim
    rim: Array  # (L,) vertices, anticlockwise
    pinna: Array  # (P, 3)
    front: Array  # (F, 3) the pinna without its back
    entrance: Array  # (3,) the middle of the plug

    @classmethod
    def of(cls, ear: Ear, surface: Array) -> "BlockedEar":
        """`surface` stands for the ear's own."""
        canal = ear.mesh.parts["Canal"]
        vertices = _spanned(surface.astype(float), ear.mesh.faces, canal)
        triangles = ear.mesh.triangles
        # An imported model may have holes, such as an open canal.
        *holes, rim = sorted(boundary_loops(ear.mesh.faces), key=lambda loop: np.ptp(surface[loop, 1]))
        for hole in holes:
            triangles = np.vstack([triangles, fan(hole, apex=len(vertices))])
            vertices = np.vstack([vertices, vertices[hole].mean(0)])
        front = np.setdiff1d(ear.mesh.pinna, ear.mesh.parts["Back"])
        return cls(Scan(vertices, triangles), rim, vertices[ear.mesh.pinna], vertices[front], vertices[canal].mean(0))

    def placed(self, placement: Array) -> "BlockedEar":
        points = (transformed(each, placement) for each in (self.pinna, self.front, self.entrance))
        return BlockedEar(self.mesh.moved(placement), self.rim, *points)


def _spanned(vertices: Array, faces: Array, free: Array) -> Array:
    """Lay some vertices on the least bent sheet that continues the surface round them, which is biharmonic.

    A canal that is already blocked, as most scans' are, thus stays as it is.
    """
    laplacian = sparse.eye_array(len(vertices)) - neighbour_average(faces)
    bending = sparse.csr_array(laplacian @ laplacian)[free]
    spanned = vertices.copy()
    spanned[free] = 0
    spanned[free] = spsolve(sparse.csc_array(bending[:, free]), -bending @ spanned)
    return spanned
