"""A head that is to be given ears: which of its faces counts, and which sides get an ear.

A placement is the 4 x 4 matrix from an ear's model frame to the world.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...ear.ear import Ear
from ...geometry.arrays import Array, unit
from ...geometry.camera import Side, other_side
from ...geometry.transforms import transformed
from ..face_finding.finder import Face, FaceFinder
from .placement import mirrored, place, seated
from .pointing import HUMAN_WIDTH_MM, Surface, upright_on
from .polygons import Polygons

_ON_ITS_SIDE = 0.9  # the z of a head's own x axis
_SEATING_ROUNDS = 2
_EAR_REACH_MM = 45  # from where an average head has its canal


@dataclass(frozen=True, eq=False)
class TargetHead:
    polygons: Polygons  # in the world
    to_world: Array  # 4 x 4, from the head's own coordinates
    to_other_half: Array | None  # If only half is modelled, the 4 x 4 reflection in the world that completes it.

    @property
    def is_half(self) -> bool:
        return self.to_other_half is not None

    def face_nearest_to(self, point: Array) -> Face | None:
        """Of the human faces in the mesh, find the one nearest to a point of the world."""
        whole = self._whole
        faces = FaceFinder.load()(whole.vertices, whole.triangles)
        return min(faces, key=lambda face: np.linalg.norm(face.centre - point), default=None)

    def placements_by_face(self, ears: Sequence[Ear], face: Face) -> list[Array]:
        """Place the first ear on its own side, and any second on the other. Half a head takes only the first."""
        sides: list[Side] = [ears[0].side, other_side(ears[0].side)]
        if self.is_half:
            leftward = face.frame.local(self.polygons.vertices)[:, 0].mean()
            sides = ["left" if leftward > 0 else "right"]
        return [place(ear, side, self.polygons, face) for ear, side in zip(ears, sides, strict=False)]

    def placement_at(self, ear: Ear, near: Array, face: Face | None) -> Array:
        """Lay an ear on the skin nearest to a point, as an ear of that side, and of a size that suits the head."""
        surface = Surface(self._whole)
        point, triangle = surface.nearest(near)
        if self.to_other_half is not None and triangle >= len(self.polygons.triangles):
            point = transformed(point, self.to_other_half)
        normal, thickness = surface.at(point)
        axes = face.frame.axes if face else self._own_axes
        is_left = bool((point - (face.centre if face else surface.middle)) @ axes[0] > 0)
        per_mm = face.frame.per_mm if face else thickness / HUMAN_WIDTH_MM
        # A point on an old ear says little of the skull's angle, so each round starts from the last one's.
        if face and _is_at_an_ear(point, face):
            normal = axes[0] if is_left else -axes[0]
        for _ in range(_SEATING_ROUNDS):
            placement = seated(ear, self.polygons, upright_on(point, normal, axes, is_left, per_mm))
            normal = unit(placement[:3, 2])
        return placement

    def on_other_side(self, placement: Array, face: Face | None) -> Array:
        """Reflect a placement in the face's plane of symmetry or, with no face, in the head's own plane x = 0."""
        if face:
            return mirrored(placement, face.centre, face.frame.axes[0])
        origin = self.to_world[:3, 3]
        normal = np.linalg.inv(self.to_world)[0, :3]
        return mirrored(placement, origin, normal)

    @cached_property
    def _whole(self) -> Polygons:
        if self.to_other_half is None:
            return self.polygons
        half = self.polygons
        return Polygons(
            vertices=np.vstack([half.vertices, transformed(half.vertices, self.to_other_half)]),
            corners=np.r_[half.corners, half.corners + len(half.vertices)],
            sizes=np.tile(half.sizes, 2),
            triangles=np.vstack([half.triangles, half.triangles + len(half.vertices)]),
            polygon_of_triangle=np.r_[half.polygon_of_triangle, half.polygon_of_triangle + len(half.sizes)],
        )

    @property
    def _own_axes(self) -> Array:
        """The rows left, up and forward of a head with no face: its own x, and as near the world's z as can be."""
        linear = self.to_world[:3, :3]
        left = unit(linear[:, 0]) * np.sign(np.linalg.det(linear))
        up = [0, 0, 1] if abs(left[2]) < _ON_ITS_SIDE else linear[:, 2]
        forward = unit(np.cross(left, up))
        return np.array([left, np.cross(forward, left), forward])


def _is_at_an_ear(point: Array, face: Face) -> bool:
    left, up, forward = face.frame.local(point)
    return bool(np.linalg.norm([abs(left), up, forward] - face.left_canal) < _EAR_REACH_MM)
