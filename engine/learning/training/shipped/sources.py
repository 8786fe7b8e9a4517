"""The pictures that batches are drawn from."""

from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ....geometry.arrays import Array
from ...synthetic.noise import blotches, log_uniform
from ...synthetic.picture import EarLabel, Picture
from ..renderer import Size
from .cuts import Cut, from_anywhere
from .lookalikes import Lookalike
from .scenes import Scene

T = TypeVar("T")
_SKIN_BACKDROP_SHARE = 0.15  # An ear may stand in front of someone else's neck.
_WALL_SIZE = 16  # pixels, which are stretched over the picture


@dataclass
class Sources:
    rendered_ears: list[Picture]
    rendered_heads: list[Picture]
    backgrounds: list[Array]  # RGB
    faces: list[Array]  # RGB middles of real faces, which hold no ear
    real: list[list[Picture]] = field(default_factory=list)  # model-labelled photos, by collection
    real_close_ups: list[list[Picture]] = field(default_factory=list)  # their ears at full size; see `real_photos`
    lookalikes: list[Lookalike] = field(default_factory=list)

    def backdrop(self, rng: Generator, size: Size, cluttered: bool = False) -> Scene:
        """A scene without ears: a plain wall, a blurred background, a sharp one, or skin."""
        height, _ = size
        kind = rng.uniform(0.35 if cluttered else 0, 1)
        if kind < 0.2:
            grey = rng.choice([10, 240, rng.uniform(0, 255)])
            wall = grey + rng.normal(0, 12, 3) + 8 * blotches(rng, _WALL_SIZE, _WALL_SIZE)[..., None]
            return Scene(Cut(np.clip(wall, 0, 255).astype(np.uint8), np.eye(2, 3) * _WALL_SIZE / height, "border"))
        if kind > 1 - _SKIN_BACKDROP_SHARE:
            return Scene(from_anywhere(rng, pick(rng, self.faces), size, zoom=height / 128 * log_uniform(rng, 1, 4)))
        background = from_anywhere(rng, pick(rng, self.backgrounds), size, zoom=log_uniform(rng, 0.6, 2.5))
        return Scene(background, blur=rng.uniform(1, 4) if kind < 0.4 else 0)


class EarPicker:
    """Draws clear ears. `real_share` of them come from the collections of photos, each as often as the other."""

    def __init__(self, rendered: list[Picture], real: list[list[Picture]], real_share: float) -> None:
        self._rendered = _clear_ears(rendered)
        self._real = [ears for ears in map(_clear_ears, real) if ears]
        self._real_share = real_share

    def __call__(self, rng: Generator) -> tuple[Picture, EarLabel]:
        if self._real and rng.random() < self._real_share:
            return pick(rng, pick(rng, self._real))
        return pick(rng, self._rendered)


def _clear_ears(pictures: list[Picture]) -> list[tuple[Picture, EarLabel]]:
    return [(picture, ear) for picture in pictures for ear in picture.ears if ear.is_clear]


def pick(rng: Generator, items: list[T]) -> T:
    return items[rng.integers(len(items))]
