"""Finds where an ear belongs on a head. A placement is the 4 x 4 matrix from the ear's model frame to the head's."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from ...ear.ear import Ear
from ...geometry.arrays import Array
from ...geometry.camera import Side
from ...geometry.planes import fit_height_plane, plane_terms
from ...geometry.transforms import affine
from ..face_finding.finder import Face
from .neighbourhood import Neighbourhood
from .polygons import Polygons
from .side import LEAST_RISE_MM, HeadSide

_ROUNDS = 3
_MARGIN_MM = 20  # by which the ear may move from where it starts
_MOST_TILT = np.radians(12.5)  # about each axis, in one round


def place(ear: Ear, side: Side, head: Polygons, face: Face) -> Array:
    """Lay an ear on the skull at the head's scale: over the old ear, or else where an average head has it."""
    rim = ear.surface[ear.mesh.parts["Rim"]]
    pinna = ear.surface[ear.mesh.pinna]
    rim_plane = fit_height_plane(rim, rim[:, 2])
    standing_out = pinna[pinna[:, 2] > plane_terms(pinna) @ rim_plane + LEAST_RISE_MM]
    return _corrected(_average_placement(side, face), ear, head, standing_out)


def seated(ear: Ear, head: Polygons, placement: Array) -> Array:
    """Tilt and lift a placed ear until its collar lies on the skin."""
    return _corrected(placement, ear, head, standing_out=None)


def mirrored(matrix: Array, point: Array, normal: Array) -> Array:
    """Reflect a placement in the plane through `point`. The normal may have any length."""
    plane = np.r_[normal, -normal @ point]
    reflection = np.eye(4)
    reflection[:3] -= 2 * np.outer(normal, plane) / (normal @ normal)
    return reflection @ matrix


def _average_placement(side: Side, face: Face) -> Array:
    left, up, forward = face.frame.axes
    leftward = 1 if side == "left" else -1
    canal = face.frame.world(face.left_canal * [leftward, 1, 1])
    return affine(face.frame.per_mm * np.c_[forward, up, leftward * left], canal)


def _corrected(start: Array, ear: Ear, head: Polygons, standing_out: Array | None) -> Array:
    """`standing_out` has the points of the pinna that are to be slid over an old ear's, if it is to slide at all."""
    near = Neighbourhood.of(head.transformed(np.linalg.inv(start)), _MARGIN_MM).polygons
    rim = ear.surface[ear.mesh.parts["Rim"]]
    move = np.eye(4)
    for _ in range(_ROUNDS):
        head_side = HeadSide.of(near.transformed(np.linalg.inv(move)))
        shift = np.zeros(3)
        if standing_out is not None and len(head_side.old_ear):
            shift[:2] = _upper_back(head_side.old_ear) - _upper_back(standing_out)
        last_move = move
        move = last_move @ _laid_on(head_side.skull_height, rim, shift)
    # The better the ear lies on the skin itself, the less it is bent when it is joined.
    collar = ear.surface[np.union1d(ear.mesh.parts["Collar"], ear.mesh.parts["Rim"])]
    return start @ last_move @ _laid_on(head_side.skin_height, collar, shift)


def _laid_on(heights: Callable[[Array], Array], points: Array, shift: Array) -> Array:
    """The rigid move, in the model frame, that shifts (N, 3) points in x and y, and lays them on a surface."""
    gaps = heights(points + shift) - points[:, 2]
    slope_x, slope_y, lift = fit_height_plane(points, gaps)
    tilt = np.clip([slope_y, -slope_x, 0], -_MOST_TILT, _MOST_TILT)  # A small slope is its own angle.
    return affine(Rotation.from_rotvec(tilt).as_matrix(), [*shift[:2], lift])


def _upper_back(points: Array) -> Array:
    """The (2,) place by which ears are matched: on the back of their bounding box, 70 % of the way up.

    The back and the top stand out on every ear, whereas the lobe and the tragus may lie flat.
    """
    back, bottom = points[:, :2].min(0)
    top = points[:, 1].max()
    return np.array([back, 0.7 * top + 0.3 * bottom])
