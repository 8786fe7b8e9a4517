"""Lays an ear's photos out in its texture, light and all. Colours are logarithms, as in `grid`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...ear.ear import Ear
from ...geometry.arrays import Array, single
from ...geometry.images import resized, sampled, spread, stacked
from .grid import GREEN, TextureGrid, to_log
from .projection import Projection, project_photo

# Widths of Gaussian blurs, in cells of the grid.
_FILL_SIGMA = 4.0
_GAIN_SIGMA = 14.0

_RIVALRY = 8  # the power on how large a photo shows a cell
_UNSEEN_WEIGHT = 1e-4  # It lets a photo that overlaps no other be chosen.
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True)
class Mosaic:
    colours: Array  # (G, G, 3). Where no photo shows a cell, the colour model's are bent to meet the photos'.
    trust: Array  # (G, G, 1) how well any photo shows each cell's bare skin, from 0 to 1
    fine: Array  # (S, S, 1) the changes of lightness that are too small for the grid, times the trust


def mosaic_of(views: Sequence[tuple[Image.Image, Ear]], grid: TextureGrid, size: int) -> Mosaic:
    projections = [project_photo(photo, ear, grid, size) for photo, ear in views]
    trust = np.max([each.weights for each in projections], axis=0)
    shares = _shares(projections)
    gains = [gain + single(views[0][1].tint) for gain in _gains(projections)]
    seen = sum(share * (each.colours + gain) for each, share, gain in zip(projections, shares, gains, strict=True))
    fill = grid.model_colours + spread(seen - grid.model_colours, trust, _FILL_SIGMA)

    fine = np.zeros((size, size, 1), np.float32)
    for projection, share in zip(projections, shares, strict=True):
        _add_fine_detail(fine, projection, trust * share)
    return Mosaic(colours=fill + trust * (seen - fill), trust=trust, fine=fine)


def _shares(projections: list[Projection]) -> Array:
    """Return each photo's share of each cell, as (photos, G, G, 1).

    The one that shows the cell largest takes nearly all of it, since two that disagree a little would leave a ghost.
    """
    most = max(each.pixels_per_mm for each in projections)
    votes = np.array([each.weights**2 * (each.facing * each.pixels_per_mm / most) ** _RIVALRY for each in projections])
    return single(votes / np.maximum(votes.sum(0), 1e-30))


def _gains(projections: list[Projection]) -> list[Array]:
    """Return what to add to each photo's colours.

    The photo that shows the most stays as it is. The one that overlaps most with those done so far is matched next.
    """
    gains: dict[int, Array] = {}
    done = np.zeros_like(projections[0].weights)  # how well those photos show each cell
    total = np.zeros_like(projections[0].colours)  # their matched colours, times their weights
    while remaining := [number for number in range(len(projections)) if number not in gains]:
        shown = np.minimum(done, 1)
        number = max(remaining, key=lambda each: float((projections[each].weights * (shown + _UNSEEN_WEIGHT)).sum()))
        photo = projections[number]
        gains[number] = np.zeros_like(done)
        if done.any():
            gains[number] = spread(total / (done + 1e-9) - photo.colours, photo.weights * shown, _GAIN_SIGMA)
        total = total + photo.weights * (photo.colours + gains[number])
        done = done + photo.weights
    return [gains[number] for number in range(len(projections))]


def _add_fine_detail(fine: Array, projection: Projection, weights: Array) -> None:
    """Add what a photo has beyond its cells' colours, times its (G, G, 1) weights, to the (S, S, 1) texels."""
    at_texels = resized(stacked(weights, projection.places, projection.colours[..., GREEN, None]), len(fine))
    planes = at_texels.transpose(2, 0, 1).reshape(4, -1)
    shown = np.flatnonzero(planes[0] > _LEAST_WEIGHT)
    shown_weights, x, y, coarse = planes.take(shown, axis=1)
    green = sampled(projection.crop, np.stack([x, y]).T)[:, 0]
    fine.ravel()[shown] += shown_weights * (to_log(green / 255) - coarse)
