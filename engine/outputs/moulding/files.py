"""Writes a mould's parts, and a cast itself, as STL files in mm that stand on Z = 0."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ...files import replacing, write_whole
from ...geometry.arrays import Array
from ...geometry.camera import Side
from ...geometry.solids import Solid
from ...geometry.transforms import affine
from ..cast import Cast
from ..meshes import stl
from .mould import PART_NAMES, Mould


def part_paths(path: Path) -> list[Path]:
    """The files of the three parts. `path` may be any one of them, or their name without a part's."""
    stem, _, ending = path.stem.rpartition("_")
    if not stem or ending not in PART_NAMES:
        stem = path.stem if path.suffix.lower() == ".stl" else path.name
    return [path.with_name(f"{stem}_{name}.stl") for name in PART_NAMES]


def filling_position(mould: Mould, side: Side) -> Array:
    """The 4 x 4 matrix that stands a mould as it is filled: the cap at the bottom, and the sprue at the top."""
    return _standing(mould.parts[-1], side, np.diag([1, -1, -1]))


def write_parts(mould: Mould, side: Side, path: Path) -> list[Path]:
    """The parts lie together, in the filling position."""
    turned_over = filling_position(mould, side)
    paths = part_paths(path)
    # No part is put in place until all are written: they fit only each other.
    with ExitStack() as stack:
        for name, part, each in zip(PART_NAMES, mould.parts, paths, strict=True):
            content = stl(f"{side} ear, mould, {name}", *part.moved(turned_over).storable())
            stack.enter_context(replacing(each)).write_bytes(content)
    return paths


def write_cast(cast: Cast, side: Side, path: Path) -> None:
    upright = _standing(cast.solid, side, np.eye(3))
    write_whole(path, stl(f"{side} ear, prosthesis", *cast.solid.moved(upright).storable()))


def _standing(lowest: Solid, side: Side, turn: Array) -> Array:
    """The 4 x 4 matrix that turns a right ear's solid, mirrors it for a left ear, and stands it on Z = 0."""
    linear = np.diag([1 if side == "right" else -1, 1, 1]) @ turn
    return affine(linear, [0, 0, -(lowest.vertices @ linear[2]).min()])
