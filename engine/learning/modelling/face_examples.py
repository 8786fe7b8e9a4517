"""The people on whom the face finder is trained: ICT's identities and MakeHuman, restyled, dressed and damaged.

They are in a `FaceFrame`'s mm, with the tip of the nose at the origin. They need no variety of pose, unit or winding,
because a `Surface` has none of those.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ...geometry.arrays import Array, single
from ...geometry.mesh import triangulate
from ...heads.face_finding.frame import FaceFrame
from ...heads.face_finding.surface import Surface
from ...heads.face_finding.template import Template
from . import face_damage, face_props, face_styles
from .face_damage import kept
from .face_props import Mesh, joined
from .ict import IctHead

Option = TypeVar("Option")

_NOSE_TIP = 30  # of the 68 landmarks
_EYELIDS = slice(36, 48)
_MODEL_TO_FACE_AXES = np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0.0]])
_MAKEHUMAN_HEAD_HEIGHT = 2.2  # decimetres
_MAKEHUMAN_PER_MM = 0.009  # Its face is a little smaller than the average.
_COLLAR_MM = -150  # the y at which a head meets the body
_BUST_BOTTOM_MM = (-420, -200)

# The chance of each thing that a person may have. They are drawn independently, and applied in this order.
_ICT_CHANCE = 0.8  # The other heads are MakeHuman's.
_EYEBALLS_CHANCE = 0.8
_STYLES = {face_styles.with_open_mouth: 0.15, face_styles.with_beard: 0.35, face_styles.with_hair: 0.5}
_PROPS = {face_props.mouth_bag: 0.3, face_props.glasses: 0.06, face_props.hat: 0.1, face_props.hair_cards: 0.12}
_WHOLE_BODY_CHANCE = 0.35  # of a figure; the others are busts
_PLINTH_CHANCE = 0.6  # of a bust
_HEAD_DAMAGE = {
    face_damage.open_at_the_neck: 0.4,
    face_damage.front_only: 0.1,
    face_damage.without_an_ear: 0.15,
    face_damage.with_broken_nose: 0.06,
}
_SCAN_DAMAGE = {face_damage.coarse: 0.3, face_damage.noisy: 0.25, face_damage.holed: 0.25}


@dataclass(frozen=True)
class People:
    """The two sources of human faces."""

    ict: IctHead
    body: Mesh  # MakeHuman's, in triangles

    def random_head(self, rng: Generator) -> Mesh:
        """Draw a head and neck, or a part of one."""
        mesh = self._whole_head(rng)
        for damage in _drawn(rng, _HEAD_DAMAGE):
            mesh = damage(rng, mesh)
        return as_scanned(rng, mesh)

    def random_figure(self, rng: Generator) -> Mesh:
        """Draw a whole body or a bust, whose head is turned."""
        heights = self.body[0][:, 1]
        is_bust = rng.random() > _WHOLE_BODY_CHANCE
        bottom = rng.uniform(*_BUST_BOTTOM_MM) if is_bust else -np.inf
        parts = [self._whole_head(rng), kept(self.body, (heights > bottom) & (heights < _COLLAR_MM + 20))]
        if is_bust and rng.random() < _PLINTH_CHANCE:
            parts.append(face_props.plinth(rng, top=bottom + 20))
        vertices, triangles = joined(parts)
        return as_scanned(rng, (face_styles.with_turned_body(rng, vertices), triangles))

    def _whole_head(self, rng: Generator) -> Mesh:
        is_ict = rng.random() < _ICT_CHANCE
        vertices, triangles = self._ict_identity(rng) if is_ict else kept(self.body, self.body[0][:, 1] > _COLLAR_MM)
        for style in _drawn(rng, _STYLES):
            vertices = style(rng, single(vertices))
        props = [prop(rng) for prop in _drawn(rng, _PROPS)]
        vertices, triangles = joined([(vertices, triangles), *props])
        return face_styles.caricatured(rng, vertices, strength=rng.random()), triangles

    def _ict_identity(self, rng: Generator) -> Mesh:
        spread = rng.uniform(0.7, 1.4)  # standard deviations
        identity = single(rng.normal(0, spread, len(self.ict.modes)))
        vertices = self.ict.vertices + np.tensordot(identity, self.ict.modes, 1)
        vertices = in_face_frame(vertices, nose_tip(self.ict, vertices))
        parts = [(vertices, triangulate(self.ict.quads))]
        if rng.random() < _EYEBALLS_CHANCE:
            lids = vertices[self.ict.face_landmarks[_EYELIDS]].reshape(2, -1, 3)
            parts.append(face_props.eyeballs(lids))
        return joined(parts)


def as_scanned(rng: Generator, mesh: Mesh) -> Mesh:
    """Perhaps make a mesh coarse, noisy or holed."""
    for damage in _drawn(rng, _SCAN_DAMAGE):
        mesh = damage(rng, mesh)
    return mesh


def _drawn(rng: Generator, chances: Mapping[Option, float]) -> list[Option]:
    return [option for option, chance in chances.items() if rng.random() < chance]


def nose_tip(ict: IctHead, vertices: Array) -> Array:
    """The tip of the nose among the (V, 3) vertices of any of ICT's heads."""
    return vertices[ict.face_landmarks[_NOSE_TIP]]


def in_face_frame(points: Array, nose: Array) -> Array:
    """Take (..., 3) points of an ICT head from the model frame of its right ear to the frame of its face."""
    return (points - nose) @ _MODEL_TO_FACE_AXES.T


def makehuman_body(data: Path) -> Mesh:
    """Read the quads of MakeHuman's body, in decimetres. The file's other groups are rigging aids."""
    lines = (data / "makehuman" / "base.obj").read_text(encoding="utf-8").splitlines()
    vertices = []
    quads = []
    group = ""
    for kind, *words in filter(None, map(str.split, lines)):
        if kind == "v":
            vertices.append(words[:3])
        elif kind == "g":
            group = words[0]
        elif kind == "f" and group == "body":
            quads.append([int(word.partition("/")[0]) - 1 for word in words])
    used, renumbered = np.unique(quads, return_inverse=True)
    return np.array(vertices, float)[used], renumbered.reshape(-1, 4)


def aligned_body(data: Path, template: Template) -> Mesh:
    """MakeHuman's body in triangles, in the frame of its face."""
    vertices, quads = makehuman_body(data)
    triangles = triangulate(quads)
    head = vertices[vertices[:, 1] > vertices[:, 1].max() - _MAKEHUMAN_HEAD_HEIGHT]
    nose = head[head[:, 2].argmax()]
    surface = Surface.of(vertices, triangles)
    start = FaceFrame(surface.from_mesh(nose), np.eye(3), _MAKEHUMAN_PER_MM / surface.size)
    return template.aligned(surface, start).local(surface.from_mesh(vertices)), triangles
