"""Finds human faces in a mesh.

Symmetric parts give candidates. A rough classifier picks the likeliest, the average face is aligned to each of those,
and a strict classifier has the last word.
"""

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
from .context import depth_map
from .frame import FACE_HEIGHT_MM, FaceFrame
from .midplane import on_midplane
from .surface import Surface
from .symmetry import symmetric_parts
from .template import Template

FILE_NAME = "face_finder.npz"
FORMAT_VERSION = 1
_STORED_PARTS = {"template": Template, "rough": Classifier, "strict": Classifier}
_MOST_ALIGNED = 16
_LEAST_SCORE = 0.6
_SAME_FACE_MM = 100  # between two centres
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
    depths = [depth_map(surface, frame) for frame in frames]
    inverted_frames = [frame.upside_down() for frame in frames]
    inverted_depths = [each[::-1, ::-1] for each in depths]
    return frames + inverted_frames, np.array(depths + inverted_depths)


@dataclass(frozen=True)
class FaceFinder:
    template: Template
    rough: Classifier
    strict: Classifier

    def __call__(self, vertices: Array, triangles: Array) -> list[Face]:
        """Find the faces in a mesh of any orientation and unit, the best first."""
        surface = Surface.of(np.asarray(vertices, float), np.asarray(triangles))
        frames = self.likeliest(surface, *rough_candidates(surface))
        scores = self.strict(np.array([depth_map(surface, frame) for frame in frames]))
        faces: list[Face] = []
        for index in np.argsort(-scores, kind="stable"):
            score = float(scores[index])
            centre = frames[index].in_mesh(surface).world(self.template.centre)
            if score >= _LEAST_SCORE and all(self._is_apart(better, centre) for better in faces):
                frame = on_midplane(surface, frames[index]).in_mesh(surface)
                faces.append(Face(frame, frame.world(self.template.centre), self.template.left_canal, score))
        return faces

    def likeliest(self, surface: Surface, frames: list[FaceFrame], depths: Array) -> list[FaceFrame]:
        """Align the candidates that the rough classifier likes best."""
        best = np.argsort(-self.rough(depths))[:_MOST_ALIGNED]
        return [self.template.aligned(surface, frames[index]) for index in best]

    def _is_apart(self, face: Face, centre: Array) -> bool:
        return bool(np.linalg.norm(face.frame.local(centre) - self.template.centre) > _SAME_FACE_MM)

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
