"""A surface averaged over a grid, with a measure of how sharply it bends."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, group_means, row_dots, unit
from .surface import Surface

_POINTS_PER_SIDE = 3
_NEIGHBOURS = 7  # the cell itself included
_MOST_BEND = 0.25
_LEAST_AGREEMENT = 0.9  # the length of the mean of the unit normals in a typical cell


@dataclass(frozen=True)
class Cells:
    """The cubes of a grid that the surface passes through."""

    side: float
    points: Array  # (N, 3) the surface's mean in each
    normals: Array  # (N, 3), which may point in or out
    bends: Array  # (N,) 1 less the mean |cosine| to the neighbours' normals, so 0 where the surface is flat
    tree: cKDTree  # over `points`

    @classmethod
    def of(cls, surface: Surface, side: float) -> "Cells":
        count = surface.count_for(side / _POINTS_PER_SIDE)
        samples = surface.points[:count]
        sample_normals = surface.normals[:count]
        cell_keys = np.floor(samples / side).astype(np.int64) @ [1, 2**20, 2**40]
        _, first, cell, sizes = np.unique(cell_keys, return_index=True, return_inverse=True, return_counts=True)
        points = group_means(samples, cell, sizes)

        # Normals are flipped to agree with the first in their cell, or they could cancel.
        signs = np.sign(row_dots(sample_normals, sample_normals[first[cell]]))
        normals = group_means(sample_normals * signs[:, None], cell, sizes)

        tree = cKDTree(points)
        neighbours = tree.query(points, min(_NEIGHBOURS, len(points)))[1].reshape(len(points), -1)
        # On a fine, noisy scan the triangles face every way, and only the cells' places show how the surface lies.
        if np.median(np.linalg.norm(normals, axis=1)) < _LEAST_AGREEMENT:
            offsets = points[neighbours] - points[neighbours].mean(1, keepdims=True)
            normals = np.linalg.eigh(offsets.swapaxes(1, 2) @ offsets)[1][..., 0]
        normals = unit(normals)
        cosines = np.einsum("nc,nkc->nk", normals, normals[neighbours])
        bends = 1 - np.abs(cosines).mean(1)
        return cls(side, points, normals, np.minimum(bends, _MOST_BEND), tree)
