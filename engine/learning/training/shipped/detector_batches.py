"""Mosaics for the detector: heads and ears at any roll, among clutter, with the map that it should return."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from ....ear import landmarks
from ....ear.window import Window
from ....geometry.arrays import Array, single
from ....geometry.camera import other_side, turn
from ....reconstruction.detect import CHANNELS, LONGEST_EAR, SHORTEST_EAR, STRIDE, USUAL_EAR
from ...synthetic.noise import log_uniform
from ...synthetic.picture import Picture
from ..drafts import Draft, DraftedBatches, numbers_of
from .camera_faults import Cameras, random_faults
from .cuts import Cut, Cuts, from_anywhere
from .scenes import WHOLE, Scene, Scenes, as_bytes, blank_outside, lay_over
from .sources import Sources, pick

_TILE = 112  # pixels
_SIZE = (_TILE, _TILE)
_CELLS = _TILE // STRIDE
_CELL_CENTRES = (np.stack(np.meshgrid(np.arange(_CELLS), np.arange(_CELLS))) + 0.5) * STRIDE  # (2, rows, columns)
_LOOKALIKE_SHARE = 0.2
# Of the other tiles.
_CLUTTER_SHARE = 0.14
_FACE_SHARE = 0.06
# Of the tiles with ears.
_REAL_SHARE = 0.55
_IN_RANGE_SHARE = 0.9  # The rest are too large, and must be left to a smaller level of the pyramid.
_UPRIGHT_SHARE = 0.55
_CUT_CLOSE_SHARE = 0.14
_BEFORE_SKIN_SHARE = 0.18  # The ear stands in front of someone else, with little of its own head round it.
_WHOLE_HEAD_SHARE = 0.7  # of the renders


@dataclass
class _Tile:
    """A quarter of a mosaic, and what the detector should return for it."""

    scene: Scene
    skin: Cut | None = None  # It is laid over the scene.
    skin_opacity: Array | None = None  # (1, _TILE, _TILE)
    box: Array = field(default_factory=WHOLE.copy)  # what the photo's edge leaves
    cells: Array = field(default_factory=lambda: np.zeros((_CELLS, _CELLS, CHANNELS)))  # as `detect` reads them
    counted: Array = field(default_factory=lambda: np.ones((_CELLS, _CELLS, 1)))  # 0 where either answer will do

    def add_ear(self, window: Window, is_clear: bool) -> None:
        if window.length > 1.5 * LONGEST_EAR:
            return
        to_centre = (window.centre[:, None, None] - _CELL_CENTRES) / STRIDE
        distances = np.abs(to_centre).max(0)
        self.counted[distances < 0.8 + 0.3 * window.length / STRIDE] = 0
        if is_clear and 0.85 * SHORTEST_EAR < window.length < 1.15 * LONGEST_EAR:
            on_ear = distances < 0.7
            roll = np.radians(window.roll)
            log_length = np.log(window.length / USUAL_EAR)
            self.counted[on_ear] = 1
            self.cells[on_ear] = [1, window.side == "right", 0, 0, log_length, np.sin(roll), np.cos(roll)]
            self.cells[on_ear, 2:4] = to_centre[:, on_ear].T


class DetectorBatches(DraftedBatches):
    """Four tiles make a mosaic, so that the network meets picture beyond a tile, as in a photo, and not padding."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def draft(self, rng: Generator, size: int) -> Draft:
        tiles = []
        faults = []
        for _ in range(4 * math.ceil(size / 4)):
            tiles.append(self._tile(rng))
            faults.append(random_faults(rng, _SIZE, coarsest=1.4))
        return {
            "scenes": Scenes.of([tile.scene for tile in tiles]),
            "with_skin": numbers_of(tile.skin for tile in tiles),
            "skins": Cuts.of([tile.skin for tile in tiles if tile.skin]),
            "skin_opacities": single([tile.skin_opacity for tile in tiles if tile.skin_opacity is not None]),
            "boxes": single([tile.box for tile in tiles]),
            "cameras": Cameras.of(faults, _SIZE),
            "cells": single([tile.cells for tile in tiles]),
            "counted": single([tile.counted for tile in tiles]),
        }

    def develop(self, draft: Draft) -> dict[str, Tensor]:
        tiles = draft["scenes"].pictures(_SIZE)
        if len(draft["with_skin"]):
            lay_over(tiles, draft["with_skin"], draft["skins"].pictures(_SIZE), draft["skin_opacities"])
        tiles = draft["cameras"].spoil(blank_outside(tiles, draft["boxes"]))
        return {
            "images": _mosaics(as_bytes(tiles)),
            "targets": _mosaics(draft["cells"]).permute(0, 3, 1, 2),
            "counted": _mosaics(draft["counted"])[..., 0],
        }

    def _tile(self, rng: Generator) -> _Tile:
        sources = self._sources
        kind = rng.random()
        if sources.lookalikes and rng.random() < _LOOKALIKE_SHARE:
            return _Tile(Scene(self._lookalike(rng)))
        if kind < _CLUTTER_SHARE:
            return _Tile(sources.backdrop(rng, _SIZE, cluttered=True))
        if kind < _CLUTTER_SHARE + _FACE_SHARE:
            return _Tile(Scene(from_anywhere(rng, pick(rng, sources.faces), _SIZE, zoom=log_uniform(rng, 0.6, 2.5))))
        return self._with_ears(rng)

    def _lookalike(self, rng: Generator) -> Cut:
        lookalike = pick(rng, self._sources.lookalikes)
        zoom = lookalike.window.length / log_uniform(rng, SHORTEST_EAR, LONGEST_EAR)
        roll = rng.choice([rng.normal(0, 15), rng.uniform(0, 360)])
        mirror = rng.choice([-1, 1])
        linear = zoom * turn(roll) * [mirror, 1]
        shift = lookalike.window.centre - linear @ rng.uniform(0.3, 0.7, 2) * _TILE
        return Cut.of(lookalike.image, np.c_[linear, shift], _SIZE).antialiased()

    def _picture_with_ears(self, rng: Generator) -> Picture:
        sources = self._sources
        while True:
            if sources.real and rng.random() < _REAL_SHARE:
                picture = pick(rng, pick(rng, sources.real))
            elif rng.random() < _WHOLE_HEAD_SHARE:
                picture = pick(rng, sources.rendered_heads)
            else:
                picture = pick(rng, sources.rendered_ears)
            if picture.ears:
                return picture

    def _with_ears(self, rng: Generator) -> _Tile:
        picture = self._picture_with_ears(rng)
        clear_ears = [ear for ear in picture.ears if ear.is_clear]
        chosen = pick(rng, clear_ears or picture.ears)
        anchor = chosen.window

        # A pixel of the picture goes to linear @ pixel + shift in the tile.
        lengths = (SHORTEST_EAR, LONGEST_EAR) if rng.random() < _IN_RANGE_SHARE else (60, 130)
        length = log_uniform(rng, *lengths)
        roll = rng.normal(0, 18) if rng.random() < _UPRIGHT_SHARE else rng.uniform(0, 360)
        mirror = rng.choice([-1, 1])
        stretch = np.diag([mirror * np.exp(rng.normal(0, 0.08)), 1])
        linear = turn(roll) @ stretch * length / anchor.length
        shift = rng.uniform(0.15, 0.85, 2) * _TILE - linear @ anchor.centre
        inverse = np.linalg.inv(linear)
        figure = Cut.of(picture.image, np.c_[inverse, -inverse @ shift], _SIZE).antialiased()
        tile = _Tile(self._sources.backdrop(rng, _SIZE)._replace(figure=figure))

        ears = picture.ears
        if clear_ears and rng.random() < _BEFORE_SKIN_SHARE:
            ears = [chosen]
            tile.skin_opacity = _all_but_the_ear(rng, chosen.points[: landmarks.COUNT] @ linear.T + shift)
            tile.skin = from_anywhere(rng, pick(rng, self._sources.faces), _SIZE, zoom=log_uniform(rng, 0.4, 2))

        low = np.zeros(2)
        high = np.full(2, _TILE)
        if rng.random() < _CUT_CLOSE_SHARE:
            reach = length * rng.uniform(0.45, 0.9, (2, 2))
            low, high = linear @ anchor.centre + shift + reach * [[-1], [1]]
            tile.box = np.r_[low, high]
        for ear in ears:
            side = ear.side if mirror > 0 else other_side(ear.side)
            window = Window.around(ear.points[: landmarks.COUNT] @ linear.T + shift, side)
            is_in_frame = bool(((window.centre > low) & (window.centre < high)).all())
            tile.add_ear(window, is_clear=ear.is_clear and is_in_frame)
        return tile


def _all_but_the_ear(rng: Generator, points: Array) -> Array:
    """The (1, _TILE, _TILE) opacity of a layer that spares an ear's (55, 2) points, and a margin round them."""
    centre = points.mean(0)
    outline = centre + (points - centre) * rng.uniform(1.05, 1.7)
    mask = np.ones(_SIZE, np.float32)
    cv2.fillConvexPoly(mask, cv2.convexHull(outline.round().astype(np.int32)), (0.0,))
    return cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.4, 1.2))[None]


def _mosaics(tiles: Tensor) -> Tensor:
    """Join (4 B, S, S, C) tiles into (B, 2 S, 2 S, C)."""
    _, size, _, channels = tiles.shape
    quarters = tiles.reshape(-1, 2, 2, size, size, channels)
    return quarters.transpose(2, 3).reshape(-1, 2 * size, 2 * size, channels)
