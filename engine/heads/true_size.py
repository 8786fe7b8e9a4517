"""Where an ear is on a scan of a person, at its own size.

A placement is the 4 x 4 matrix from the ear's model frame, in true mm, to the scan's coordinates. `per_mm` is the
scan's units in one mm.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ..ear.ear import Ear
from ..geometry.arrays import Array
from ..geometry.camera import Side
from ..geometry.transforms import affine
from .face_finding.finder import Face
from .grafting.placement import place
from .grafting.polygons import Polygons

_FARTHEST_CANAL_MM = 35.0  # from an average head's
_MOST_SCALE_ERROR = 1e-3
_MOST_GAP_MM = 4.0  # between the rim and the skin


def is_on_head(ear: Ear, placement: Array, head: Polygons, face: Face, per_mm: float) -> bool:
    """Whether a placement keeps the ear's size, puts it on its own side of a face, and lays its rim on the skin."""
    canal = face.frame.local(placement[:3, 3]) * [1 if ear.side == "left" else -1, 1, 1]
    has_its_size = abs(np.linalg.norm(placement[:3, 0]) / per_mm - 1) < _MOST_SCALE_ERROR
    if not has_its_size or np.linalg.norm(canal - face.left_canal) > _FARTHEST_CANAL_MM:
        return False
    rim = ear.surface[ear.mesh.parts["Rim"]]
    skin = head.transformed(np.linalg.inv(placement)).samples(rim.min(0) - _MOST_GAP_MM, rim.max(0) + _MOST_GAP_MM)
    return len(skin.points) > 0 and bool(np.median(cKDTree(skin.points).query(rim)[0]) < _MOST_GAP_MM)


def place_at_true_size(ear: Ear, side: Side, head: Polygons, face: Face, per_mm: float) -> Array:
    """As `place`, which works in the mm of an average face. It raises HeraError if that side has too little skin."""
    face_size = face.frame.per_mm / per_mm
    return place(replace(ear, size=ear.size / face_size), side, head, face) @ affine(np.eye(3) / face_size)
