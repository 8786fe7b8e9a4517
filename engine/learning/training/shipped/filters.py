"""Filters for batches of (B, C, H, W) float pictures, with settings of its own for each picture."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional


def blurred(pictures: Tensor, sigmas: Tensor, reach: int) -> Tensor:
    """Blur by Gaussians of (B, 2) pixels in x and y, cut off `reach` pixels from their middles."""
    count, channels, height, width = pictures.shape
    offsets = torch.arange(-reach, reach + 1, device=pictures.device)
    kernels = (-0.5 * (offsets / sigmas[..., None]).square()).softmax(2).repeat_interleave(channels, 0)
    planes = functional.pad(pictures, [reach] * 4, "reflect").flatten(0, 1)[None]
    planes = functional.conv2d(planes, kernels[:, 0, None, None, :], groups=count * channels)
    planes = functional.conv2d(planes, kernels[:, 1, None, :, None], groups=count * channels)
    return planes.reshape(count, channels, height, width)


def shrunk(pictures: Tensor, sizes: Tensor) -> Tensor:
    """Average each picture down to its (B, 2) height and width, in its top left corner. Its edge fills the rest."""
    down, across = (_averaging(pictures.shape[2 + axis], sizes[:, axis]) for axis in range(2))
    return down[:, None] @ (pictures.flatten(1, 2) @ across.mT).view_as(pictures)


def enlarged(pictures: Tensor, sizes: Tensor) -> Tensor:
    """Stretch the corners that `shrunk` left back over the whole pictures, bilinearly."""
    count, _, height, width = pictures.shape
    places = pictures.new_empty(count, 2, height, width)
    places[:, 0] = _stretched_places(width, sizes[:, 1:])[:, None, :]
    places[:, 1] = _stretched_places(height, sizes[:, :1])[:, :, None]
    return functional.grid_sample(pictures, places.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)


def _averaging(length: int, short_lengths: Tensor) -> Tensor:
    """The (B, length, length) share that each old pixel has in each new one."""
    pixels = torch.arange(length, dtype=torch.float32, device=short_lengths.device)
    short = short_lengths[:, None, None]
    step = length / short
    middles = (torch.minimum(pixels[:, None], short - 1) + 0.5) * step
    overlaps = (middles - (pixels + 0.5)).abs_().neg_().add_((step + 1) / 2).clamp_(0, 1)
    return overlaps.div_(step)


def _stretched_places(length: int, short_lengths: Tensor) -> Tensor:
    """For (B, 1) lengths, the (B, length) places that are read, from -1 to 1."""
    centres = torch.arange(length, device=short_lengths.device) + 0.5
    return 2 * torch.minimum(centres * short_lengths / length, short_lengths - 0.5) / length - 1


def smooth_fields(knots: Tensor, size: tuple[int, int]) -> Tensor:
    """Spread (..., K, K) values bicubically over a square as tall as a picture, and keep the (..., H, W) left part."""
    height, width = size
    weights = _cubic_weights(knots.shape[-1], height, knots.device)
    return weights @ knots @ weights[:width].T


@cache
def _cubic_weights(knot_count: int, length: int, device: torch.device) -> Tensor:
    """The (length, knot_count) weight of each knot at each pixel."""
    knots = torch.eye(knot_count, device=device)[None, None]
    return functional.interpolate(knots, (length, knot_count), mode="bicubic")[0, 0]
