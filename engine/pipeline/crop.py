"""Where an ear lies in a photo, and the upright right-ear crop that the encoder sees."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.camera import Pose, Side, turn

CROP_SIZE = 128
CROP_MARGIN = 1.3  # the crop's side, in ear lengths


@dataclass(frozen=True)
class Window:
    """An ear's middle, its length and its long axis, in the photo's pixels."""

    x: float
    y: float
    length: float
    roll: float  # of the axis from lobe to top, in degrees clockwise from straight up
    side: Side

    @classmethod
    def around(cls, landmarks: Array, side: Side) -> "Window":
        right, down = landmarks[2:6].mean(0) - landmarks[15:19].mean(0)
        roll = float(np.degrees(np.arctan2(right, -down)))
        upright = landmarks @ turn(roll)
        x, y = turn(roll) @ (upright.min(0) + upright.max(0)) / 2
        return cls(float(x), float(y), float(np.ptp(upright[:, 1])), roll, side)

    @property
    def centre(self) -> Array:
        return np.array([self.x, self.y])

    @property
    def zoom(self) -> float:
        """Photo pixels per crop pixel."""
        return self.length * CROP_MARGIN / CROP_SIZE

    @property
    def _mirror(self) -> int:
        return 1 if self.side == "right" else -1

    def matrix(self) -> Array:
        """The 2 x 3 affine map from crop pixels to photo pixels."""
        linear = self.zoom * turn(self.roll) * [self._mirror, 1]
        return np.c_[linear, self.centre - linear.sum(1) * CROP_SIZE / 2]

    def to_photo(self, points: Array) -> Array:
        matrix = self.matrix()
        return points @ matrix[:, :2].T + matrix[:, 2]

    def to_crop(self, points: Array) -> Array:
        matrix = self.matrix()
        return (points - matrix[:, 2]) @ matrix[:, :2] / self.zoom**2

    def pose_to_photo(self, pose: Pose) -> Pose:
        """The pose of this side's ear in the photo, given the right ear's in the crop."""
        x, y = self.to_photo(np.array([pose.x, pose.y])).tolist()
        roll = wrap_degrees(self.roll + self._mirror * pose.roll)
        return Pose(pose.azimuth, pose.elevation, roll, x, y, pose.scale * self.zoom)

    def pose_to_crop(self, pose: Pose) -> Pose:
        x, y = self.to_crop(np.array([pose.x, pose.y])).tolist()
        roll = wrap_degrees(self._mirror * (pose.roll - self.roll))
        return Pose(pose.azimuth, pose.elevation, roll, x, y, pose.scale / self.zoom)


def wrap_degrees(angle: float) -> float:
    return (angle + 180) % 360 - 180
