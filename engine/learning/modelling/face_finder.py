"""Trains the face finder on random people, against decoys and against the rest of those people."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from ...geometry.arrays import Array, smoothstep, unit
from ...geometry.mesh import triangulate, vertex_normals
from ...heads.face_finding.context import GRID_MIDDLE_MM, ROUGH_SPACING_MM, depth_map
from ...heads.face_finding.finder import FaceFinder, rough_candidates
from ...heads.face_finding.frame import FaceFrame, frame_at
from ...heads.face_finding.surface import Surface
from ...heads.face_finding.template import Template
from .face_boosting import boost
from .face_damage import kept
from .face_decoys import decoys
from .face_examples import People, aligned_body, as_scanned, in_face_frame, nose_tip
from .ict import IctHead

_FACE_COUNT = 4500
_POINTS_PER_FACE = 16_000
_FACE_RADIUS_MM = 125  # round the middle of the depth map's grid; the rest of a head is left out
_SCENE_COUNT = 200
_SCENE_CYCLE = 5  # A head comes first, then a figure, and decoys fill the rest.
_POINTS_PER_SCENE = 2**17
_MOST_EASY_NEGATIVES = 12_000
_MINING_PASSES = 3  # Each takes its own share of a scene's candidates, which gives that many times the near misses.
_ROUGH_ROUNDS = 80
_STRICT_ROUNDS = 240

_TEMPLATE_POINTS = 300
_INNER_LANDMARKS = slice(17, None)  # of the 68: the brows, eyes, nose and mouth


def train_face_finder(data: Path, share: float = 1.0) -> FaceFinder:
    """Train from the data folder. `share` scales the number of examples, for a trial."""
    rng = np.random.default_rng(0)
    ict = IctHead.load(data)
    template = _template(ict)
    people = People(ict, aligned_body(data, template))

    rough_faces = []
    aligned_faces = []
    for _ in tqdm(range(round(share * _FACE_COUNT)), "Faces", mininterval=2):
        surface = _random_face(rng, people)
        frame = _rough_frame(rng, surface)
        rough_faces.append(depth_map(surface, frame, ROUGH_SPACING_MM))
        aligned = template.aligned(surface, frame)
        if _is_on_the_face(aligned.in_mesh(surface)):
            aligned_faces.append(depth_map(surface, aligned))

    scene_count = round(share * _SCENE_COUNT)
    scenes = list(tqdm(_scenes(rng, data, people, scene_count), "Other things", scene_count, mininterval=2))

    easy_negatives = np.array([depths for scene in scenes for depths in scene.easy_negatives()])
    easy_negatives = rng.permutation(easy_negatives)[:_MOST_EASY_NEGATIVES]
    rough = boost(np.array(rough_faces), easy_negatives, _ROUGH_ROUNDS)

    # Hard-negative mining: the strict classifier learns from what the rough one lets through.
    unfinished = FaceFinder(template, rough, strict=rough)
    hard_negatives = []
    for scene in tqdm(scenes, "Near misses", mininterval=2):
        hard_negatives += scene.hard_negatives(unfinished)
    strict = boost(np.array(aligned_faces), np.array(hard_negatives), _STRICT_ROUNDS)
    return FaceFinder(template, rough, strict)


@dataclass(frozen=True)
class _Scene:
    """A whole mesh, with all the candidates that the search proposes on it."""

    surface: Surface
    has_face: bool  # If so, the mesh is in that face's frame.
    frames: list[FaceFrame]
    depths: Array

    def easy_negatives(self) -> list[Array]:
        """The depth maps of the candidates that are not faces."""
        return [depths for frame, depths in zip(self.frames, self.depths, strict=True) if not self._is_face(frame)]

    def hard_negatives(self, finder: FaceFinder) -> list[Array]:
        """The depth maps, after alignment, of the false candidates that the rough classifier likes best."""
        aligned = []
        for first in range(_MINING_PASSES):
            share = slice(first, None, _MINING_PASSES)
            aligned += finder.likeliest(self.surface, self.frames[share], self.depths[share])
        return [depth_map(self.surface, frame) for frame in aligned if not self._is_face(frame)]

    def _is_face(self, frame: FaceFrame) -> bool:
        """Whether a candidate is so near to the true face that it must not be taught as a mistake."""
        return self.has_face and _is_on_the_face(frame.in_mesh(self.surface))


def _is_on_the_face(frame: FaceFrame) -> bool:
    """Whether a frame, whose world is a face's true frame, is near enough to that to count as the same face."""
    is_at_the_nose = np.linalg.norm(frame.origin) < 25  # mm
    is_upright = frame.axes[1, 1] > 0.8
    is_life_size = 0.65 < frame.per_mm < 1.5
    return bool(is_at_the_nose and is_upright and is_life_size)


