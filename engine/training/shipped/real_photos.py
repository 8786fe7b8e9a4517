"""The openly licensed training photos: where they are, and loading them as labelled pictures."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from ...errors import HeraError
from ...geometry.arrays import Array, smoothstep
from ...model.detail import detailed
from ...model.ear_model import EarModel
from ...modelling.ict import IctHead
from ...modelling.photo_fits import PhotoFit
from ...pipeline.photo import read_one_of_many
from ...synthetic.picture import EarLabel, Picture

LONDON, FAIRFACE = "london/train", "fairface/likely_ears"
LONDON_SIZE, _LONDON_FULL_SIZE = 945, 1350


def photos_in(data: Path, folder: str) -> list[Path]:
    if not (paths := sorted((data / folder).glob("*.jpg"))):
        raise HeraError(f"There are no photos in {data / folder}. docs/training.md gives the data folder's layout.")
    return paths


def check_layout(data: Path) -> None:
    IctHead.load(data)
    for folder in (LONDON, FAIRFACE, "fairface/other", "backgrounds"):
        photos_in(data, folder)


def backgrounds(data: Path) -> list[Array]:
    return [np.asarray(read_one_of_many(path)) for path in photos_in(data, "backgrounds")]


def face_middles(data: Path) -> list[Array]:
    return [np.asarray(read_one_of_many(path))[25:200, 55:170].copy() for path in photos_in(data, "fairface/other")]


def labelled_pictures(model: EarModel, fits: list[PhotoFit], data: Path) -> list[list[Picture]]:
    """One list for each collection."""
    by_photo = defaultdict(list)
    for each in fits:
        by_photo[each.photo].append(each)
    collections: dict[str, list[Picture]] = {LONDON: [], FAIRFACE: []}
    for name, found in by_photo.items():
        folder, image = name.rpartition("/")[0], np.asarray(read_one_of_many(data / name))
        zoom = LONDON_SIZE / _LONDON_FULL_SIZE if folder == LONDON else 1
        if folder == LONDON:
            image = cv2.resize(image, (LONDON_SIZE, LONDON_SIZE), interpolation=cv2.INTER_AREA)
        alpha = _without_studio_wall(image) if folder == LONDON else _feathered(len(image))
        ears = []
        for each in found:
            pose = each.fit.pose
            pose = pose._replace(x=pose.x * zoom, y=pose.y * zoom, scale=pose.scale * zoom)
            surface = detailed(model, each.fit.shape, each.detail)
            ears.append(EarLabel.of(model, each.side, pose, surface, each.is_clear))
        collections[folder].append(Picture(np.dstack([image, (255 * alpha).astype(np.uint8)]), ears))
    return [pictures for pictures in collections.values() if pictures]


def _without_studio_wall(image: Array) -> Array:
    """Alpha that cuts the sitter out of London's pale grey wall."""
    _, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2HSV))
    regions = cv2.connectedComponents(((saturation < 16) & (value > 165)).astype(np.uint8))[1]
    wall = np.isin(regions, [region for region in (regions[2, 2], regions[2, -3]) if region])
    return 1 - cv2.GaussianBlur(cv2.dilate(wall.astype(np.float32), np.ones((3, 3))), (0, 0), 1)


def _feathered(size: int) -> Array:
    fade = smoothstep(-1, 4, np.minimum(np.arange(size), np.arange(size)[::-1]))
    return np.outer(fade, fade)
