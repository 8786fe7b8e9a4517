"""The morphable ear and its file."""

import hashlib
import zipfile
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..errors import HeraError
from ..files import check_version
from ..geometry.arrays import Array, single
from ..geometry.backend import AnyArray
from ..geometry.mesh import triangulate
from . import measures

if TYPE_CHECKING:
    from .cage import Cage

FORMAT_VERSION = 2
FILE_NAME = "ear_model.npz"
PARAMETER_COUNT = 40
COARSE_POINT_COUNT = 200
SHAPE_NAMES = tuple(f"Shape {number:02}" for number in range(1, PARAMETER_COUNT + 1))
_PART_PREFIX = "part:"
_STORED_AS_HALF = ("modes", "cage_modes", "detail_modes", "colour_modes")


def decode(mean: AnyArray, modes: AnyArray, values: AnyArray) -> AnyArray:
    """(V, C) mean + (K, V, C) modes times (..., K) values, in NumPy or torch: the paper's eqs. 1, 6 and 9."""
    return mean + (values @ modes.reshape(len(modes), -1)).reshape(*values.shape[:-1], *mean.shape)


def padded(modes: Array) -> Array:
    """The first 40 modes. Where the data gave fewer, the rest do nothing."""
    return np.concatenate([modes, np.zeros((PARAMETER_COUNT, *modes.shape[1:]), modes.dtype)])[:PARAMETER_COUNT]


class LinearBasis(NamedTuple):
    mean: Array  # (V, 3)
    modes: Array  # (K, V, 3), one SD each

    def vertices(self, shape: Array) -> Array:
        return self.mean + self.modes.transpose(1, 2, 0) @ single(shape)


@dataclass(frozen=True, eq=False)
class EarModel:
    """A right ear in the model frame (see `geometry.camera`). Every mode is one standard deviation."""

    mean: Array  # (V, 3) mm
    modes: Array  # (40, V, 3)
    faces: Array  # (F, 4); triangles in an imported model
    uvs: Array  # (V, 2)
    colour_mean: Array  # (V, 3) sRGB from 0 to 1
    colour_modes: Array  # (40, V, 3)
    landmarks: Array  # (55,) vertices
    dense_points: Array  # the vertices that the refiner locates; any first few are evenly spread
    cage_mean: Array  # one Catmull-Clark step turns the cage into the ear; an imported model is its own cage
    cage_modes: Array
    cage_faces: Array
    parts: dict[str, Array]  # name to vertices
    # (D, C, 3) the cage's modes beyond the 40. They have no sliders, and are the prior of an ear's detail.
    detail_modes: Array = field(default_factory=lambda: np.zeros((0, 1, 3), np.float32))

    @cached_property
    def cage(self) -> "Cage":
        from .cage import Cage

        return Cage(self.cage_faces)

    @cached_property
    def all_cage_modes(self) -> Array:
        return np.concatenate([self.cage_modes, self.detail_modes.reshape(-1, *self.cage_mean.shape)])

    @cached_property
    def full_basis(self) -> LinearBasis:
        """The 40 modes and then the detail's. Each vertex's modes lie together in memory, as the fitter reads them."""
        by_vertex = self.cage.subdivided(single(self.all_cage_modes.transpose(1, 2, 0)))
        return LinearBasis(self.mean, by_vertex.transpose(2, 0, 1))

    def full_cage(self, values: Array) -> Array:
        """The (C, 3) cage for values of the full basis."""
        return decode(self.cage_mean, self.all_cage_modes, single(values))

    @cached_property
    def triangles(self) -> Array:
        return triangulate(self.faces)

    @cached_property
    def cage_triangles(self) -> Array:
        return triangulate(self.cage_faces)

    @cached_property
    def id(self) -> str:
        """Names the decoders: shape and colour values mean the same wherever the id is the same."""
        arrays = (self.mean, self.modes, self.colour_mean, self.colour_modes)
        return hashlib.sha256(b"".join(array.astype("<f2").tobytes() for array in arrays)).hexdigest()[:12]

    @cached_property
    def pinna(self) -> Array:
        """The vertices of the ear itself, without the collar of skin."""
        return np.setdiff1d(np.arange(len(self.mean)), self.parts["Collar"])

    @cached_property
    def encoded_points(self) -> Array:
        """The vertices that the encoder locates, in its order."""
        return np.r_[self.landmarks, self.dense_points[:COARSE_POINT_COUNT]]

    def vertices(self, shape: Array) -> Array:
        """(V, 3) positions for 40 shape values."""
        return decode(self.mean, self.modes, single(shape))

    def nearest_shape(self, points: Array) -> Array:
        """The 40 values that come closest to (N, 3) positions of the dense points."""
        return self._to_shape @ (points - self.mean[self.dense_points]).ravel()

    @cached_property
    def _to_shape(self) -> Array:
        modes = self.modes[:, self.dense_points].reshape(len(self.modes), -1)
        return np.linalg.solve(modes @ modes.T + np.eye(len(modes)), modes)

    def colours(self, colour: Array) -> Array:
        """(V, 3) sRGB colours for 40 colour values (the paper's eq. 6)."""
        return np.clip(decode(self.colour_mean, self.colour_modes, single(colour)), 0, 1)

    def height(self, shape: Array) -> float:
        """CIPIC's d5 in mm."""
        return measures.height(self, self.vertices(shape))

    def resized(self, factor: float) -> "EarModel":
        lengths = ("mean", "modes", "cage_mean", "cage_modes", "detail_modes")
        return replace(self, **{name: factor * getattr(self, name) for name in lengths})

    def save(self, path: Path) -> None:
        arrays = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "parts"}
        arrays |= {_PART_PREFIX + name: members for name, members in self.parts.items()}
        stored = {name: _compact(name, array) for name, array in arrays.items()}
        with path.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **stored)

    @classmethod
    def load(cls, path: Path) -> "EarModel":
        try:
            with np.load(path) as file:
                arrays = {name: file[name] for name in file}
            check_version(arrays.pop("format_version"), FORMAT_VERSION, path)
            names = [name for name in arrays if name.startswith(_PART_PREFIX)]
            parts = {name.removeprefix(_PART_PREFIX): arrays.pop(name) for name in names}
            widened = {name: single(array) for name, array in arrays.items() if name in _STORED_AS_HALF}
            return cls(parts=parts, **arrays | widened)
        except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise HeraError(f"{path} is not a readable ear model: {error}") from error


def _compact(name: str, array: Array) -> Array:
    if array.dtype.kind == "i":
        return array.astype(np.int32)
    return array.astype(np.float16 if name in _STORED_AS_HALF else np.float32)
