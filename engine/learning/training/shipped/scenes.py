"""A training picture before the camera spoils it: a figure in front of a backdrop, and the photo's edge round both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ....geometry.arrays import Array, single
from ..drafts import Column, numbers_of
from ..renderer import Size
from .cuts import Cut, Cuts, pixel_centres
from .filters import blurred, smooth_fields

UNBENT = np.zeros((2, 4, 4), np.float32)
WHOLE = np.array([0, 0, np.inf, np.inf])  # the box of a picture that no edge cuts

_BLUR_REACH = 12  # pixels


class Scene(NamedTuple):
    backdrop: Cut  # RGB
    blur: float = 0.0  # the backdrop's, in pixels (SD)
    figure: Cut | None = None  # RGBA
    bend: Array = UNBENT  # knots of the figure's shift in x and y, in pixels

    def with_figure(self, image: Array, matrix: Array, size: Size) -> "Scene":
        """Where the image ends, its edge is drawn out."""
        return self._replace(figure=Cut.of(image, matrix, size, "border").antialiased())


def random_bend(rng: Generator, reach: float) -> Array:
    """A warp of up to `reach` pixels (SD), so that no ear is seen twice."""
    return rng.standard_normal(UNBENT.shape, np.float32) * np.float32(reach * rng.random())


class Scenes(NamedTuple):
    """The scenes of a batch."""

    backdrops: Cuts
    blurring: Column  # the numbers of the scenes whose backdrop is blurred
    blurs: Column
    showing: Column  # the numbers of those that have a figure
    figures: Cuts
    bends: Column

    @classmethod
    def of(cls, scenes: Sequence[Scene]) -> "Scenes":
        return cls(
            backdrops=Cuts.of([scene.backdrop for scene in scenes]),
            blurring=numbers_of(scene.blur for scene in scenes),
            blurs=single([(scene.blur, scene.blur) for scene in scenes if scene.blur]),
            showing=numbers_of(scene.figure for scene in scenes),
            figures=Cuts.of([scene.figure for scene in scenes if scene.figure]),
            bends=single([scene.bend for scene in scenes]),
        )

    def pictures(self, size: Size) -> Tensor:
        """The (B, 3, H, W) levels from 0 to 255."""
        pictures = self.backdrops.pictures(size)
        if len(self.blurring):
            soft = blurred(pictures.index_select(0, self.blurring), self.blurs, _BLUR_REACH)
            pictures.index_copy_(0, self.blurring, soft)
        if len(self.showing):
            figures = self.figures.pictures(size, self.bends[self.showing])
            lay_over(pictures, self.showing, figures[:, :3], opacities=figures[:, 3:] / 255)
        return pictures


def bent(points: Tensor, bends: Tensor, size: Size) -> Tensor:
    """Move (B, N, 2) pixels as their figures are bent."""
    shifts = smooth_fields(bends, size).flatten(2).mT  # (B, H W, 2)
    # The shifts lead from the picture to the figure, so the points need their inverse: a fixed-point iteration.
    moved = points
    for _ in range(2):
        moved = points - at_points(shifts, moved, size)
    return moved


def at_points(pixels: Tensor, points: Tensor, size: Size) -> Tensor:
    """Read (B, H W, C) pictures at the pixels nearest to (B, N, 2) points, which gives (B, N, C)."""
    height, width = size
    places = points[..., 1].long().clamp(0, height - 1) * width + points[..., 0].long().clamp(0, width - 1)
    return pixels.gather(1, places[..., None].expand(-1, -1, pixels.shape[2]))


def lay_over(pictures: Tensor, numbers: Tensor, layers: Tensor, opacities: Tensor) -> None:
    """Blend a layer into each of some pictures, in place."""
    pictures.index_copy_(0, numbers, pictures.index_select(0, numbers).lerp_(layers, opacities))


def blank_outside(pictures: Tensor, boxes: Tensor) -> Tensor:
    """Blacken all but (B, 4) boxes of x0, y0, x1, y1, in place, as the edge of a photo does."""
    x, y = pixel_centres((pictures.shape[2], pictures.shape[3]), pictures.device)
    left, top, right, bottom = boxes.floor()[..., None, None, None].unbind(1)
    return pictures.mul_(((left < x) & (x < right)).float() * ((top < y) & (y < bottom)).float())


def as_bytes(pictures: Tensor) -> Tensor:
    """(B, 3, H, W) levels as (B, H, W, 3) bytes."""
    return torch.stack(pictures.round_().to(torch.uint8).unbind(1), 3)
