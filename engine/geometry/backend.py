"""The few array operations in which NumPy and torch differ, so that geometry is written once for both."""

from __future__ import annotations

from types import ModuleType
from typing import Any

import numpy as np

AnyArray = Any  # a NumPy array or a torch tensor


class Backend:
    """The operations as NumPy spells them. `learning.training.renderer` overrides them for torch."""

    xp: ModuleType = np  # for the functions that both libraries spell alike

    def count_to(self, like: AnyArray) -> AnyArray:
        """Number the items of a vector: 0, 1, 2 and so on."""
        return np.arange(len(like))

    def owners(self, counts: AnyArray) -> AnyArray:
        """Repeat each index i counts[i] times, so that [2, 0, 1] gives [0, 0, 2]."""
        return np.repeat(self.count_to(counts), counts)

    def whole(self, values: AnyArray) -> AnyArray:
        """Truncate to 64-bit integers."""
        return values.astype(np.int64)

    def real(self, values: AnyArray, like: AnyArray) -> AnyArray:
        """Convert to the floating-point type of `like`."""
        return values.astype(like.dtype)

    def take(self, vector: AnyArray, indices: AnyArray) -> AnyArray:
        return vector.take(indices)

    def greatest_at(self, places: AnyArray, values: AnyArray, size: int) -> AnyArray:
        """The greatest of the non-negative integers sent to each of `size` places, or -1."""
        greatest = np.full(size, -1, np.int64)  # Before NumPy 2, the default on Windows has 32 bits.
        np.maximum.at(greatest, places, values)
        return greatest


NUMPY = Backend()
