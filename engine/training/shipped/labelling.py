"""Labels the real photos with our own networks. All the photos of one London ear are fitted together."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from ...geometry.arrays import Array
from ...model.detail import detailed
from ...model.ear_model import EarModel
from ...modelling.photo_fits import PhotoFit
from ...parallel import on_every_core
from ...pipeline.crop import Window
from ...pipeline.fit import Fit
from ...pipeline.photo import read_one_of_many
from ...pipeline.reconstructor import Reconstructor
from ...pipeline.search import Finding, find_ears
from ...pipeline.settings import Settings
from ...pipeline.shaping import close_fit, first_fit
from .real_photos import FAIRFACE, LONDON, photos_in

# An ear's length over the photo's height. Both collections frame the head alike in every photo.
_EAR_LENGTHS = {LONDON: (0.09, 0.2), FAIRFACE: (0.17, 0.55)}
_LEAST_TURN = 20  # degrees between two views of an ear, for them to show its depth
_SEARCH_SIDE = 256  # Every ear here is large, so the search can start from a small copy.
_COPY_SD_MM = 0.1

_teacher = cache(partial(Reconstructor, device="cpu", threads=1))


def label_photos(weights: Path, data: Path) -> list[PhotoFit]:
    """Each ear that agrees with what its collection is known to show, in the full basis of the model in `weights`."""
    sitters = defaultdict(list)
    for path in photos_in(data, LONDON):
        sitters[path.name.partition("_")[0]].append(path)
    people = [*sitters.values(), *([path] for path in photos_in(data, FAIRFACE))]
    labelled = on_every_core(partial(_label_person, weights, data), people, "Labelling photos")
    return [each for person in labelled for each in person]


def _label_person(weights: Path, data: Path, paths: list[Path]) -> list[PhotoFit]:
    teacher = _teacher(weights)
    photos = {path.relative_to(data).as_posix(): read_one_of_many(path) for path in paths}
    ears: dict[tuple[str, str], list[tuple[str, Finding]]] = defaultdict(list)
    for name, photo in photos.items():
        for finding in find_ears(teacher.runtime, photo, Settings(), _SEARCH_SIDE):
            window = finding.sighting.ear_window
            if _is_plausible(window, name, photo.height):
                # An unclear view is fitted on its own, so that it cannot spoil the others.
                ears[window.side, "" if _is_clear(finding) else name].append((name, finding))

    labels = []
    for views in ears.values():
        sightings = [finding.sighting for _, finding in views]
        shaped = first_fit(teacher.model, sightings)
        fits = shaped.fits
        if is_clear := _is_clear(views[0][1]):
            fits, _ = close_fit(teacher.runtime, teacher.model, [photos[name] for name, _ in views], sightings, shaped)
        has_depth = bool(np.ptp([each.pose.azimuth for each in fits]) > _LEAST_TURN)
        for (name, _), sighting, fitted in zip(views, sightings, fits, strict=True):
            shape = np.pad(fitted.shape, (0, len(teacher.model.all_cage_modes) - len(fitted.shape)))
            fit = Fit(fitted.pose, shape)
            labels.append(PhotoFit(name, sighting.window.side, fit, sighting.blur, is_clear, has_depth))
    return labels


def _is_plausible(window: Window, photo: str, height: int) -> bool:
    folder, _, name = photo.rpartition("/")
    shortest, longest = _EAR_LENGTHS[folder]
    if folder == LONDON and "front" not in name:
        side_fits = window.side in name
    else:
        side_fits = (window.x < height / 2) == (window.side == "right")
    return side_fits and shortest < window.length / height < longest and abs(window.roll) < 50


def _is_clear(finding: Finding) -> bool:
    return finding.belief > 0.5 and finding.sighting.blur < 0.03


def whole_ears(model: EarModel, fits: list[PhotoFit]) -> Array:
    """The (E, N, 3) dense points of the ears that were seen from several sides."""
    shapes = {each.fit.shape.tobytes(): each.fit.shape for each in fits if each.has_depth}
    points = [detailed(model, shape)[model.dense_points] for shape in shapes.values()]
    return np.reshape(points, (-1, len(model.dense_points), 3))


def carried_over(fits: list[PhotoFit], old: EarModel, new: EarModel) -> list[PhotoFit]:
    """The same ears, in the full basis of another model of the same mesh and frame."""
    modes = new.all_cage_modes.reshape(len(new.all_cage_modes), -1).astype(float)
    to_values = np.linalg.solve(modes @ modes.T + _COPY_SD_MM**2 * np.eye(len(modes)), modes)
    shapes = (to_values @ (old.full_cage(each.fit.shape) - new.cage_mean).ravel() for each in fits)
    return [replace(each, fit=Fit(each.fit.pose, shape)) for each, shape in zip(fits, shapes, strict=True)]