def _scenes(rng: Generator, data: Path, people: People, count: int) -> Iterator[_Scene]:
    things = decoys(rng, data)
    persons = (people.random_head, people.random_figure)
    for number in range(count):
        kind = number % _SCENE_CYCLE
        has_face = kind < len(persons)
        mesh = persons[kind](rng) if has_face else as_scanned(rng, next(things))
        surface = Surface.of(*mesh, _POINTS_PER_SCENE)
        yield _Scene(surface, has_face, *rough_candidates(surface))


def _random_face(rng: Generator, people: People) -> Surface:
    head = people.random_head(rng)
    is_near = np.linalg.norm(head[0] - GRID_MIDDLE_MM, axis=1) < _FACE_RADIUS_MM
    return Surface.of(*kept(head, is_near), _POINTS_PER_FACE)


def _rough_frame(rng: Generator, face: Surface) -> FaceFrame:
    """Draw an upright frame that misses the true one by about as much as the search's candidates do."""
    nose_mm = rng.normal(loc=[0, -1, -1], scale=[2, 4, 2])
    normal = unit(rng.normal(loc=[1, 0, 0], scale=0.05))
    per_mm = np.exp(rng.uniform(-0.15, 0.15)) / face.size
    frame = frame_at(face, face.from_mesh(nose_mm), normal, per_mm)
    is_upright = frame.axes[1, 1] > 0
    return frame if is_upright else frame.upside_down()


def _template(ict: IctHead) -> Template:
    """Make the average face from points spread over the front of ICT's mean head."""
    nose = nose_tip(ict, ict.vertices)
    vertices = in_face_frame(ict.vertices, nose)
    normals = vertex_normals(vertices, triangulate(ict.quads))
    x, y, z = vertices.T
    is_in_oval = np.hypot(x / 66, (y - 14) / 62) < 1  # The jaw is left out, since beards and open mouths move it.
    is_in_front = (z > -80) & (normals[:, 2] > 0.1)
    usable = np.flatnonzero(is_in_oval & is_in_front)
    densities = 1.6 - 0.6 * smoothstep(15, 45, np.hypot(x, y - 10))  # Points lie closer together on the nose.
    chosen = usable[_farthest_point_sample(vertices[usable], densities[usable], _TEMPLATE_POINTS)]

    right_canal = in_face_frame(np.zeros(3), nose)  # the origin of the model frame
    return Template(
        points=vertices[chosen],
        normals=normals[chosen],
        centre=vertices[ict.face_landmarks[_INNER_LANDMARKS]].mean(0) * [0, 1, 1],
        left_canal=right_canal * [-1, 1, 1],
    )


def _farthest_point_sample(points: Array, densities: Array, count: int) -> list[int]:
    """Choose from (N, 3) points, each time the farthest from those before. `densities` stretch the distances."""
    chosen = []
    distances = np.full(len(points), np.inf)
    for _ in range(count):
        farthest = int((distances * densities).argmax())
        chosen.append(farthest)
        distances = np.minimum(distances, np.linalg.norm(points - points[farthest], axis=1))
    return chosen
