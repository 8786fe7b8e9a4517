"""What morph targets do to a mesh's normals, for many targets at once."""

import numpy as np
from scipy.sparse import csr_array

from .arrays import Array, single


def normal_changes(vertices: Array, faces: Array, moves: Array) -> Array:
    """The (K, V, 3) changes in the unit normals under each of (K, V, 3) moves. The faces are triangles or quads."""
    shapes = np.concatenate([single(vertices)[None], single(vertices + moves)])
    coordinates = np.ascontiguousarray(shapes.transpose(2, 1, 0))  # (3, V, 1 + K): a vertex's rows are gathered whole
    # A quad's normal is the cross product of its diagonals. With the last corner, this holds for a triangle too.
    first = [axis.take(faces[:, 2], 0) - axis.take(faces[:, 0], 0) for axis in coordinates]
    second = [axis.take(faces[:, -1], 0) - axis.take(faces[:, 1], 0) for axis in coordinates]

    face_of_corner = np.arange(len(faces)).repeat(faces.shape[1])
    ones = np.ones(faces.size, np.float32)
    round_vertex = csr_array((ones, (faces.ravel(), face_of_corner)), (len(vertices), len(faces)))
    for axis, (one, other) in enumerate([(1, 2), (2, 0), (0, 1)]):
        coordinates[axis] = round_vertex @ (first[one] * second[other] - first[other] * second[one])
    normals = coordinates
    normals /= np.sqrt(np.einsum("cvk,cvk->vk", normals, normals)).clip(min=np.finfo(np.float32).tiny)
    return np.ascontiguousarray((normals[..., 1:] - normals[..., :1]).transpose(2, 1, 0))
