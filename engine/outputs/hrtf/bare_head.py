"""A closed head, before it is given the person's ears."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ...ear.ear import Ear
from ...geometry.arrays import Array
from ...geometry.camera import Side
from ...geometry.loops import bearings
from ...geometry.transforms import transformed
from ...heads.grafting.polygons import Polygons
from ...inputs.scan import Scan

Pair = Mapping[Side, Ear]  # both ears of one person


@dataclass(frozen=True)
class BareHead:
    """It is in mm, with the axes of the head frame and about its origin."""

    mesh: Scan  # closed, and facing outwards
    placements: dict[Side, Array]  # 4 x 4, from each ear's model frame, without scaling
    # The (N, 3) outline of each ear that it still has, in the model frame of the one that takes its place.
    old_ears: dict[Side, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the user must be told of it


def pair_of(ear: Ear, other: Ear | None = None) -> Pair:
    """Without the person's other ear, the mirror image of the first stands in."""
    other = other or ear.mirrored()
    return {ear.side: ear, other.side: other}


def before_tragus(ear: Ear) -> Array:
    """The (3,) point of the skin just in front of the tragus, in the model frame."""
    rim = ear.surface[ear.mesh.parts["Rim"]]
    return rim[np.abs(bearings(rim, 0)).argmin()]


def head_width(ears: Pair, placements: Mapping[Side, Array]) -> float:
    """CIPIC's x1, from just in front of one tragus to the other."""
    first, second = (transformed(before_tragus(ear), placements[side]) for side, ear in ears.items())
    return float(np.linalg.norm(first - second))


def as_polygons(mesh: Scan) -> Polygons:
    count = len(mesh.triangles)
    return Polygons(mesh.vertices, mesh.triangles.ravel(), np.full(count, 3), mesh.triangles, np.arange(count))
