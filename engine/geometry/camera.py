"""The paper's scaled orthographic camera.

Model frame: a right ear in mm, x to the nose, y up, z out of the head, the canal entrance at the origin.
View frame: x right and y down in pixels, z towards the viewer in the same unit.
"""

from typing import Literal, NamedTuple

import numpy as np

from .arrays import Array

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")


class Pose(NamedTuple):
    """Where the camera stands. Azimuth and elevation mean the same for either side."""

    azimuth: float  # degrees from the profile view towards the nose
    elevation: float  # degrees above the ear
    roll: float  # degrees clockwise in the image
    x: float  # the canal entrance, in pixels
    y: float
    scale: float  # pixels per mm


def turn(degrees: float) -> Array:
    """The 2 x 2 matrix that turns image points clockwise."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def view_axes(azimuth: float, elevation: float, roll: float = 0.0, side: Side = "right") -> Array:
    """The view frame's axes as rows, in the model frame. A left ear is seen as a right ear's mirror image."""
    across, above = np.radians([azimuth, elevation])
    rightward = np.array([np.cos(across), 0, -np.sin(across)])
    to_viewer = np.array([np.sin(across) * np.cos(above), np.sin(above), np.cos(across) * np.cos(above)])
    downward = np.cross(rightward, to_viewer)
    return np.vstack([turn(roll) @ [rightward if side == "right" else -rightward, downward], to_viewer])


def to_view(points: Array, pose: Pose, side: Side = "right") -> Array:
    """(..., 3) model points in the view frame: scale * axes @ point + (x, y, 0)."""
    axes = pose.scale * view_axes(pose.azimuth, pose.elevation, pose.roll, side)
    return points @ axes.T.astype(points.dtype) + np.array([pose.x, pose.y, 0], points.dtype)


def project(points: Array, pose: Pose, side: Side = "right") -> Array:
    """(..., 3) model points as (..., 2) pixels."""
    return to_view(points, pose, side)[..., :2]
