"""The whole path from a photo to its ears."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ..model import ear_model
from ..model.ear import Ear
from .colour import fit_colour, sample_colours
from .encode import Sighting
from .fit import Evidence, Fit, fit
from .photo import PhotoSource, read_photo
from .runtime import Runtime
from .search import Finding, find_ears
from .settings import DETECTOR_FILE, ENCODER_FILE, SHIPPED_WEIGHTS, Device, Settings

Progress = Callable[[float, str], None]
# The encoder's points err together, so each counts for less than its own sigma says.
_SIGMA_WIDENING = 1.2


class Reconstructor:
    """Holds the model and the networks, ready for any number of photos."""

    def __init__(self, weights: Path = SHIPPED_WEIGHTS, device: Device = "auto", threads: int = 0) -> None:
        self.model = ear_model.EarModel.load(weights / ear_model.FILE_NAME)
        self.runtime = Runtime(
            {"detector": weights / DETECTOR_FILE, "encoder": weights / ENCODER_FILE}, device, threads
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
        evidence = Evidence(self.model.encoded_points, sighting.points, _SIGMA_WIDENING * sighting.sigmas)
        return fit(self.model, evidence, Fit(sighting.pose, sighting.shape), sighting.window.side)

    def _ear(self, photo: Image.Image, finding: Finding, settings: Settings) -> Ear:
        side, fitted = finding.sighting.window.side, self.fit(finding.sighting)
        colour = fit_colour(self.model, *sample_colours(self.model, photo, fitted, side), finding.sighting.colour)
        ear = Ear(self.model, side, finding.confidence, fitted.pose, fitted.shape, colour, settings.ear_height)
        return replace(ear, pose=ear.pose._replace(scale=ear.pose.scale / ear.size))
