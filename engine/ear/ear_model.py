"""The morphable model, which says how ears vary in shape and colour, and its file."""

import hashlib
import zipfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import HeraError
from ..files import check_version
from ..geometry.arrays import Array, single
from . import measures
from .cage import Cage
from .linear_basis import LinearBasis
from .mesh import EarMesh

FORMAT_VERSION = 2
FILE_NAME = "ear_model.npz"
PARAMETER_COUNT = 40  # of shape, and as many of colour
SHAPE_LIMIT = 3.0  # standard deviations, either way, of each shape value
COARSE_POINT_COUNT = 200  # the first of the dense points, which the encoder locates
SHAPE_NAMES = tuple(f"Shape {number:02}" for number in range(1, PARAMETER_COUNT + 1))
_PART_PREFIX = "part:"
_STORED_AS_HALF = ("modes", "cage_modes", "detail_modes", "colour_modes")


def padded(modes: Array) -> Array:
    """The first 40 modes. Where the data gave fewer, the rest do nothing."""
    still = np.zeros((PARAMETER_COUNT, *modes.shape[1:]), modes.dtype)
    return np.concatenate([modes, still])[:PARAMETER_COUNT]


@dataclass(frozen=True, eq=False)
class EarModel:
    """The statistics of a right ear in the model frame. Every mode is one standard deviation long."""

    mesh: EarMesh  # at rest, it is the mean ear
    modes: Array  # (40, V, 3) mm
    colour: LinearBasis  # 40 modes of sRGB from 0 to 1
    cage: Cage
    dense_points: Array  # (N,) vertices spread over what photos show; any first few are evenly spread too

    @property
    def mean(self) -> Array:
        """The (V, 3) mean ear, in mm."""
        return self.mesh.rest

    @property
    def slider_basis(self) -> LinearBasis:
        return LinearBasis(self.mean, self.modes)

    @cached_property
    def full_basis(self) -> LinearBasis:
        """The 40 modes and then the detail's. Each vertex's modes lie together in memory, as the fitter reads them."""
        by_vertex = self.cage.subdivided(single(self.cage.all_modes.transpose(1, 2, 0)))
        return LinearBasis(self.mean, by_vertex.transpose(2, 0, 1))

    @cached_property
    def id(self) -> str:
        """A name for the decoders. Shape and colour values mean the same wherever the id is the same."""
        arrays = (self.mean, self.modes, self.colour.mean, self.colour.modes)
        return hashlib.sha256(b"".join(array.astype("<f2").tobytes() for array in arrays)).hexdigest()[:12]

    @cached_property
    def encoded_points(self) -> Array:
        """The vertices that the encoder locates, in its order."""
        return np.r_[self.mesh.landmarks, self.dense_points[:COARSE_POINT_COUNT]]

    def vertices(self, shape: Array) -> Array:
        """The (V, 3) positions for 40 shape values."""
        return self.slider_basis.at(shape)

    def colours(self, colour: Array) -> Array:
        """The (V, 3) sRGB colours for 40 colour values (the paper's eq. 6)."""
        return np.clip(self.colour.at(colour), 0, 1)

    def height(self, shape: Array) -> float:
        """CIPIC's d5 in mm."""
        return measures.height(self.mesh, self.vertices(shape))

    def nearest_shape(self, points: Array) -> Array:
        """The 40 values that come closest to (N, 3) positions of the dense points."""
        return self._offsets_to_shape @ (points - self.mean[self.dense_points]).ravel()

    @cached_property
    def _offsets_to_shape(self) -> Array:
        """The (40, 3 N) matrix of ridge regression, for points that are off by 1 mm."""
        modes = self.modes[:, self.dense_points].reshape(len(self.modes), -1)
        return np.linalg.solve(modes @ modes.T + np.eye(len(modes)), modes)

    def resized(self, factor: float) -> "EarModel":
        cage = self.cage
        return replace(
            self,
            mesh=replace(self.mesh, rest=factor * self.mean),
            modes=factor * self.modes,
            cage=Cage(cage.faces, factor * cage.mean, factor * cage.modes, factor * cage.detail_modes),
        )

    def save(self, path: Path) -> None:
        arrays = {
            "mean": self.mean,
            "modes": self.modes,
            "faces": self.mesh.faces,
            "uvs": self.mesh.charted.uvs,
            "texture_uvs": self.mesh.uvs,
            "colour_mean": self.colour.mean,
            "colour_modes": self.colour.modes,
            "landmarks": self.mesh.landmarks,
            "dense_points": self.dense_points,
            "cage_mean": self.cage.mean,
            "cage_modes": self.cage.modes,
            "cage_faces": self.cage.faces,
            "detail_modes": self.cage.detail_modes,
        }
        arrays |= {_PART_PREFIX + name: vertices for name, vertices in self.mesh.parts.items()}
        stored = {name: _compact(name, array) for name, array in arrays.items()}
        with path.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **stored)

    @classmethod
    def load(cls, path: Path) -> "EarModel":
        try:
            with np.load(path) as file:
                check_version(file["format_version"], FORMAT_VERSION, path)
                arrays = {name: single(file[name]) if name in _STORED_AS_HALF else file[name] for name in file}
            return cls._from_arrays(arrays)
        except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise HeraError(f"{path} is not a readable ear model: {error}") from error

    @classmethod
    def _from_arrays(cls, arrays: dict[str, Array]) -> "EarModel":
        parts = {name.removeprefix(_PART_PREFIX): arrays[name] for name in arrays if name.startswith(_PART_PREFIX)}
        cage = Cage(arrays["cage_faces"], arrays["cage_mean"], arrays["cage_modes"])
        if "detail_modes" in arrays:  # Format 1 has none.
            cage = replace(cage, detail_modes=arrays["detail_modes"])
        texture_uvs = arrays.get("texture_uvs", arrays["uvs"])  # Format 1 has one set for both uses.
        return cls(
            mesh=EarMesh(arrays["mean"], arrays["faces"], texture_uvs, arrays["landmarks"], parts, chart=arrays["uvs"]),
            modes=arrays["modes"],
            colour=LinearBasis(arrays["colour_mean"], arrays["colour_modes"]),
            cage=cage,
            dense_points=arrays["dense_points"],
        )


def _compact(name: str, array: Array) -> Array:
    if array.dtype.kind == "i":
        return array.astype(np.int32)
    return array.astype(np.float16 if name in _STORED_AS_HALF else np.float32)
