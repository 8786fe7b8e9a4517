"""Crops for the encoder: ears as loosely framed as the detector leaves them, and things that are not ears."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ....ear import landmarks
from ....ear.ear_model import PARAMETER_COUNT, EarModel
from ....ear.window import CROP_SIZE, Window
from ....geometry.arrays import single
from ....geometry.camera import other_side
from ...synthetic.noise import log_uniform
from ...synthetic.picture import Picture
from ..drafts import Column, Draft, DraftedBatches, stacked
from .camera_faults import Cameras, Faults, random_faults
from .cuts import Cut, from_anywhere
from .scenes import WHOLE, Scene, Scenes, as_bytes, at_points, bent, blank_outside, random_bend
from .sources import EarPicker, Sources, pick

_SIZE = (CROP_SIZE, CROP_SIZE)
_NOT_EAR_SHARE = 0.2
_LOOKALIKE_SHARE = 0.65  # of those
_REAL_SHARE = 0.35  # of the ears
_CUT_CLOSE_SHARE = 0.1
_COLOUR_NOISE = 0.12
_COLOUR_LIMIT = 4  # standard deviations


class _Labels(NamedTuple):
    is_ear: Column
    points: Column  # (N, 2) pixels of the model's `encoded_points`, before the crop is bent
    pose_and_shape: Column  # (46,) the start of the code vector
    box: Column  # what the photo's edge leaves of the crop


class EncoderBatches(DraftedBatches):
    def __init__(self, sources: Sources, model: EarModel) -> None:
        self._sources = sources
        self._model = model
        self._pick_ear = EarPicker(sources.rendered_ears, sources.real, _REAL_SHARE)
        # Ridge regression from the colours at the encoded points to the colour values.
        self._colour_mean = single(model.colour.mean[model.encoded_points].ravel())
        modes = model.colour.modes[:, model.encoded_points].reshape(PARAMETER_COUNT, -1)
        self._to_colour = single(np.linalg.solve(modes @ modes.T + _COLOUR_NOISE**2 * np.eye(PARAMETER_COUNT), modes))

    def draft(self, rng: Generator, size: int) -> Draft:
        samples = [self._not_ear(rng) if rng.random() < _NOT_EAR_SHARE else self._ear(rng) for _ in range(size)]
        scenes, faults, labels = zip(*samples, strict=True)
        return {
            "scenes": Scenes.of(scenes),
            "cameras": Cameras.of(faults, _SIZE),
            "labels": stacked(labels),
            "colour_mean": self._colour_mean.copy(),
            "to_colour": self._to_colour.copy(),
        }

    def develop(self, draft: Draft) -> dict[str, Tensor]:
        scenes = draft["scenes"]
        labels = draft["labels"]
        images = as_bytes(blank_outside(draft["cameras"].spoil(scenes.pictures(_SIZE)), labels.box))
        points = bent(labels.points, scenes.bends, _SIZE)
        seen = at_points(images.flatten(1, 2), points, _SIZE).flatten(1) / 255
        colours = ((seen - draft["colour_mean"]) @ draft["to_colour"].T).clamp(-_COLOUR_LIMIT, _COLOUR_LIMIT)
        code = torch.cat([labels.pose_and_shape, colours * labels.is_ear[:, None]], 1)
        return {"images": images, "is_ear": labels.is_ear, "points": points, "code": code}

    def _crop(self, rng: Generator, picture: Picture, window: Window) -> Scene:
        return self._sources.backdrop(rng, _SIZE).with_figure(picture.image, window.matrix(), _SIZE)

    def _ear(self, rng: Generator) -> tuple[Scene, Faults, _Labels]:
        picture, ear = self._pick_ear(rng)
        true = ear.window
        looseness = rng.choice([0.4, 1.0])  # as after a first encoding, or as from the detector
        x, y = true.centre + rng.normal(0, 0.07 * looseness * true.length, 2)
        zoom = np.exp(rng.normal(0, 0.13 * looseness) + 0.02)
        window = replace(true, x=x, y=y).nudged(zoom, turn=rng.normal(0, 15 * looseness))

        scene = self._crop(rng, picture, window)._replace(bend=random_bend(rng, reach=1.2))
        faults = random_faults(rng, _SIZE, coarsest=max(1.2, min(4, true.length / 25)))
        points = window.to_crop(ear.points)
        box = WHOLE
        if rng.random() < _CUT_CLOSE_SHARE:
            box = landmarks.bounding_box(points[: landmarks.COUNT]) + rng.uniform(-4, 25, 4) * [-1, -1, 1, 1]
        shape = self._model.nearest_shape(ear.surface[self._model.dense_points])
        pose_and_shape = np.r_[window.pose_to_crop(ear.pose)[:6], shape]
        return scene, faults, _Labels(is_ear=1, points=points, pose_and_shape=pose_and_shape, box=box)

    def _not_ear(self, rng: Generator) -> tuple[Scene, Faults, _Labels]:
        points = np.zeros((len(self._model.encoded_points), 2))
        labels = _Labels(is_ear=0, points=points, pose_and_shape=np.zeros(6 + PARAMETER_COUNT), box=WHOLE)
        return self._crop_without_upright_right_ear(rng), random_faults(rng, _SIZE, coarsest=4), labels

    def _crop_without_upright_right_ear(self, rng: Generator) -> Scene:
        sources = self._sources
        picture, ear = self._pick_ear(rng)
        true = ear.window
        kind = rng.random()
        if sources.lookalikes and rng.random() < _LOOKALIKE_SHARE:
            lookalike = pick(rng, sources.lookalikes)
            return Scene(Cut.of(lookalike.image, lookalike.jittered(rng).matrix(), _SIZE).antialiased())
        if kind < 0.3:
            return sources.backdrop(rng, _SIZE, cluttered=True)
        if kind < 0.5:
            return Scene(from_anywhere(rng, pick(rng, sources.faces), _SIZE, zoom=log_uniform(rng, 1, 2.5)))
        if kind < 0.7:  # the wrong side
            roll = true.roll + rng.choice([rng.normal(0, 20), rng.uniform(0, 360)])
            return self._crop(rng, picture, replace(true, roll=roll, side=other_side(true.side)))
        if kind < 0.82:  # the wrong way up
            return self._crop(rng, picture, replace(true, roll=true.roll + rng.uniform(75, 285)))
        bearing = rng.uniform(0, 2 * np.pi)
        x, y = true.centre + true.length * rng.uniform(0.8, 2) * np.array([np.cos(bearing), np.sin(bearing)])
        beside_ear = Window(x, y, true.length * log_uniform(rng, 0.4, 1.1), rng.uniform(0, 360), true.side)
        return self._crop(rng, picture, beside_ear)
