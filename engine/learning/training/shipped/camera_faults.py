"""What cameras, editors and the web do to a picture. Pictures are (B, 3, H, W) sRGB levels from 0 to 255."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ....geometry.arrays import LUMA
from ...synthetic.noise import log_uniform
from ..drafts import Column, numbers_of, stacked
from ..renderer import Size
from .filters import blurred, enlarged, shrunk, smooth_fields
from .jpeg import through_jpeg

# The share of the pictures that has each fault.
_GREYSCALE_SHARE = 0.12
_SHRUNK_SHARE = 0.65
_FILTERED_SHARE = 0.45
_JPEG_SHARE = 0.6

_WARMER = np.array([1, 0, -1.4])  # the log gains of red, green and blue as the white balance shifts
_BLUR_REACH = 4  # pixels
_NOISE_LENGTH = 2**22


class Faults(NamedTuple):
    """Those of one picture, or with a row for each of a batch's."""

    grading: Column  # (3, 3) from RGB to RGB: the saturation, a colour cast and the exposure
    unevenness: Column  # (3, 3) knots of the light's log gain
    contrast: Column
    size: Column  # the height and width at which the following faults strike
    blur_sigmas: Column  # pixels in x and y
    blur_share: Column  # Below 0, the blur is an unsharp mask.
    grain_starts: Column  # (3,) where each channel's grain begins in the noise. If they are equal, it is grey.
    grain_level: Column
    jpeg_quality: Column  # 0 for none


def random_faults(rng: Generator, size: Size, coarsest: float) -> Faults:
    """For a picture that is no wider than tall. Its detail is lost down to `coarsest` pixels at most."""
    saturation = 0 if rng.random() < _GREYSCALE_SHARE else log_uniform(rng, 0.6, 1.6)
    grading = _random_gains(rng)[:, None] * (saturation * np.eye(3) + (1 - saturation) * LUMA)
    unevenness = 0.2 * rng.random() * rng.standard_normal((3, 3), np.float32)
    contrast = log_uniform(rng, 0.7, 1.5)
    shrink = log_uniform(rng, 1, coarsest) if rng.random() < _SHRUNK_SHARE else 1
    is_filtered = rng.random() < _FILTERED_SHARE
    return Faults(
        grading=grading,
        unevenness=unevenness,
        contrast=contrast,
        size=tuple(round(length / shrink) for length in size),
        blur_sigmas=rng.uniform(0.4, 1.2, 2) if is_filtered else (0, 0),
        blur_share=rng.choice([1, 1, -1.5]) if is_filtered else 0,
        grain_starts=np.resize(rng.integers(_NOISE_LENGTH - size[0] * size[1], size=rng.choice([1, 3])), 3),
        grain_level=255 * log_uniform(rng, 0.002, 0.03),
        jpeg_quality=rng.integers(35, 96) if rng.random() < _JPEG_SHARE else 0,
    )


def _random_gains(rng: Generator) -> Column:
    """A colour cast and a change of exposure. Each is drawn as the log of a gain."""
    cast = rng.normal(0, 0.05) * _WARMER + rng.normal(0, 0.02, 3)
    cast_strength = rng.choice([0, 1, 1, 3])
    usual_exposure = rng.normal(0, 0.18)
    poor_exposure = rng.uniform(-1.3, 0.5)
    exposure = rng.choice([usual_exposure, poor_exposure], p=[0.8, 0.2])
    return np.exp(cast * cast_strength + exposure)


class Cameras(NamedTuple):
    """The faults of a batch, and the numbers of the pictures that have each of the costly ones."""

    faults: Faults
    shrinking: Column
    filtering: Column
    compressing: Column

    @classmethod
    def of(cls, faults: Sequence[Faults], size: Size) -> "Cameras":
        return cls(
            stacked(faults),
            shrinking=numbers_of(each.size != size for each in faults),
            filtering=numbers_of(each.blur_share for each in faults),
            compressing=numbers_of(each.jpeg_quality for each in faults),
        )

    def spoil(self, pictures: Tensor) -> Tensor:
        faults, shrinking, filtering, compressing = self
        pictures = _regraded(pictures, faults)
        if len(shrinking):
            pictures.index_copy_(0, shrinking, shrunk(pictures.index_select(0, shrinking), faults.size[shrinking]))
        if len(filtering):
            sharp = pictures.index_select(0, filtering)
            soft = blurred(sharp, faults.blur_sigmas[filtering], _BLUR_REACH)
            pictures.index_copy_(0, filtering, sharp.lerp_(soft, faults.blur_share[filtering, None, None, None]))
        pictures.addcmul_(_grain(pictures, faults.grain_starts), faults.grain_level[:, None, None, None])
        pictures.clamp_(0, 255).floor_()
        if len(compressing):
            compressed = through_jpeg(pictures.index_select(0, compressing), faults.jpeg_quality[compressing])
            pictures.index_copy_(0, compressing, compressed)
        if len(shrinking):
            pictures.index_copy_(0, shrinking, enlarged(pictures.index_select(0, shrinking), faults.size[shrinking]))
        return pictures


def _regraded(pictures: Tensor, faults: Faults) -> Tensor:
    _, _, height, width = pictures.shape
    pictures = (faults.grading @ pictures.flatten(2)).view_as(pictures)
    pictures *= smooth_fields(faults.unevenness[:, None], (height, width)).exp_()
    pivots = pictures[:, :, height // 2, None].mean((1, 3), keepdim=True)  # the middle row's level
    contrasts = faults.contrast[:, None, None, None]
    return pictures.mul_(contrasts).add_(pivots * (1 - contrasts)).clamp_(0, 255)


def _grain(pictures: Tensor, starts: Tensor) -> Tensor:
    stretches = _noise(pictures.device).unfold(0, pictures[0, 0].numel(), 1)
    return stretches[starts.long()].view_as(pictures)


@cache
def _noise(device: torch.device) -> Tensor:
    """Standard normal values. Unlike those of a device's own generator, they are the same on every device."""
    return torch.tensor(np.random.default_rng(0).standard_normal(_NOISE_LENGTH, np.float32), device=device)
