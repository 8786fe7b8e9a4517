"""The whole path from a photo to its ears."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import HeraError
from ..model import ear_model
from ..model.ear import Ear
from ..model.landmarks import COUNT, bounding_box
from .colour import fit_colour, sample_colours
from .crop import Window
from .encode import Sighting, split_code
from .fit import SHAPE_LIMIT, Evidence, Fit, fit
from .photo import PhotoSource, crop, read_photo
from .runtime import Runtime
from .search import Finding, find_ears
from .settings import DETECTOR_FILE, ENCODER_FILE, PAPER_ENCODER_FILE, RUN_FILE, SHIPPED_WEIGHTS, Device, Settings

Progress = Callable[[float, str], None]
# The encoder's points err together, so each counts for less than its own sigma says.
_SIGMA_WIDENING = 1.2


class Reconstructor:
    """Holds the model and the networks, ready for any number of photos.

    A folder of weights needs only an ear model: the shipped networks stand in for those that it lacks. If it has an
    encoder from the paper's training, that encoder's code vector is the result, with no fitting after it.
    """

    def __init__(self, weights: Path = SHIPPED_WEIGHTS, device: Device = "auto", threads: int = 0) -> None:
        self.model = ear_model.EarModel.load(weights / ear_model.FILE_NAME)
        self._has_own_encoder, self._is_paper_run = (
            (weights / ENCODER_FILE).exists(),
            (weights / PAPER_ENCODER_FILE).exists(),
        )
        if (weights / RUN_FILE).exists() and not (self._has_own_encoder or self._is_paper_run):
            raise HeraError(f"{weights} is a run that has not finished. Carry it on with hera train --resume.")
        networks = weights if self._has_own_encoder else SHIPPED_WEIGHTS
        files = {"detector": networks / DETECTOR_FILE, "encoder": networks / ENCODER_FILE}
        self.runtime = Runtime(
            files | ({"paper": weights / PAPER_ENCODER_FILE} if self._is_paper_run else {}), device, threads
        )

    @property
    def device(self) -> str:
        """Where the networks run, in words."""
        return self.runtime.description

    def __call__(
        self, source: PhotoSource, settings: Settings, progress: Progress = lambda share, step: None
    ) -> list[Ear]:
        progress(0.3, "Reading the photo")
        photo = read_photo(source)
        progress(0.5, "Looking for ears")
        findings = find_ears(self.runtime, photo, settings)
        progress(0.85, "Fitting shape and colour")
        return [self._ear(photo, finding, settings) for finding in findings]

    def fit(self, sighting: Sighting) -> Fit:
        # Another model shares only its 55 landmarks with the encoder.
        vertices = self.model.encoded_points if self._has_own_encoder else self.model.landmarks
        evidence = Evidence(
            vertices, sighting.points[: len(vertices)], _SIGMA_WIDENING * sighting.sigmas[: len(vertices)]
        )
        return fit(
            self.model, evidence, Fit(sighting.pose, sighting.shape * self._has_own_encoder), sighting.window.side
        )

    def _ear(self, photo: Image.Image, finding: Finding, settings: Settings) -> Ear:
        sighting, side = finding.sighting, finding.sighting.window.side
        if self._is_paper_run:
            box = np.array(settings.box) if settings.box else bounding_box(sighting.points[:COUNT])
            window = Window.boxed(box, side, sighting.ear_window.roll)
            (code,) = self.runtime.run("paper", crop(photo, window, self.runtime.input_size("paper")))
            pose, shape, colour = split_code(code, window)
            fitted = Fit(pose, shape.clip(-SHAPE_LIMIT, SHAPE_LIMIT))
        else:
            fitted = self.fit(sighting)
            colour = fit_colour(self.model, *sample_colours(self.model, photo, fitted, side), sighting.colour)
        ear = Ear(self.model, side, finding.confidence, fitted.pose, fitted.shape, colour, settings.ear_height)
        return replace(ear, pose=ear.pose._replace(scale=ear.pose.scale / ear.size))
