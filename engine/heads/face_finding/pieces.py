"""The unconnected pieces of a mesh. A face behind loose hair or a helmet is in plain view on its own piece."""

import numpy as np
import trimesh

from ...geometry.arrays import Array
from ...geometry.mesh import cluster_vertices

_WELD = 1e-6  # of the model's extent: files split their vertices along seams and creases
_MOST_PIECES = 3
_FEWEST_TRIANGLES = 200


def main_pieces(vertices: Array, triangles: Array) -> list[tuple[Array, Array]]:
    """The vertices and triangles of the pieces that have the most triangles. A mesh in one piece has none."""
    vertices, triangles = cluster_vertices(vertices, triangles, cell=_WELD * np.ptp(vertices, axis=0).max())
    links = np.r_[triangles[:, :2], triangles[:, 1:]]
    piece_of_triangle = trimesh.graph.connected_component_labels(links, len(vertices))[triangles[:, 0]]
    sizes = np.bincount(piece_of_triangle)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_PIECES]
    return [
        (vertices, triangles[piece_of_triangle == piece])
        for piece in largest
        if _FEWEST_TRIANGLES <= sizes[piece] < len(triangles)
    ]
