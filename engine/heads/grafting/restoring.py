"""Takes a graft off again, by putting back the faces that it replaced."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from .patch import Mix, Patch
from .polygons import Polygons, Samples
from .skin_finder import SkinFinder


class Replaced(NamedTuple):
    """The faces that a graft replaced, in its ear's model frame."""

    points: Array  # (S, 3) mm
    corners: Array
    sizes: Array


def replaced_by(patch: Patch, head: Polygons) -> tuple[Replaced, Array, Array]:
    """The faces that a patch removes, and the head's numbers for their vertices and their corners."""
    is_removed = np.zeros(len(head.sizes), bool)
    is_removed[patch.removed] = True
    corners = np.flatnonzero(is_removed.repeat(head.sizes))
    welded = np.arange(len(head.vertices))
    welded[patch.twins[:, 0]] = patch.twins[:, 1]
    at_corners = welded[head.corners[corners]]
    # Where the head had a hole, the patch also meets vertices that are on none of those faces.
    vertices = np.union1d(at_corners, patch.corners[patch.corners >= 0])
    return (
        Replaced(head.vertices[vertices], np.searchsorted(vertices, at_corners), head.sizes[is_removed]),
        vertices,
        corners,
    )


def restoring_patch(
    head: Polygons, replaced: Replaced, in_head: Array, graft: Array, skin: Array, uv_maps: Sequence[Array]
) -> Patch:
    """The faces come back with the values that the graft's skin has now, which may hold the user's later work.

    `in_head` is the head's number for each of the S vertices, or -1 if it went. `graft` has the graft's polygons, and
    `skin` those of its collar and bridge.
    """
    triangles = np.flatnonzero(np.isin(head.polygon_of_triangle, skin))
    samples = Samples(head.vertices[head.triangles[triangles]].mean(1), triangles, head.polygon_of_triangle[triangles])
    finder = SkinFinder(head, samples, uv_maps)
    vertex_mix, corner_mix, polygon_mix = finder.mixes(replaced.points[:, :2], replaced.corners, replaced.sizes)
    is_new = in_head < 0
    return Patch(
        removed=graft,
        points=replaced.points[is_new],
        corners=np.where(is_new, -np.cumsum(is_new), in_head)[replaced.corners],
        sizes=replaced.sizes,
        vertex_mix=Mix(vertex_mix.sources[is_new], vertex_mix.weights[is_new]),
        corner_mix=corner_mix,
        polygon_mix=polygon_mix,
    )
