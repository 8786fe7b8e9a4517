"""Gives a face that has been found its own plane of symmetry, in place of the average face's.

Only what lies in front of the ears has a say. So a missing ear, a turned neck or a ponytail changes nothing.
"""

import numpy as np

from ...geometry.arrays import unit
from ...geometry.planes import within_plane
from .cells import Cells
from .frame import FaceFrame
from .surface import Surface
from .symmetry import Region

# The front of the head is the part of a ball that lies before the ears, and above the line of the jaw.
_BALL_CENTRE_MM = np.array([0, 15, -75.0])
_BALL_RADIUS_MM = 110
_BEFORE_THE_EARS_MM = -95  # z
_CHIN_MM = -85  # y
_JAW_SLOPE = 0.35  # its rise for each mm back from the nose

_CELL_MM = 3.5
_TOLERANCES = (2.0, 1.5, 1.2, 1.0, 1.0, 1.0)  # in cells, one for each round
_FEWEST_POINTS = 100


def on_midplane(surface: Surface, frame: FaceFrame) -> FaceFrame:
    """Turn and move a frame as little as will put its x = 0 on the plane that best mirrors the face onto itself."""
    local = frame.local(surface.points)
    _, y, z = local.T
    is_in_ball = np.square(local - _BALL_CENTRE_MM).sum(1) < _BALL_RADIUS_MM**2
    is_in_front = is_in_ball & (z > _BEFORE_THE_EARS_MM) & (y > _CHIN_MM - _JAW_SLOPE * z)
    if is_in_front.sum() < _FEWEST_POINTS:
        return frame

    cells = Cells.of(surface.part(is_in_front), side=_CELL_MM * frame.per_mm)
    region = Region(cells, frame.world(_BALL_CENTRE_MM), _BALL_RADIUS_MM * frame.per_mm)
    fitted = region.refined(np.r_[frame.axes[0], 0], np.arange(len(cells.points)), _TOLERANCES)

    left = fitted.normal
    (up,) = unit(within_plane(frame.axes[1:2], left))
    nose = frame.origin - ((frame.origin - fitted.centre) @ left) * left
    return FaceFrame(nose, np.array([left, up, np.cross(left, up)]), frame.per_mm)
