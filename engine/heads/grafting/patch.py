"""A change to a head's mesh: some polygons go, and new ones come that take their values from the old."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array


class Mix(NamedTuple):
    """Each of N new elements is a weighted mean of three of the head's."""

    sources: Array  # (N, 3)
    weights: Array  # (N, 3)

    @classmethod
    def copying(cls, sources: Array) -> "Mix":
        return cls(np.tile(sources[:, None], 3), np.tile([1.0, 0, 0], (len(sources), 1)))

    def followed_by(self, other: "Mix") -> "Mix":
        return Mix(np.vstack([self.sources, other.sources]), np.vstack([self.weights, other.weights]))

    def of(self, values: Array) -> Array:
        """Mix the head's (V, ...) values. Those that are not floats cannot be, so the nearest is taken."""
        if values.dtype.kind != "f":
            return values[self.sources[np.arange(len(self.sources)), self.weights.argmax(1)]]
        return np.einsum("nk,nk...->n...", self.weights, values[self.sources])


@dataclass(frozen=True, kw_only=True)
class Patch:
    removed: Array  # the polygons that go
    points: Array  # (N, 3) the new vertices
    corners: Array  # (C,) the vertex of each new corner: one of the head's, or ~n for the new vertex n
    sizes: Array  # (F,) how many corners each new polygon has
    twins: Array = field(default_factory=lambda: np.zeros((0, 2), int))  # (W, 2) a vertex, and the one it is welded to
    # Where the new elements take their values from.
    vertex_mix: Mix
    corner_mix: Mix
    polygon_mix: Mix

    @property
    def polygon_of_corner(self) -> Array:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def following(self, values: Array) -> Array:
        """Carry over the head's (V, D) values that say how it deforms, such as bone weights or a shape key's moves."""
        return self.vertex_mix.of(values)
