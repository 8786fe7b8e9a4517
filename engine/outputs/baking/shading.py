"""Works out the light that fell on an ear, from its fitted shape and its photo.

The light is a sum of distant lamps, each of which casts the ear's own shadows, and of what the skin bounces into its
hollows. Their strengths, none negative, are those that best give the photo if the skin is of one lightness.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, single
from ...geometry.images import blurred, resized
from ...geometry.least_squares import non_negative_least_squares
from ...geometry.linear_algebra import product
from .grid import GAMMA, GRID_SIZE, RED, TextureGrid
from .mosaic import Mosaic
from .sites import LAMP_DIRECTIONS, Sites

_SITES = 80  # along a side of the texture
_SCATTER_SIGMA = 0.8  # sites; light wanders about this far under the skin
_LAMP_PRIOR = 2e-3  # It shares light among lamps that the photo cannot tell apart.
_DARKEST_SHADE = 0.04  # of the mean light
_NOISE_FLOOR = 0.3  # of the mean light. It keeps deep shade from counting for too much.
_ROUNDS = 2  # of reweighting
_OUTLIER_MISS = 0.3  # in the logarithm of linear light


@dataclass(frozen=True)
class Shading:
    """Light is in the logarithms of `grid`, as red skin shows it."""

    light: Array  # (G, G, 1)
    fullest: float  # on the part of the ear that faces the light best, were nothing in its way
    openness: Array  # (G, G, 1) the share of the sky that each cell sees


def shading_of(grid: TextureGrid, mosaic: Mosaic) -> Shading:
    sites = Sites(grid, _SITES)
    cosines = np.maximum(sites.normals @ LAMP_DIRECTIONS.T, 0)  # (N, D)
    direct = sites.blurred(cosines * sites.visibility, _SCATTER_SIGMA)
    openness = direct.sum(1, keepdims=True) / cosines.sum(1).mean()
    transfer = np.c_[direct, np.maximum(1 - openness, 0)]

    red, trust = sites.read(np.dstack([mosaic.colours[..., RED], mosaic.trust])).T
    mean = np.average(red, weights=trust + 1e-6)
    strengths = _lamp_strengths(transfer, np.exp(GAMMA * (red - mean)), trust)

    def as_logarithm(light: Array) -> Array:
        return mean + np.log(light + _DARKEST_SHADE) / GAMMA

    unshadowed = cosines @ strengths[:-1]
    at_sites = np.c_[as_logarithm(transfer @ strengths), openness]
    at_cells = blurred(resized(sites.image(at_sites), GRID_SIZE), 1.0)
    return Shading(at_cells[..., :1], float(as_logarithm(unshadowed.max())), at_cells[..., 1:])


def _lamp_strengths(transfer: Array, lightness: Array, trust: Array) -> Array:
    """Fit (N,) linear lightness by the (N, D) light of unit lamps. Misses count by their share of it."""
    weights = trust / (lightness + _NOISE_FLOOR) ** 2
    for _ in range(_ROUNDS):
        weighted = transfer.T * single(weights / (weights.sum() + 1e-6))
        normal_matrix = product(weighted, transfer) + _LAMP_PRIOR * np.eye(len(weighted))
        strengths = single(non_negative_least_squares(normal_matrix, weighted @ lightness))
        predicted = transfer @ strengths + _DARKEST_SHADE
        misses = np.log(lightness / predicted)
        weights = trust / (predicted + _NOISE_FLOOR) ** 2 / (1 + (misses / _OUTLIER_MISS) ** 2)
    return strengths
