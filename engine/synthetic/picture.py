"""A labelled training picture, rendered or real, and the file that holds many."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..files import replacing
from ..geometry.arrays import Array
from ..geometry.camera import SIDES, Pose, Side
from ..model import landmarks
from ..model.ear_model import PARAMETER_COUNT
from ..pipeline.crop import Window


@dataclass(frozen=True)
class EarLabel:
    side: Side
    pose: Pose
    shape: Array
    points: Array  # (N, 2) pixels of the model's `encoded_points`
    is_clear: bool  # an unclear ear is taught neither as an ear nor as background

    @property
    def window(self) -> Window:
        return Window.around(self.points[: landmarks.COUNT], self.side)


@dataclass(frozen=True)
class Picture:
    image: Array  # (H, W, 4) sRGB bytes; a background goes where alpha is low
    ears: list[EarLabel]


def save_pictures(path: Path, pictures: list[Picture]) -> None:
    """Write pictures of one size. The file appears whole or not at all."""
    rows = [
        np.r_[index, SIDES.index(ear.side), ear.is_clear, ear.pose, ear.shape, ear.points.ravel()]
        for index, picture in enumerate(pictures)
        for ear in picture.ears
    ]
    with replacing(path) as partial:
        np.savez(partial, images=np.array([picture.image for picture in pictures]), ears=np.array(rows, np.float32))


def load_pictures(path: Path) -> list[Picture]:
    with np.load(path) as file:
        pictures = [Picture(image, []) for image in file["images"]]
        for row in file["ears"]:
            (index, side, is_clear), pose, shape, points = np.split(row, np.cumsum([3, 6, PARAMETER_COUNT]))
            label = EarLabel(SIDES[int(side)], Pose(*pose.tolist()), shape, points.reshape(-1, 2), bool(is_clear))
            pictures[int(index)].ears.append(label)
    return pictures
