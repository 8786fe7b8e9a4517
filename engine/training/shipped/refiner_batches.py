"""Close-ups for the refiner, each with a fit that is wrong in the ways that a first fit is."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ...geometry.arrays import Array, single
from ...geometry.camera import Pose, project, to_view, view_axes
from ...geometry.images import sampled
from ...model.ear_model import PARAMETER_COUNT, EarModel
from ...pipeline.crop import Window
from ...pipeline.fit import Evidence, Fit, fit, relief
from ...pipeline.refine import HEIGHT, CloseUp, refiner_inputs
from ...synthetic.camera_faults import spoil
from ...synthetic.noise import log_uniform, waves
from ...synthetic.picture import EarLabel, Picture
from .sources import EarPicker, Sources, bend, place

_REAL_SHARE = 0.3
_ANGLE_ERROR = (6.0, 5.0)
_FITTED_POINTS = 110


class RefinerBatches:
    def __init__(self, sources: Sources, model: EarModel) -> None:
        self._sources, self._model = sources, model
        self._is_dense = np.bincount(model.dense_points, minlength=len(model.mean))
        # Only photos from several sides say how deep a real ear is.
        self._pick = EarPicker(sources.rendered_ears, sources.real[:1], _REAL_SHARE)

    def __call__(self, rng: Generator, size: int) -> dict[str, Array]:
        images, points, moves, cover = map(np.array, zip(*(self._sample(rng) for _ in range(size)), strict=True))
        return {"images": images, "points": points, "moves": moves, "cover": cover}

    def _sample(self, rng: Generator) -> tuple[Array, Array, Array, Array]:
        model, (picture, ear) = self._model, self._pick(rng)
        true = ear.window
        x, y = true.centre + rng.normal(0, 0.015 * true.length, 2)
        close_up = CloseUp.of(Window(x, y, true.length * rng.normal(1, 0.03), true.roll + rng.normal(0, 4), true.side))
        backdrop = self._sources.backdrop(rng, HEIGHT)
        image = close_up.trim(place(picture.image, close_up.square.matrix(HEIGHT), backdrop, cv2.BORDER_REPLICATE))
        pose = close_up.pose(ear.pose)
        image, wanted = bend(rng, image, to_view(single(ear.surface), pose), reach=1.3)
        image = spoil(rng, image, coarsest=rng.choice([1.3, 3.0]))

        guess = self._first_fit(rng, wanted, pose)
        surface = model.vertices(guess.shape)
        moves = wanted - to_view(surface, guess.pose)
        moves[:, 2] = relief(wanted, moves[:, 2], self._is_dense)
        if rng.random() < 0.4:
            # As after an earlier correction, which finds out less about depth than about the rest.
            done = moves * single(rng.uniform(0.2, 0.85) * np.array([1, 1, rng.uniform(0, 0.6)]))
            done += 0.3 * waves(rng, surface, 12, 3)
            surface, moves = surface + done @ single(view_axes(*guess.pose[:3]) / guess.pose.scale), moves - done
        return *refiner_inputs(model, image, surface, guess.pose), moves[model.dense_points], self._cover(picture, ear)

    def _cover(self, picture: Picture, ear: EarLabel) -> Array:
        """Of each dense point, from 0 to 1, or -1 where it is not known."""
        if picture.cover is None:
            return np.full(len(self._model.dense_points), -1, np.float32)
        pixels = project(single(ear.surface[self._model.dense_points]), ear.pose, ear.side)
        return np.minimum(sampled(picture.cover[..., None], pixels)[:, 0] / 150, 1)

    def _first_fit(self, rng: Generator, wanted: Array, pose: Pose) -> Fit:
        """The fitter's answer to smoothly misplaced points. Like the encoder's, it knows little of depth."""
        vertices = self._model.dense_points[:_FITTED_POINTS]
        error = log_uniform(rng, 0.8, 3.2)
        pixels = wanted[vertices, :2] + error * waves(rng, self._model.mean[vertices], rng.uniform(16, 40), 2)
        azimuth, elevation = rng.normal(pose[:2], _ANGLE_ERROR)
        evidence = Evidence.flat("right", vertices, pixels, np.full(len(vertices), 2 + 1.3 * error))
        evidence = replace(evidence, angles=(azimuth, elevation), angle_spread=_ANGLE_ERROR)
        start = Fit(pose._replace(azimuth=azimuth, elevation=elevation), np.zeros(PARAMETER_COUNT))
        return fit(self._model, evidence, start, steps=2)
