"""What JPEG loses of a picture: half of the chroma's resolution, and the rounding of each block's cosine transform."""

import io
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from scipy.fft import dct
from torch import Tensor
from torch.nn import functional

from ....geometry.arrays import single

_BLOCK = 8  # pixels
_MIDDLE_LEVEL = 128
_TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])


class _Tables(NamedTuple):
    to_ycbcr: Tensor  # (3, 3)
    to_rgb: Tensor
    cosines: Tensor  # (64, 64) from a block's pixels to its coefficients
    steps: Tensor  # (101, 2, 64) to which each quality rounds the coefficients of luma and of chroma


def through_jpeg(pictures: Tensor, qualities: Tensor) -> Tensor:
    """Compress (B, 3, H, W) RGB levels at (B,) qualities. H and W are multiples of 16."""
    tables = _tables(pictures.device)
    steps = tables.steps[qualities.long()]
    planes = (tables.to_ycbcr @ pictures.flatten(2)).view_as(pictures)
    luma = _quantised(planes[:, :1] - _MIDDLE_LEVEL, steps[:, 0], tables.cosines) + _MIDDLE_LEVEL
    row_pairs = planes[:, 1:, ::2] + planes[:, 1:, 1::2]
    chroma = _quantised((row_pairs[..., ::2] + row_pairs[..., 1::2]) / 4, steps[:, 1], tables.cosines)
    planes = torch.cat([luma, functional.interpolate(chroma, scale_factor=2, mode="bilinear")], 1)
    return (tables.to_rgb @ planes.flatten(2)).view_as(pictures).round_().clamp_(0, 255)


def _quantised(planes: Tensor, steps: Tensor, cosines: Tensor) -> Tensor:
    count, _, _, width = planes.shape
    blocks = planes.reshape(count, -1, _BLOCK, width // _BLOCK, _BLOCK).transpose(2, 3)
    coefficients = blocks.reshape(count, -1, _BLOCK**2) @ cosines.T
    coefficients.div_(steps[:, None]).round_().mul_(steps[:, None])
    return (coefficients @ cosines).view(blocks.shape).transpose(2, 3).reshape(planes.shape)


@cache
def _tables(device: torch.device) -> _Tables:
    along_one_axis = dct(np.eye(_BLOCK), axis=0, norm="ortho")
    steps = [_steps_of_libjpeg(quality) for quality in range(101)]
    arrays = (_TO_YCBCR, np.linalg.inv(_TO_YCBCR), np.kron(along_one_axis, along_one_axis), np.array(steps))
    return _Tables(*(torch.tensor(single(array), device=device) for array in arrays))


def _steps_of_libjpeg(quality: int) -> list[list[int]]:
    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "JPEG", quality=quality)
    return list(Image.open(file).quantization.values())  # type: ignore[attr-defined]
