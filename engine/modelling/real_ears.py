"""The 3D ears fitted to several photos each. They ship, so that the shape model can be rebuilt without a network."""

from pathlib import Path

import numpy as np

from ..files import check_version, replacing
from ..geometry.arrays import Array

FILE_NAME = "real_ears.npz"
FORMAT_VERSION = 1


def save_real_ears(path: Path, ears: Array) -> None:
    """`ears` are (E, N, 3) positions of the model's dense points."""
    with replacing(path) as partial:
        np.savez_compressed(partial, format_version=FORMAT_VERSION, points=ears.astype(np.float16))


def load_real_ears(path: Path) -> Array:
    with np.load(path) as file:
        check_version(file["format_version"], FORMAT_VERSION, path)
        return file["points"].astype(float)
