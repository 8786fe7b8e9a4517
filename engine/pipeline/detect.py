"""Finds candidate ears, each with its side and roll.

The network knows ears from SHORTEST_EAR to LONGEST_EAR pixels long, and is shown the photo at every halving of its
size. Each cell of its map holds: the logits of "an ear is here" and "it is a right ear", the way to the ear's middle
in cells, log(length / USUAL_EAR), and the sine and cosine of the roll.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..geometry.arrays import Array, sigmoid
from .crop import Window
from .runtime import Runtime

CHANNELS = 7
STRIDE = 16
SHORTEST_EAR, USUAL_EAR, LONGEST_EAR = 14, 24, 40
_LOWEST_SCORE = 0.1
_MOST_CELLS = 200
_SMALLEST_CANVAS = 96


@dataclass(frozen=True)
class Candidate:
    window: Window
    score: float


def detect(runtime: Runtime, photo: Image.Image, long_side: int) -> list[Candidate]:
    """Candidates, the likeliest first. The photo is searched at `long_side` pixels and below."""
    votes = np.concatenate([_votes(runtime, level, photo.size) for level in _pyramid(photo, long_side)])
    votes = votes[np.argsort(-votes[:, 0])[:_MOST_CELLS]]
    candidates = []
    while len(votes):
        score, _, x, y, log_length, _, _ = votes[0].tolist()
        near = np.hypot(votes[:, 2] - x, votes[:, 3] - y) < 0.45 * np.exp(log_length)
        agreeing = near & (np.abs(votes[:, 4] - log_length) < 0.5)
        _, rightness, x, y, log_length, sine, cosine = np.average(votes[agreeing], 0, votes[agreeing, 0] ** 2).tolist()
        roll = float(np.degrees(np.arctan2(sine, cosine)))
        candidates.append(
            Candidate(Window(x, y, float(np.exp(log_length)), roll, "right" if rightness > 0 else "left"), score)
        )
        votes = votes[~agreeing]
    return candidates


def _pyramid(photo: Image.Image, long_side: int) -> Iterator[Image.Image]:
    shrink = min(1.0, long_side / max(photo.size))
    level = photo
    while True:
        width, height = (max(1, round(side * shrink)) for side in level.size)
        level = level.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=1.0)
        yield level
        if max(level.size) <= LONGEST_EAR:
            return
        shrink = 0.5


def _votes(runtime: Runtime, level: Image.Image, photo_size: tuple[int, int]) -> Array:
    """The cells that suspect an ear, as rows like the map's, but with a probability, and in the photo's pixels."""
    size = np.array(level.size)
    canvas_size = np.maximum(-(-size // STRIDE) * STRIDE, _SMALLEST_CANVAS)
    left, top = margin = (canvas_size - size) // 2
    canvas = np.zeros((canvas_size[1], canvas_size[0], 3), np.uint8)
    canvas[top : top + level.height, left : left + level.width] = level
    (cells,) = runtime.run("detector", canvas)
    cells[0] = sigmoid(cells[0])
    rows, columns = np.nonzero(cells[0] > _LOWEST_SCORE)
    votes, zoom = cells[:, rows, columns].T.astype(float), np.array(photo_size) / size
    votes[:, 2:4] = ((votes[:, 2:4] + np.c_[columns, rows] + 0.5) * STRIDE - margin) * zoom
    votes[:, 4] += np.log(USUAL_EAR * zoom[size.argmax()])
    return votes
