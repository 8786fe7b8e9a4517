"""The whole path from a photo to its ears."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import HeraError
from ..geometry.arrays import Array
from ..geometry.camera import SIDES, project
from ..model import ear_model
from ..model.detail import NO_DETAIL, Detail
from ..model.ear import Ear
from ..model.error_bars import load_error_bars
from ..model.landmarks import COUNT, bounding_box
from .colour import fit_colour, sample_colours
from .confidence import judge
from .crop import Window
from .encode import Sighting, split_code
from .fit import SHAPE_LIMIT, Fit
from .photo import crop
from .point_refiner import refined_by_points
from .runtime import Runtime
from .search import Finding, find_ears
from .settings import (
    DETECTOR_FILE,
    ENCODER_FILE,
    PAPER_ENCODER_FILE,
    POINT_REFINER_FILE,
    RUN_FILE,
    SHIPPED_WEIGHTS,
    SURFACE_FILE,
    Device,
    Settings,
    check_photos_of_one_ear,
)
from .shaping import Shaped, first_fit, refined

Progress = Callable[[float, str], None]


def unreported(share: float, step: str) -> None:
    pass


class Reconstructor:
    """Holds the model and the networks, ready for any number of photos.

    A folder of weights needs only an ear model. The shipped networks then fit it closely if it has their mesh, and
    otherwise by its 55 landmarks. If the folder has an encoder from the paper's training, that encoder's code vector
    is the result, with no fitting after it.
    """

    def __init__(self, weights: Path = SHIPPED_WEIGHTS, device: Device = "auto", threads: int = 0) -> None:
        self.model = ear_model.EarModel.load(weights / ear_model.FILE_NAME)
        has_own_networks = (weights / ENCODER_FILE).exists()
        self._is_paper_run = (weights / PAPER_ENCODER_FILE).exists()
        if (weights / RUN_FILE).exists() and not (has_own_networks or self._is_paper_run):
            raise HeraError(f"{weights} is a run that has not finished. Carry it on with hera train --resume.")
        networks = weights if has_own_networks else SHIPPED_WEIGHTS
        self._has_own_networks = has_own_networks
        self._has_networks_mesh = has_own_networks or len(self.model.detail_modes) > 0

        files = [networks / DETECTOR_FILE, networks / ENCODER_FILE]
        self._refine: Callable[..., Shaped] | None = None
        if self._is_paper_run:
            files.append(weights / PAPER_ENCODER_FILE)
        elif (weights / POINT_REFINER_FILE).exists() and not (weights / SURFACE_FILE).exists():
            files.append(weights / POINT_REFINER_FILE)
            self._refine = refined_by_points
        elif self._has_networks_mesh:
            files.append(networks / SURFACE_FILE)
            self._refine = refined
        self.error_bars = load_error_bars(weights)
        self.runtime = Runtime({file.stem: file for file in files}, device, threads)

    @cached_property
    def networks_model(self) -> ear_model.EarModel:
        """The model that the networks were trained with."""
        return self.model if self._has_own_networks else ear_model.EarModel.load(SHIPPED_WEIGHTS / ear_model.FILE_NAME)

    @property
    def device(self) -> str:
        """Where the networks run, in words."""
        return self.runtime.description

    def every_ear(self, photo: Image.Image, settings: Settings, progress: Progress = unreported) -> list[Ear]:
        """The clearest first. The photo is one that `read_photo` gave."""
        progress(0.45, "Looking for ears")
        findings = find_ears(self.runtime, photo, settings)
        progress(0.7, "Fitting shape and colour")
        ears = [self._ears([photo], [finding], settings)[0] for finding in findings]
        return sorted(ears, key=lambda ear: -ear.confidence)

    def same_ear(
        self, photos: Sequence[Image.Image], settings: Settings, progress: Progress = unreported
    ) -> list[Ear | None]:
        """One ear as it lies in each photo, or None where it does not show. It is the side that shows best."""
        check_photos_of_one_ear(len(photos), settings)
        found = []
        for number, photo in enumerate(photos):
            progress(0.3 + 0.4 * number / len(photos), f"Looking for the ear in photo {number + 1}")
            findings = find_ears(self.runtime, photo, settings)
            found.append({finding.sighting.window.side: finding for finding in reversed(findings)})
        side = max(SIDES, key=lambda side: sum(each[side].clarity for each in found if side in each))
        if not (shown := [number for number, each in enumerate(found) if side in each]):
            return [None] * len(photos)
        progress(0.7, "Fitting shape and colour")
        ears = iter(self._ears([photos[each] for each in shown], [found[each][side] for each in shown], settings))
        return [next(ears) if number in shown else None for number in range(len(photos))]

    def _ears(self, photos: list[Image.Image], findings: list[Finding], settings: Settings) -> list[Ear]:
        model, sightings = self.model, [finding.sighting for finding in findings]
        side = sightings[0].window.side
        # Only a model that was fitted to the surface network's maps has been seen in perspective.
        shaped = first_fit(model, sightings, self._has_networks_mesh, photos if self._refine is refined else ())
        if self._refine and settings.quality == "best":
            shaped = self._refine(self.runtime, model, photos, sightings, shaped)
        if self._is_paper_run:
            shaped, colour = self._paper_code(photos, sightings, settings, shaped)
        # The detail is rounded as its record will be, so that an ear is the same wherever it is rebuilt.
        shape = shaped.fits[0].shape
        detail = Detail.of(model, shape, shaped.detail.round(3))
        surface = model.vertices(shape) + detail.offsets
        if not self._is_paper_run:
            samples = [
                sample_colours(model, photo, surface, fitted.pose, side)
                for photo, fitted in zip(photos, shaped.fits, strict=True)
            ]
            colour = fit_colour(model, samples, sightings[0].colour)

        ears = []
        for photo, finding, fitted, cover in zip(photos, findings, shaped.fits, shaped.covers, strict=True):
            marks = project(surface[model.landmarks], fitted.pose, side)
            hidden_share = ((marks < 0) | (marks > photo.size)).any(1).mean() + (cover > 0.5).sum() / max(len(cover), 1)
            confidence, advice = judge(photo, finding, fitted.pose, hidden_share)
            covered = tuple(model.dense_points[cover > 0.4].tolist())
            ear = Ear(model, side, confidence, fitted.pose, shape, colour, detail, covered, advice)
            ears.append(replace(ear, error_bars=self.error_bars.get(settings.quality, {})))
        height = settings.true_height(ears[0].height, ears[0].pose.scale)
        return ears if height is None else [ear.with_height(height) for ear in ears]

    def _paper_code(
        self, photos: list[Image.Image], sightings: list[Sighting], settings: Settings, shaped: Shaped
    ) -> tuple[Shaped, Array]:
        """The paper's encoder knows one photo at a time, so several get the mean of their values."""
        codes = []
        for photo, sighting in zip(photos, sightings, strict=True):
            box = np.array(settings.box) if settings.box else bounding_box(sighting.points[:COUNT])
            window = Window.boxed(box, sighting.window.side, sighting.ear_window.roll)
            (code,) = self.runtime.run("paper_encoder", crop(photo, window, self.runtime.input_size("paper_encoder")))
            codes.append(split_code(code, window))
        poses, shapes, colours = zip(*codes, strict=True)
        fits = [Fit(pose, np.mean(shapes, 0).clip(-SHAPE_LIMIT, SHAPE_LIMIT)) for pose in poses]
        return replace(shaped, fits=fits, detail=NO_DETAIL), np.mean(colours, 0)
