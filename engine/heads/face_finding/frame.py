"""The coordinates in which all faces look alike."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, single, unit
from ...geometry.planes import principal_axes, within_plane
from .surface import Surface

FACE_HEIGHT_MM = 185.0  # chin to hairline, of the face that all others are scaled to
_PROFILE_RADIUS_MM = 70
_PROFILE_SPACING_MM = 6


@dataclass(frozen=True)
class FaceFrame:
    """Local coordinates are mm of an average face, from the tip of its nose: x to its left, y up and z forward.

    The world is whatever holds the face: a `Surface` during the search, and the mesh in a result.
    """

    origin: Array  # (3,) in the world
    axes: Array  # (3, 3) unit rows, in the world
    per_mm: float  # the world's units for one local mm

    def local(self, points: Array) -> Array:
        return (points - single(self.origin)) @ single(self.axes.T / self.per_mm)

    def world(self, points: Array) -> Array:
        return self.origin + self.per_mm * points @ self.axes

    def upside_down(self) -> "FaceFrame":
        return FaceFrame(self.origin, self.axes * [[-1], [-1], [1]], self.per_mm)

    def in_mesh(self, surface: Surface) -> "FaceFrame":
        """Take a frame that was found on a surface to the mesh's own coordinates."""
        return FaceFrame(surface.centre + surface.size * self.origin, self.axes, surface.size * self.per_mm)

    def on_surface(self, surface: Surface) -> "FaceFrame":
        """The inverse of `in_mesh`."""
        return FaceFrame(surface.from_mesh(self.origin), self.axes, self.per_mm / surface.size)


def frame_at(surface: Surface, nose: Array, normal: Array, per_mm: float) -> FaceFrame:
    """The frame of a face with this nose, and this normal to its plane of symmetry. It may be upside down.

    Seen in profile, what lies round a nose is longest from top to bottom, and lies behind the nose on the whole.
    """
    around = surface.near(nose, radius=_PROFILE_RADIUS_MM * per_mm, spacing=_PROFILE_SPACING_MM * per_mm) - nose
    # With the nose itself added twice, there are always enough points for a covariance.
    profile = np.vstack([within_plane(around, normal), np.zeros((2, 3))])
    vertical = principal_axes(profile)[:, 2]
    forward = unit(np.cross(normal, vertical))
    if profile.mean(0) @ forward > 0:
        forward = -forward
    return FaceFrame(nose, np.array([normal, np.cross(forward, normal), forward]), per_mm)
