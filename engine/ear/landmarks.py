"""iBUG's 55 ear landmarks, and the two ways of scoring them."""

import numpy as np

from ..geometry.arrays import Array, distance_to_polyline
from ..geometry.camera import Side

COUNT = 55
CHAINS = {
    "outer rim": slice(0, 20),
    "helix edge": slice(20, 35),
    "concha border": slice(35, 50),
    "superior crus": slice(50, 55),
}
CHAIN_OF_LANDMARK = np.searchsorted([chain.stop for chain in CHAINS.values()], np.arange(COUNT), side="right")
CHAIN_COLOURS = ((61, 220, 104), (61, 214, 240), (255, 216, 61), (255, 122, 217))  # sRGB
_PARTS = (
    ("Ascending Helix", 4),
    ("Descending Helix", 4),
    ("Helix", 6),
    ("Lobe", 6),
    ("Ascending Inner Helix", 5),
    ("Descending Inner Helix", 4),
    ("Inner Helix", 6),
    ("Tragus", 4),
    ("Notch", 1),
    ("Antitragus", 3),
    ("Concha", 4),
    ("Inferior Crus", 3),
    ("Superior Crus", 5),
)
_PART_OF_LANDMARK = [part for part, count in _PARTS for _ in range(count)]
NAMES = tuple(f"{index:02} {part}" for index, part in enumerate(_PART_OF_LANDMARK))


def bounding_box(points: Array) -> Array:
    """[x0, y0, x1, y1] of (N, 2) points."""
    return np.concatenate([points.min(0), points.max(0)])


def diagonal(points: Array) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def side_of(points: Array) -> Side:
    """Which ear 55 image points outline. A right ear's outer rim runs anticlockwise."""
    x, y = (points[CHAINS["outer rim"]] - points.mean(0)).T
    signed_area = (x * np.roll(y, -1) - np.roll(x, -1) * y).sum()  # the shoelace formula
    return "right" if signed_area < 0 else "left"


def landmark_error(predicted: Array, true: Array) -> float:
    """The paper's eq. 16: mean point distance over the diagonal of the true landmarks' box."""
    return float(np.linalg.norm(predicted - true, axis=1).mean() / diagonal(true))


def curve_error(predicted: Array, true: Array) -> float:
    """Mean distance from each true point to the predicted polyline of its chain, over the same diagonal."""
    distances = [distance_to_polyline(true[chain], predicted[chain]) for chain in CHAINS.values()]
    return float(np.concatenate(distances).mean() / diagonal(true))
