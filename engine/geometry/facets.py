"""A surface as a cloud of small flat pieces, which makes the nearest point on it quick to find."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from .arrays import Array, row_dots, unit

_CANDIDATES = 8  # of the nearest facets, among which one that faces the right way is looked for


@dataclass(frozen=True, eq=False)
class Facets:
    centres: Array  # (N, 3)
    areas: Array  # (N, 3) along the normal, and as long as the facet's area
    triangles: Array  # (N,) the triangle that each is a piece of

    @classmethod
    def of(cls, vertices: Array, triangles: Array, longest: Array | float) -> "Facets":
        """Halve each triangle across its longest side, until no side is over `longest`, which may be (T,)."""
        limits = np.square(np.broadcast_to(longest, len(triangles)))
        corners = vertices[triangles]  # (T, 3, 3)
        origins = np.arange(len(triangles))
        done = []
        while len(corners):
            sides = np.roll(corners, -1, axis=1) - corners
            squared_lengths = np.einsum("tkc,tkc->tk", sides, sides)
            is_small = squared_lengths.max(1) <= limits[origins]
            areas = np.cross(sides[is_small, 0], sides[is_small, 1]) / 2
            done.append((corners[is_small].mean(1), areas, origins[is_small]))

            large = np.flatnonzero(~is_small)
            first = squared_lengths[large].argmax(1)
            start, end, apex = (corners[large, (first + shift) % 3] for shift in range(3))
            middle = (start + end) / 2
            corners = np.concatenate([np.stack([start, middle, apex], 1), np.stack([middle, end, apex], 1)])
            origins = np.tile(origins[large], 2)
        return cls(*map(np.concatenate, zip(*done, strict=True)))

    @cached_property
    def normals(self) -> Array:
        return unit(self.areas)

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.centres, balanced_tree=False, compact_nodes=False)

    def nearest(self, points: Array, normals: Array, turn_cost: Array | float) -> Array:
        """The (N,) facet nearest to each of (N, 3) points that has about its unit normal.

        A facet at right angles counts as `turn_cost` farther away. So a point on a thin part keeps to its own side.
        """
        distances, candidates = self.tree.query(points, k=min(_CANDIDATES, len(self.centres)))
        turns = 1 - np.einsum("nkc,nc->nk", self.normals[candidates], normals)
        best = (distances + np.reshape(turn_cost, (-1, 1)) * turns).argmin(1)
        return candidates[np.arange(len(points)), best]

    def heights(self, points: Array, facets: Array) -> Array:
        """How far each of (N, 3) points lies above the plane of its (N,) facet."""
        return row_dots(points - self.centres[facets], self.normals[facets])
