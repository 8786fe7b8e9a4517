"""Finds human faces in a mesh.

Symmetric parts give candidates. A rough classifier picks the likeliest, the average face is aligned to each of those,
and a strict classifier has the last word.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import HeraError
from ...files import check_version, replacing
from ...geometry.arrays import Array
from ...geometry.camera import turn
from ...weight_files import SHIPPED_WEIGHTS
from .candidates import candidates
from .classifier import Classifier
from .context import ROUGH_SPACING_MM, depth_map
from .frame import FACE_HEIGHT_MM, FaceFrame
from .midplane import on_midplane
from .pieces import main_pieces
from .surface import Surface
from .symmetry import symmetric_parts
from .template import Template

FILE_NAME = "face_finder.npz"
FORMAT_VERSION = 1
_STORED_PARTS = {"template": Template, "rough": Classifier, "strict": Classifier}
_MOST_ALIGNED = 24
_LEAST_SCORE = 0.55
_SURE_SCORE = 0.65  # Until a face has this, the pieces of the mesh are searched one by one.
_SAME_FACE_MM = 100  # between two centres
_SMALLEST_FACE = 0.6  # of the average adult's: from a small child's to the largest
_LARGEST_FACE = 1.4
# ICT's head, which sets the frame, holds its nose level with its canals. A head at rest holds it lower.
_CHIN_UP_DEGREES = 6.0


@dataclass(frozen=True)
class Face:
    """Its plane of symmetry passes through `centre`, and has the normal `frame.axes[0]`."""

    frame: FaceFrame  # in the mesh's own coordinates
    centre: Array  # (3,) in the mesh's own coordinates
    left_canal: Array  # (3,) in the frame's mm: where an average head has it
    score: float  # the share of the strict classifier's votes

    @property
    def resting_axes(self) -> Array:
        """The (3, 3) unit rows forward, left and up of the head at rest, in the mesh's own coordinates."""
        up, forward = turn(_CHIN_UP_DEGREES) @ self.frame.axes[1:]
        return np.array([forward, self.frame.axes[0], up])

    def mm_per_unit(self, candidates: Iterable[float]) -> float | None:
        """The first of some lengths in mm that, as the unit of the mesh, makes this a real face."""
        return next((mm for mm in candidates if _SMALLEST_FACE < self.frame.per_mm * mm < _LARGEST_FACE), None)

    def to_json(self) -> dict[str, Any]:
        """The face as `hera find-face --json` prints it."""
        forward, _, up = self.resting_axes.tolist()
        return {
            "centre": self.centre.tolist(),
            "forward": forward,
            "up": up,
            "size": FACE_HEIGHT_MM * self.frame.per_mm,
            "score": round(self.score, 4),
        }


def rough_candidates(surface: Surface) -> tuple[list[FaceFrame], Array]:
    """The frames of all candidates, each both ways up, and their depth maps."""
    frames = list(candidates(surface, symmetric_parts(surface)))
    depths = [depth_map(surface, frame, ROUGH_SPACING_MM) for frame in frames]
    inverted_frames = [frame.upside_down() for frame in frames]
    inverted_depths = [each[::-1, ::-1] for each in depths]
    return frames + inverted_frames, np.array(depths + inverted_depths)


def _any_is_sure(faces: list[Face]) -> bool:
    return any(face.score >= _SURE_SCORE for face in faces)


def _distinct(faces: list[Face]) -> list[Face]:
    """Put the best first, and leave out any that lies on a better one."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if all(np.linalg.norm(face.centre - better.centre) > _SAME_FACE_MM * better.frame.per_mm for better in kept):
            kept.append(face)
    return kept


@dataclass(frozen=True)
class FaceFinder:
    template: Template
    rough: Classifier
    strict: Classifier

    def __call__(self, vertices: Array, triangles: Array) -> list[Face]:
        """Find the faces in a mesh of any orientation and unit, the best first."""
        vertices = np.asarray(vertices, float)
        triangles = np.asarray(triangles)
        faces = self._search(Surface.of(vertices, triangles))
        if not _any_is_sure(faces):
            for piece in main_pieces(vertices, triangles):
                with suppress(HeraError):  # A piece may be flat.
                    faces += self._search(Surface.of(*piece))
                if _any_is_sure(faces):
                    break
        return _distinct(faces)

    def _search(self, surface: Surface) -> list[Face]:
        frames = self.likeliest(surface, *rough_candidates(surface))
        scores = self.strict(np.array([depth_map(surface, frame) for frame in frames]))
        accepted = [
            self._face(frame.in_mesh(surface), float(score))
            for frame, score in zip(frames, scores, strict=True)
            if score >= _LEAST_SCORE
        ]
        return [self._settled(surface, face) for face in _distinct(accepted)]

    def _settled(self, surface: Surface, face: Face) -> Face:
        """Finish aligning a face, which may have begun far from its true size, and fit its own plane."""
        aligned = self.template.aligned(surface, face.frame.on_surface(surface))
        return self._face(on_midplane(surface, aligned).in_mesh(surface), face.score)

    def _face(self, frame: FaceFrame, score: float) -> Face:
        return Face(frame, frame.world(self.template.centre), self.template.left_canal, score)

    def likeliest(self, surface: Surface, frames: list[FaceFrame], depths: Array) -> list[FaceFrame]:
        """Align the candidates that the rough classifier likes best."""
        best = np.argsort(-self.rough(depths))[:_MOST_ALIGNED]
        return [self.template.aligned(surface, frames[index]) for index in best]

    def save(self, path: Path) -> None:
        arrays = {}
        for part in _STORED_PARTS:
            for name, array in vars(getattr(self, part)).items():
                arrays[f"{part}.{name}"] = array
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, folder: Path = SHIPPED_WEIGHTS) -> "FaceFinder":
        path = folder / FILE_NAME
        try:
            with np.load(path) as file:
                check_version(file["format_version"], FORMAT_VERSION, path)
                parts = {}
                for part, kind in _STORED_PARTS.items():
                    arrays = {field.name: file[f"{part}.{field.name}"] for field in fields(kind)}
                    parts[part] = kind(**arrays)
                return cls(**parts)
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise HeraError(f"{path} is not a readable face finder: {error}") from error
