"""Filters and sampling for (H, W, C) float pictures."""

from functools import lru_cache

import numpy as np
from PIL import Image

from .arrays import Array, single


def blurred(image: Array, sigma: float) -> Array:
    """A Gaussian blur, as two matrix products."""

    channels = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
    return (_kernel(len(image), sigma) @ channels @ _kernel(image.shape[1], sigma).T).transpose(1, 2, 0)


@lru_cache(maxsize=32)
def _kernel(size: int, sigma: float) -> Array:
    reach = np.subtract.outer(np.arange(size), np.arange(size)) / sigma
    weights = np.exp(-0.5 * reach**2) * (np.abs(reach) < 5)
    return single(weights / weights.sum(1, keepdims=True))


def spread(values: Array, weights: Array, sigma: float) -> Array:
    """The weighted average round each pixel of a square, reaching ever farther where the weights give out."""
    stacked = np.dstack([values * weights, weights])
    # Each blur is done no finer than it needs, for the sake of Blenders that have only a slow BLAS.
    half = resized(stacked, len(stacked) // 2)
    small = resized(half, len(half) // 2)
    far = 1e-6 * small.mean((0, 1)) + sum(0.04**level * blurred(small, sigma * 2.5**level / 4) for level in (1, 2, 3))
    total = resized(blurred(half, sigma / 2) + resized(far, len(half)), len(stacked))
    return total[..., :-1] / np.maximum(total[..., -1:], 1e-20)


def dilated(image: Array, reach: int) -> Array:
    """The greatest value within `reach` pixels."""
    for axis in (0, 1):
        padding = [(reach, reach) if each == axis else (0, 0) for each in range(image.ndim)]
        padded = np.pad(image, padding, "edge").swapaxes(0, axis)
        image = np.max([padded[step : len(padded) - 2 * reach + step] for step in range(2 * reach + 1)], 0)
        image = image.swapaxes(0, axis)
    return image


def resized(image: Array, size: int) -> Array:
    channels = (Image.fromarray(np.ascontiguousarray(each, np.float32)) for each in image.transpose(2, 0, 1))
    return np.dstack([np.asarray(each.resize((size, size), Image.Resampling.BILINEAR)) for each in channels])


def sampled(image: Array, places: Array) -> Array:
    """(..., C) values at (..., 2) places, bilinearly. The first pixel's centre is at (0.5, 0.5)."""
    height, width, channels = image.shape
    x, y = np.clip(places[..., 0] - 0.5, 0, width - 1.001), np.clip(places[..., 1] - 0.5, 0, height - 1.001)
    left, top, flat = np.floor(x), np.floor(y), single(image).reshape(-1, channels)
    index, across = top.astype(int) * width + left.astype(int), single(x - left)[..., None]

    def along_row(first: Array) -> Array:
        start = flat.take(first, 0)
        return start + across * (flat.take(first + 1, 0) - start)

    upper = along_row(index)
    return upper + single(y - top)[..., None] * (along_row(index + width) - upper)
