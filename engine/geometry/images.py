"""Filters and sampling for (H, W, C) float pictures."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from .arrays import Array, single
from .linear_algebra import product

_KERNEL_REACH = 5  # standard deviations
# `spread` falls back on a series of ever wider and fainter blurs, and last on the picture's mean.
_FALLBACK_LEVELS = (1, 2, 3)
_WIDENING = 2.5
_FADING = 0.04
_WEIGHT_OF_MEAN = 1e-6


def blurred(image: Array, sigma: float) -> Array:
    """Blur by a Gaussian of `sigma` pixels, as two matrix products."""
    height, width, _ = image.shape
    along_rows = product(_planes(image).reshape(-1, width), _blur_matrix(width, sigma).T).reshape(-1, height, width)
    return from_planes([product(_blur_matrix(height, sigma), plane) for plane in along_rows])


def from_planes(planes: Sequence[Array]) -> Array:
    """Make (H, W) planes the channels of a picture. They stay apart in memory, where arithmetic is much faster."""
    return (planes[0][None] if len(planes) == 1 else np.stack(planes)).transpose(1, 2, 0)


def stacked(*images: Array) -> Array:
    """Put some pictures' channels together, as planes."""
    return np.concatenate([image.transpose(2, 0, 1) for image in images]).transpose(1, 2, 0)


def _planes(image: Array) -> Array:
    return np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)


@lru_cache(maxsize=32)
def _blur_matrix(size: int, sigma: float) -> Array:
    """The (size, size) matrix that blurs along one axis."""
    deviations = np.subtract.outer(np.arange(size), np.arange(size)) / sigma
    weights = np.where(np.abs(deviations) < _KERNEL_REACH, np.exp(-0.5 * deviations**2), 0)
    return single(weights / weights.sum(1, keepdims=True))


def spread(values: Array, weights: Array, sigma: float) -> Array:
    """Average (S, S, C) values round each pixel by their (S, S, 1) weights: a normalised convolution.

    Where the weights give out, the average reaches ever farther, so holes are filled.
    """
    full = stacked(values * weights, weights)
    # Each blur is done no finer than it needs, for the sake of Blenders that have only a slow BLAS.
    half = resized(full, len(full) // 2)
    quarter = resized(half, len(half) // 2)
    wide_blurs = sum(_FADING**level * blurred(quarter, sigma * _WIDENING**level / 4) for level in _FALLBACK_LEVELS)
    fallback = _WEIGHT_OF_MEAN * quarter.mean((0, 1)) + wide_blurs
    total = resized(blurred(half, sigma / 2) + resized(fallback, len(half)), len(full))
    return total[..., :-1] / np.maximum(total[..., -1:], 1e-20)


def dilated(image: Array, reach: int) -> Array:
    """Replace each value by the greatest within `reach` pixels along both axes."""
    for axis in (0, 1):
        length = image.shape[axis]
        padding = [(0, 0)] * image.ndim
        padding[axis] = (reach, reach)
        padded = np.pad(image, padding, "edge").swapaxes(0, axis)
        shifted = [padded[start : start + length] for start in range(2 * reach + 1)]
        image = np.max(shifted, 0).swapaxes(0, axis)
    return image


def resized(image: Array, size: int) -> Array:
    """Resample bilinearly to (size, size, C)."""
    if image.shape[:2] == (size, size):
        return single(image)
    if size > max(image.shape[:2]):
        widened = _with_more_rows(_planes(image.swapaxes(0, 1)), size)
        return _with_more_rows(np.ascontiguousarray(widened.swapaxes(1, 2)), size).transpose(1, 2, 0)
    planes = (Image.fromarray(each).resize((size, size), Image.Resampling.BILINEAR) for each in _planes(image))
    return from_planes([np.array(each) for each in planes])


def _with_more_rows(planes: Array, count: int) -> Array:
    """Interpolate (C, H, W) planes to (C, count, W). Whole rows at a time, this is three times as fast as Pillow."""
    height = planes.shape[1]
    places = np.clip((np.arange(count) + 0.5) * height / count - 0.5, 0, height - 1)
    above = places.astype(int)
    rows = np.diff(planes, axis=1, append=planes[:, -1:]).take(above, axis=1)
    rows *= single(places - above)[:, None]
    rows += planes.take(above, axis=1)
    return rows


def sampled(image: Array, places: Array) -> Array:
    """Read (..., C) values at (..., 2) places, bilinearly. The first pixel's centre is at (0.5, 0.5)."""
    height, width, channels = image.shape
    pixels = single(image).reshape(-1, channels)
    # Stopping just short of the last pixel leaves every place a neighbour to its right and below it.
    x = np.clip(places[..., 0] - 0.5, 0, width - 1.001)
    y = np.clip(places[..., 1] - 0.5, 0, height - 1.001)
    left = np.floor(x)
    top = np.floor(y)
    across = single(x - left)[..., None]
    down = single(y - top)[..., None]

    def along_row(left_pixel: Array) -> Array:
        start = pixels.take(left_pixel, 0)
        return start + across * (pixels.take(left_pixel + 1, 0) - start)

    top_left = top.astype(int) * width + left.astype(int)
    upper = along_row(top_left)
    lower = along_row(top_left + width)
    return upper + down * (lower - upper)
