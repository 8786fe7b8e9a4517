"""The openly licensed training photos: labelling them with our own networks, and loading them as pictures."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from ...errors import HeraError
from ...geometry.arrays import Array, smoothstep
from ...geometry.camera import project
from ...model.ear_model import EarModel
from ...modelling.ict import IctHead
from ...modelling.photo_fits import PhotoFit
from ...pipeline.crop import Window
from ...pipeline.photo import read_one_of_many
from ...pipeline.reconstructor import Reconstructor
from ...pipeline.search import find_ears
from ...pipeline.settings import Settings
from ...synthetic.picture import EarLabel, Picture

LONDON, FAIRFACE = "london/train", "fairface/likely_ears"
# An ear's length over the photo's height. Both collections frame the head alike in every photo.
_EAR_LENGTHS = {LONDON: (0.09, 0.2), FAIRFACE: (0.17, 0.55)}
LONDON_SIZE, _LONDON_FULL_SIZE = 810, 1350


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


def label_photos(reconstructor: Reconstructor, data: Path) -> list[PhotoFit]:
    """Fit each ear that agrees with what its collection is known to show. It is clear if the encoder is certain."""
    fits = []
    for folder in (LONDON, FAIRFACE):
        for path in tqdm(photos_in(data, folder), f"Labelling {folder}", mininterval=2):
            photo = read_one_of_many(path)
            # Every ear here is large, so the search can start from a small copy.
            for finding in find_ears(reconstructor.runtime, photo, Settings(), long_side=256):
                sighting = finding.sighting
                if _is_plausible(sighting.ear_window, folder, path.name, photo.height):
                    fitted, is_clear = reconstructor.fit(sighting), finding.belief > 0.5 and sighting.blur < 0.03
                    name = path.relative_to(data).as_posix()
                    fits.append(PhotoFit(name, sighting.window.side, fitted, sighting.blur, is_clear))
    return fits


def _is_plausible(window: Window, folder: str, name: str, height: int) -> bool:
    shortest, longest = _EAR_LENGTHS[folder]
    if folder == LONDON and "front" not in name:
        side_fits = window.side in name
    else:
        side_fits = (window.x < height / 2) == (window.side == "right")
    return side_fits and shortest < window.length / height < longest and abs(window.roll) < 50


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
            points = project(model.vertices(each.fit.shape)[model.encoded_points], pose, each.side)
            ears.append(EarLabel(each.side, pose, each.fit.shape, points, each.is_clear))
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
