"""The whole path from a photo to its ears: search, first fit, close fit, colour and verdict."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from ..ear.detail import DECIMALS, Detail
from ..ear.ear import Ear
from ..ear.ear_model import SHAPE_LIMIT, EarModel
from ..ear.landmarks import bounding_box
from ..ear.window import Window
from ..fitting.colour import fit_colour, sample_colours
from ..fitting.fitter import Fit
from ..geometry.arrays import Array
from ..geometry.blas_threads import one_blas_thread
from ..geometry.camera import project
from ..inputs.photo import PhotoSource, read_photo
from ..weight_files import SHIPPED_WEIGHTS
from .close_fit import as_sliders_and_detail, close_fit
from .confidence import judge
from .drafts import find_in_draft
from .encode import Encoding, paper_code
from .first_fit import ShapeEstimate, first_fit
from .point_refiner import refine_by_points
from .runtime import Runtime
from .search import FoundEar, find_ears
from .settings import Device, Settings
from .weights import Weights, WeightsKind

Progress = Callable[[float, str], None]  # takes the share of the work that is done, and the name of the next step

# Of the chance that a point is behind hair or jewellery.
_HIDDEN_FROM = 0.5  # It then lowers the confidence.
_COVERED_FROM = 0.4  # It is then kept out of the texture.


def unreported(share: float, step: str) -> None:
    pass


class Reconstructor:
    """Holds the model and the networks, ready for any number of photos. The photos are as `read_photo` gives them."""

    def __init__(self, weights: Path = SHIPPED_WEIGHTS, device: Device = "auto", threads: int = 0) -> None:
        self.weights = Weights.load(weights)
        self.runtime = Runtime(self.weights.networks, device, threads)

    @property
    def model(self) -> EarModel:
        return self.weights.model

    @property
    def device(self) -> str:
        """Where the networks run, in words."""
        return self.runtime.description

    @one_blas_thread()
    def ears_in(
        self, source: PhotoSource, settings: Settings, progress: Progress = unreported
    ) -> tuple[list[Ear], Callable[[], Image.Image]]:
        """`every_ear` of a photo that is still to be read, and a function that gives the whole photo."""
        whole = cache(partial(read_photo, source))
        if settings.quality == "best" or settings.box or settings.ruler:
            return self.every_ear(whole(), settings, progress), whole
        progress(0.45, "Looking for ears")
        draft, found_ears = find_in_draft(self.runtime, source, settings)
        ears = self._fitted(draft.picture, found_ears, settings, progress)
        if draft.factor == 1:
            return ears, lambda: draft.picture
        return [replace(ear, pose=ear.pose.zoomed(draft.factor)) for ear in ears], whole

    def every_ear(self, photo: Image.Image, settings: Settings, progress: Progress = unreported) -> list[Ear]:
        """The photo's ears, the clearest first. A given size is that one's alone: another may be a bystander's."""
        settings.check_ruler_is_in(photo.size)
        progress(0.45, "Looking for ears")
        return self._fitted(photo, find_ears(self.runtime, photo, settings), settings, progress)

    def _fitted(
        self, photo: Image.Image, found_ears: list[FoundEar], settings: Settings, progress: Progress
    ) -> list[Ear]:
        progress(0.7, "Fitting shape and colour")
        ears = []
        for found in found_ears:
            ears += self.ears_of(self.estimate([photo], [found.encoding], settings), [photo], [found], settings)
        ears.sort(key=lambda ear: -ear.confidence)
        if ears and (height := settings.true_height(ears[0].height, ears[0].pose.scale)):
            ears[0] = ears[0].with_height(height)
        return ears

    def first_estimate(self, photos: list[Image.Image], encodings: list[Encoding]) -> ShapeEstimate:
        """Fit one ear to the encoder's points alone."""
        model = self.model
        if self.weights.kind is WeightsKind.SURFACE:
            return first_fit(model, encodings, photos=photos)
        # Release 0.1's model was learned without perspective, so the photos' focal lengths are not used.
        return first_fit(model, encodings, landmarks_only=self.weights.kind is not WeightsKind.POINT_REFINER)

    def estimate(self, photos: list[Image.Image], encodings: list[Encoding], settings: Settings) -> ShapeEstimate:
        """Fit one ear as closely as the weights and the quality allow."""
        model = self.model
        kind = self.weights.kind
        if kind is WeightsKind.PAPER_RUN:
            return self._paper_estimate(photos, encodings, settings)
        first = self.first_estimate(photos, encodings)
        if kind is WeightsKind.LANDMARKS_ONLY or settings.quality == "fast":
            return first
        if kind is WeightsKind.POINT_REFINER:
            return refine_by_points(self.runtime, model, photos, encodings, first)
        return as_sliders_and_detail(model, close_fit(self.runtime, model, photos, encodings, first))

    def ears_of(
        self, estimate: ShapeEstimate, photos: list[Image.Image], found_ears: list[FoundEar], settings: Settings
    ) -> list[Ear]:
        """The estimated ear with its colours and a verdict, as it lies in each photo."""
        model = self.model
        side = found_ears[0].window.side
        detail = Detail.of(model, estimate.shape, estimate.detail.round(DECIMALS))
        surface = model.vertices(estimate.shape) + detail.offsets
        colour = estimate.colour
        if colour is None:
            samples = [
                sample_colours(model.mesh, photo, surface, fitted.pose, side)
                for photo, fitted in zip(photos, estimate.fits, strict=True)
            ]
            colour = fit_colour(model.colour, samples, start=found_ears[0].encoding.code.colour)

        angles = tuple((round(fitted.pose.azimuth, 1), round(fitted.pose.elevation, 1)) for fitted in estimate.fits)
        ears = []
        for photo, found, fitted, cover in zip(photos, found_ears, estimate.fits, estimate.covers, strict=True):
            landmarks = project(surface[model.mesh.landmarks], fitted.pose, side)
            verdict = judge(photo, found, fitted.pose, _hidden_share(photo, landmarks, cover))
            ear = replace(
                Ear.of_model(model, side, fitted.pose, estimate.shape, detail, colour),
                confidence=verdict.confidence,
                advice=verdict.advice,
                covered=tuple(model.dense_points[cover > _COVERED_FROM].tolist()),
                error_bars=self.weights.error_bars.get(settings.quality, {}),
                angles=angles,
            )
            ears.append(ear)
        return ears

    def _paper_estimate(
        self, photos: list[Image.Image], encodings: list[Encoding], settings: Settings
    ) -> ShapeEstimate:
        """The paper's encoder knows one photo at a time, so several get the mean."""
        codes = []
        for photo, encoding in zip(photos, encodings, strict=True):
            box = np.array(settings.box) if settings.box else bounding_box(encoding.landmarks)
            window = Window.boxed(box, encoding.window.side, encoding.ear_window.roll)
            codes.append(paper_code(self.runtime, photo, window))
        shape = np.mean([code.shape for code in codes], 0).clip(-SHAPE_LIMIT, SHAPE_LIMIT)
        estimate = ShapeEstimate.bare(self.model, [Fit(code.pose, shape) for code in codes])
        return replace(estimate, colour=np.mean([code.colour for code in codes], 0))


def _hidden_share(photo: Image.Image, landmarks: Array, cover: Array) -> float:
    """The share of the ear that is beyond the photo's edge, or behind hair or jewellery."""
    outside = ((landmarks < 0) | (landmarks > photo.size)).any(1).mean()
    return outside + (cover > _HIDDEN_FROM).sum() / max(len(cover), 1)


@cache
def on_one_core(weights: Path) -> Reconstructor:
    """This process's reconstructor, for work that gives each core a process."""
    return Reconstructor(weights, "cpu", threads=1)
