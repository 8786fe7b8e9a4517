"""Cuts pictures out of larger images. A `matrix` is 2 x 3, and maps the picture's pixels to the image's."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ....geometry.arrays import Array, single
from ....geometry.camera import turn
from ..drafts import Column
from ..renderer import Size
from .filters import smooth_fields

Border = Literal["zeros", "border", "reflection"]  # what lies beyond an image, in `grid_sample`'s words

_MOST_SHRINKING = 1.6  # that sampling does without aliasing
_MARGIN = 10  # of the picture's pixels, for bending and filtering to reach into


class Cut(NamedTuple):
    patch: Array  # (h, w, C) bytes: the part of the image that is needed
    matrix: Array  # to the patch's pixels
    border: Border

    @classmethod
    def of(cls, image: Array, matrix: Array, size: Size, border: Border = "zeros") -> "Cut":
        half_size = np.array(size[::-1]) / 2
        centre = matrix[:, :2] @ half_size + matrix[:, 2]
        reach = np.abs(matrix[:, :2]) @ (half_size + _MARGIN) + 1
        columns = _span(centre[0], reach[0], image.shape[1], border)
        rows = _span(centre[1], reach[1], image.shape[0], border)
        return cls(image[rows, columns], matrix - [[0, 0, columns.start], [0, 0, rows.start]], border)

    def antialiased(self) -> "Cut":
        """The cut from the level of the patch's pyramid that suits its scale."""
        patch, matrix, border = self
        while math.hypot(*matrix[:, 0]) > _MOST_SHRINKING:
            patch = cv2.pyrDown(patch)
            # pyrDown centres its first pixel on the source's first pixel.
            matrix = matrix / 2 + [0, 0, 0.25]
        return Cut(patch, matrix, border)


def _span(centre: float, reach: float, length: int, border: Border) -> slice:
    """The pixels that are read along one axis of an image. There is at least one."""
    low = math.floor(centre - reach)
    high = math.ceil(centre + reach)
    if border == "reflection":
        low, high = min(low, 2 * length - high), max(high, -low)
    return slice(min(max(low, 0), length - 1), max(high, 1))


def from_anywhere(rng: Generator, image: Array, size: Size, zoom: float) -> Cut:
    """A picture from anywhere in an image, at any roll."""
    roll = rng.choice([rng.normal(0, 10), rng.uniform(0, 360)])
    mirror = rng.choice([-1, 1])
    linear = turn(roll) * [mirror, 1] / zoom
    centre = np.array(image.shape[1::-1]) * rng.uniform(0.25, 0.75, 2)
    return Cut.of(image, np.c_[linear, centre - linear @ size[::-1] / 2], size, "reflection")


class Cuts(NamedTuple):
    """N cuts, packed to travel to the device together."""

    pixels: Column  # the bytes of all the patches, end to end
    shapes: list[tuple[int, ...]]
    borders: list[Border]
    matrices: Column  # (N, 2, 3) to places from -1 to 1 across each patch

    @classmethod
    def of(cls, cuts: Sequence[Cut]) -> "Cuts":
        shapes = [cut.patch.shape for cut in cuts]
        pixels = np.empty(sum(map(math.prod, shapes)), np.uint8)
        matrices = np.empty((len(cuts), 2, 3), np.float32)
        start = 0
        for number, (patch, matrix, _) in enumerate(cuts):
            pixels[start : start + patch.size].reshape(patch.shape)[...] = patch
            start += patch.size
            matrices[number] = 2 * matrix / single(patch.shape[1::-1])[:, None] - [0, 0, 1]
        return cls(pixels, shapes, [cut.border for cut in cuts], matrices)

    def pictures(self, size: Size, bends: Tensor | None = None) -> Tensor:
        """The (N, C, H, W) levels from 0 to 255. `bends` are the (N, 2, K, K) knots of each one's warp."""
        x, y = pixel_centres(size, self.matrices.device)
        per_x, per_y, origins = self.matrices[..., None, None].unbind(2)
        places = (per_x * x + origins) + per_y * y  # (N, 2, H, W)
        if bends is not None:
            places += smooth_fields(torch.einsum("nij,njkl->nikl", self.matrices[..., :2], bends), size)
        patches = self.pixels.split([math.prod(shape) for shape in self.shapes])
        grids = places.permute(0, 2, 3, 1).split(1)
        pictures = [
            functional.grid_sample(
                patch.view(1, *shape).permute(0, 3, 1, 2).float(), grid, padding_mode=border, align_corners=False
            )
            for patch, shape, border, grid in zip(patches, self.shapes, self.borders, grids, strict=True)
        ]
        return torch.cat(pictures)


def pixel_centres(size: Size, device: torch.device) -> tuple[Tensor, Tensor]:
    """The (W,) x and the (H, 1) y."""
    height, width = size
    return torch.arange(width, device=device) + 0.5, torch.arange(height, device=device)[:, None] + 0.5
