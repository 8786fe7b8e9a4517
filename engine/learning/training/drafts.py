"""Batches that are made in two stages, so that a GPU need not wait for the CPU.

A loader drafts a batch: it makes every random choice, and copies out the pixels that will be needed. Developing the
draft does the work on those pixels, in torch, on any device.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...geometry.arrays import Array

Fields = TypeVar("Fields", bound=tuple[Any, ...])
Draft = dict[str, Any]  # of arrays, and of named tuples that hold them. Lists stay on the host.
Column = Any  # a NumPy array in a loader, and a tensor on the device

_ALIGNMENT = 16  # bytes


class DraftedBatches(ABC):
    @abstractmethod
    def draft(self, rng: Generator, size: int) -> Draft: ...

    @abstractmethod
    def develop(self, draft: Draft) -> dict[str, Tensor]:
        """Make the batch, on the device that the draft is on. Its `images` are (B, H, W, 3) bytes."""

    def __call__(self, rng: Generator, size: int) -> dict[str, Tensor]:
        """Both stages, on the CPU."""
        return self.develop(as_tensors(self.draft(rng, size)))

    def packed_draft(self, rng: Generator, size: int) -> Draft:
        """A draft whose arrays are in one buffer, since each tensor that leaves a loader costs a handshake."""
        contents: list[Tensor] = []

        def slot_for(values: Array) -> _Slot:
            tensor = torch.as_tensor(values)
            content = torch.as_tensor(values.ravel().view(np.uint8)) if values.size else torch.empty(0).byte()
            start = sum(map(len, contents))
            contents.extend([content, content.new_zeros(-len(content) % _ALIGNMENT)])
            return _Slot(slice(start, start + len(content)), tensor.dtype, tensor.shape)

        layout = _replaced(self.draft(rng, size), np.ndarray, slot_for)
        return {"layout": layout, "content": torch.cat(contents)}

    def develop_packed(self, packed: Draft, device: torch.device) -> dict[str, Tensor]:
        content = packed["content"].to(device, non_blocking=True)
        return self.develop(_replaced(packed["layout"], _Slot, lambda slot: slot.read(content)))


@dataclass(frozen=True)
class _Slot:
    """Where an array lies in a packed draft."""

    span: slice
    dtype: torch.dtype
    shape: torch.Size

    def read(self, content: Tensor) -> Tensor:
        return content[self.span].view(self.dtype).view(self.shape)


def as_tensors(part: Any) -> Any:
    """A draft, or a part of one, with its arrays as tensors on the CPU."""
    return _replaced(part, np.ndarray, torch.as_tensor)


def _replaced(part: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    if isinstance(part, kind):
        return replace(part)
    if isinstance(part, dict):
        return {name: _replaced(each, kind, replace) for name, each in part.items()}
    if hasattr(part, "_fields"):
        return part._make(_replaced(each, kind, replace) for each in part)
    return part


def stacked(samples: Sequence[Fields]) -> Fields:
    """Join named tuples into one, whose fields are float32 arrays with a row for each."""
    return type(samples[0])(*(np.array(column, np.float32) for column in zip(*samples, strict=True)))


def numbers_of(are_chosen: Iterable[object]) -> Array:
    """The numbers of the chosen samples. To find them from a mask, the host would have to wait for the device."""
    return np.flatnonzero([bool(is_chosen) for is_chosen in are_chosen])
