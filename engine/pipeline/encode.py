"""Shows a window of the photo to the encoder."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from ..geometry.arrays import Array, sigmoid
from ..geometry.camera import Pose
from ..model import landmarks
from .crop import Window
from .photo import crop
from .runtime import Runtime


@dataclass(frozen=True)
class Sighting:
    """The encoder's reading of one window. Pose, points and sigmas are in the photo's pixels."""

    window: Window
    presence: float  # the probability that the window holds an ear of its side and roll
    pose: Pose
    shape: Array
    colour: Array
    points: Array  # the 55 landmarks, then the model's dense points
    sigmas: Array

    @cached_property
    def ear_window(self) -> Window:
        """The window that fits the ear as it was seen."""
        return Window.around(self.points[: landmarks.COUNT], self.window.side)

    @property
    def blur(self) -> float:
        """The landmarks' mean uncertainty, in ear lengths."""
        return float(self.sigmas[: landmarks.COUNT].mean() / max(self.ear_window.length, 1e-6))


def split_code(code: Array, window: Window) -> tuple[Pose, Array, Array]:
    """A crop's code vector as the pose in the photo, the shape and the colour."""
    shape, colour = np.split(code[6:], 2)
    return window.pose_to_photo(Pose(*code[:6].tolist())), shape, colour


def encode(runtime: Runtime, photo: Image.Image, window: Window) -> Sighting:
    code, points, sigmas, presence = runtime.run("encoder", crop(photo, window))
    pose, shape, colour = split_code(code, window)
    return Sighting(
        window, float(sigmoid(presence)), pose, shape, colour, window.to_photo(points), sigmas * window.zoom
    )
