"""An ear's root: the loop of vertices at which its pinna rises from its collar."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ...ear.mesh import EarMesh
from ...geometry.arrays import Array
from ...geometry.mesh import boundary_loops, half_edges, unique_edges


@dataclass(frozen=True)
class Root:
    loop: Array  # (R,) vertices, anticlockwise
    is_pinna: Array  # (F,) for each face
    depths: Array  # (V,) mm along the mesh from the root: positive into the pinna, and negative across the collar

    @classmethod
    def of(cls, mesh: EarMesh, surface: Array) -> "Root":
        """An imported model's collar may be no simple ring. All of that ear then counts as pinna."""
        is_pinna = ~np.isin(mesh.faces, mesh.parts["Collar"]).all(1)
        edges, _, uses = unique_edges(mesh.faces[is_pinna])
        is_simple = np.bincount(edges[uses == 1].ravel()).max() == 2
        loops = boundary_loops(mesh.faces[is_pinna]) if is_simple else []
        if len(loops) != 1:
            is_pinna[:] = True
            loops = boundary_loops(mesh.faces)

        starts, ends = half_edges(mesh.faces).T
        lengths = np.linalg.norm(surface[starts] - surface[ends], axis=1)
        graph = sparse.csr_matrix((lengths, (starts, ends)), shape=(len(surface), len(surface)))
        depths = -dijkstra(graph, directed=False, indices=loops[0], min_only=True)
        depths[mesh.faces[is_pinna]] *= -1
        return cls(loops[0], is_pinna, depths)
