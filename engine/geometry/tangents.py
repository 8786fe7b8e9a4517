"""The frame in which a normal map is read."""

import numpy as np

from .arrays import Array, group_sums, row_dots, unit


def tangents(vertices: Array, triangles: Array, normals: Array, uvs: Array) -> Array:
    """The (V, 4) unit tangents towards +u, as glTF has them. The fourth value times normal x tangent is towards +v."""
    first_edge, second_edge = (vertices[triangles[:, corner]] - vertices[triangles[:, 0]] for corner in (1, 2))
    first_uv, second_uv = (uvs[triangles[:, corner]] - uvs[triangles[:, 0]] for corner in (1, 2))
    winding = np.sign(first_uv[:, :1] * second_uv[:, 1:] - first_uv[:, 1:] * second_uv[:, :1])

    def at_vertices(directions: Array) -> Array:
        return group_sums((winding * directions).repeat(3, axis=0), triangles.ravel(), len(vertices))

    along_u = at_vertices(first_edge * second_uv[:, 1:] - second_edge * first_uv[:, 1:])
    along_v = at_vertices(second_edge * first_uv[:, :1] - first_edge * second_uv[:, :1])
    along_u -= normals * row_dots(along_u, normals)[:, None]
    # Where the UVs have no area, any direction along the surface will do.
    is_undefined = row_dots(along_u, along_u) < 1e-22
    along_u[is_undefined] = np.cross(normals[is_undefined], np.eye(3)[np.abs(normals[is_undefined]).argmin(1)])
    handedness = np.where(row_dots(np.cross(normals, along_u), along_v) < 0, -1, 1)
    return np.c_[unit(along_u), handedness]
