"""The few array operations in which NumPy and torch differ, so that geometry is written once for both.

This module, `camera` and `raster` also run on Python 3.9, beside PyTorch3D.
"""

from __future__ import annotations

from types import ModuleType
from typing import Any

import numpy as np

AnyArray = Any  # a NumPy array or a torch tensor


class Backend:
    """NumPy's. `training.renderer` has torch's."""

    xp: ModuleType = np  # for the functions that both libraries spell alike

    def count_to(self, like: AnyArray) -> AnyArray:
        """0, 1, ... for each item of a vector."""
        return np.arange(len(like))

    def owners(self, counts: AnyArray) -> AnyArray:
        """Each index i, counts[i] times."""
        return np.repeat(self.count_to(counts), counts)

    def whole(self, values: AnyArray) -> AnyArray:
        return values.astype(np.int64)

    def real(self, values: AnyArray, like: AnyArray) -> AnyArray:
        return values.astype(like.dtype)

    def take(self, vector: AnyArray, indices: AnyArray) -> AnyArray:
        return vector.take(indices)

    def greatest_at(self, places: AnyArray, values: AnyArray, size: int) -> AnyArray:
        """The greatest of the non-negative integers sent to each of `size` places, or -1."""
        greatest = np.full(size, -1)
        np.maximum.at(greatest, places, values)
        return greatest


NUMPY = Backend()
