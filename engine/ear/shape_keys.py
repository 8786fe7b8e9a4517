"""Shape keys, also called morph targets or blend shapes, as plain arrays."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array


@dataclass(frozen=True, eq=False)
class ShapeKeys:
    """A mesh shows  basis + the sum over its keys of value * offset."""

    basis: Array  # (V, 3)
    offsets: dict[str, Array]  # for each key, the (V, 3) moves at a value of 1
    values: dict[str, float]

    @classmethod
    def showing(cls, vertices: Array, offsets: dict[str, Array], values: dict[str, float]) -> "ShapeKeys":
        """Find the basis on which the keys, at these values, give the (V, 3) vertices."""
        keys = cls(vertices, offsets, values)
        return replace(keys, basis=vertices - keys.displacement())

    def displacement(self) -> Array:
        """The (V, 3) moves that the keys make together."""
        still = np.zeros(self.basis.shape, np.float32)
        return sum((self.values[name] * offset for name, offset in self.offsets.items()), still)

    def mixed(self) -> Array:
        """The (V, 3) vertices that the mesh shows."""
        return self.basis + self.displacement()
