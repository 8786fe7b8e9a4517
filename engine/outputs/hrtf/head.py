"""From two ears and a bare head to the mesh that Mesh2HRTF's exporter takes."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ...ear.ear import Ear
from ...ear.mending import mended_surface
from ...errors import HeraError
from ...geometry.arrays import Array, single, smoothstep, unit
from ...geometry.camera import SIDES, Side, other_side
from ...geometry.planes import within_plane
from ...geometry.transforms import affine, transformed
from .bare_head import BareHead, Pair, head_width
from .blocked import BlockedEar
from .faults import MOST_TRIANGLES
from .grading import graded
from .joining import joined

_ATTEMPTS = 3
_EASING = 0.6  # the share of the way to the mean ear, at a fault
_EASING_REACH_MM = 25
_NOTABLE_CHANGE_MM = 0.1
_SMOOTH_THE_SCAN = "Smooth or cut away the scan's hair and clothes, or use the average head."


@dataclass(frozen=True)
class HrtfHead:
    """It is closed, and in the head frame, in mm. The Y axis runs through the middles of both microphone faces."""

    vertices: Array  # (V, 3) float32
    triangles: Array  # (T, 3)
    side: Side  # for which it is graded
    microphones: dict[Side, int]  # a triangle in each blocked canal's entrance
    width: float
    notes: tuple[str, ...]  # what the user must be told


def hrtf_head(bare: BareHead, ears: Pair, side: Side) -> HrtfHead:
    """Raise HeraError rather than give a mesh that has a fault."""
    surfaces = _mended_surfaces(ears)
    for _ in range(_ATTEMPTS):
        blocked = {each: BlockedEar.of(ears[each], surfaces[each]) for each in SIDES}
        placed = {each: blocked[each].placed(bare.placements[each]) for each in SIDES}
        mesh, faults = graded(joined(bare, blocked), near=placed[side], far=placed[other_side(side)])
        if not len(faults):
            break
        surfaces = _eased(bare, ears, surfaces, faults)
    else:
        raise HeraError(
            "The ear cannot be meshed without crossing itself or the head. "
            "Bring its sliders nearer to 0, and smooth any hair round it on the scan."
        )
    if len(mesh.triangles) > MOST_TRIANGLES:
        raise HeraError(f"The head needs over {MOST_TRIANGLES:,} triangles. {_SMOOTH_THE_SCAN}")

    centres = mesh.vertices[mesh.triangles].mean(1)
    microphones = {each: int(np.linalg.norm(centres - placed[each].entrance, axis=1).argmin()) for each in SIDES}
    mesh = mesh.moved(_centring(centres[microphones["left"]], centres[microphones["right"]]))
    return HrtfHead(
        vertices=single(mesh.vertices),
        triangles=mesh.triangles,
        side=side,
        microphones=microphones,
        width=head_width(ears, bare.placements),
        notes=(*bare.notes, *_notes_on(ears[side], surfaces[side])),
    )


def _mended_surfaces(ears: Pair) -> dict[Side, Array]:
    left = mended_surface(ears["left"])
    is_mirror_image = np.array_equal(ears["left"].surface, ears["right"].surface)
    return {"left": left, "right": left if is_mirror_image else mended_surface(ears["right"])}


def _eased(bare: BareHead, ears: Pair, surfaces: dict[Side, Array], faults: Array) -> dict[Side, Array]:
    """Bring each ear's surface nearer to the mean ear's, round (N, 3) faults on the head."""
    eased = {}
    is_at_an_ear = np.zeros(len(faults), bool)
    for side, surface in surfaces.items():
        distances = cdist(transformed(surface, bare.placements[side]), faults)  # (V, N)
        is_at_an_ear |= distances.min(0) < _EASING_REACH_MM / 2
        shares = _EASING * smoothstep(_EASING_REACH_MM, 0, distances.min(1))
        eased[side] = surface + shares[:, None] * (ears[side].size * ears[side].mesh.rest - surface)
    if not is_at_an_ear.any():
        raise HeraError(f"The head is too tangled to mesh. {_SMOOTH_THE_SCAN}")
    return eased


def _notes_on(ear: Ear, surface: Array) -> list[str]:
    notes = []
    change = np.linalg.norm(surface - ear.surface, axis=1).max()
    if change > _NOTABLE_CHANGE_MM:
        notes.append(f"The {ear.side} ear passed through itself or the head, and was moved by up to {change:.1f} mm.")
    if not ear.is_measured:
        notes.append(
            f"The {ear.side} ear's size is assumed, and sets every frequency of its HRTF. Give its true height."
        )
    return notes


def _centring(left: Array, right: Array) -> Array:
    """The rigid move that puts two points on the Y axis, to either side of the origin, and keeps the nose to +X."""
    leftward = unit(left - right)
    forward = unit(within_plane(np.eye(3)[:1], leftward)[0])
    turn = np.array([forward, leftward, np.cross(forward, leftward)])
    return affine(turn, -turn @ (left + right) / 2)
