"""Bakes an ear's UV texture from its photos. In logarithms of colour, each texel is

    (1 - trust) * fill  +  trust * (the sum over the photos of share * (photo + gain))  +  evening.

`trust` is how well any photo shows the texel, and `fill` is the colour model's guess. A photo's `gain` matches its
light to the others', and `evening` takes out broad light and shade. All of these are smooth, so they are worked
out on a coarse grid. Only the photos themselves are sampled at full size.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..ear.ear import Ear
from ..geometry.arrays import LUMA, Array, single
from ..geometry.images import resized, sampled, spread
from .skin import Skin
from .texture_grid import TextureGrid, from_log, to_picture
from .texture_projection import Projection, project_photo

# Widths of Gaussian blurs, in cells of the grid.
_FILL_SIGMA = 3.0
_LIGHT_SIGMA = 5.0
_GAIN_SIGMA = 10.0

_RIVALRY = 8  # the power on how large a photo shows a cell
_HUE_EVENING = 0.5  # Much of a broad change of hue is the skin's own, so only this share of it counts as light.
_UNSEEN_WEIGHT = 1e-4  # It gives a mean colour even to an ear that no photo shows well.


def bake(views: Sequence[tuple[Image.Image, Ear]], size: int = 1024, evenness: float = 0.5) -> Skin:
    """`views` are photos, each with the ear as it lies there. `evenness` is the share of light and shade taken out."""
    grid = TextureGrid.of(views[0][1])
    projections = [project_photo(photo, ear, grid, size) for photo, ear in views]
    trust = np.max([each.weights for each in projections], axis=0)  # (G, G, 1)
    shares = _shares(projections)
    gains = [gain + single(views[0][1].tint) for gain in _gains(projections)]
    seen = sum(share * (each.colours + gain) for each, share, gain in zip(projections, shares, gains, strict=True))
    # The model's colours, bent to meet the photos' at every border, fill what no photo shows.
    fill = grid.model_colours + spread(seen - grid.model_colours, trust, _FILL_SIGMA)
    evening = evenness * _to_even_light(fill + trust * (seen - fill), grid.on_ear, trust)

    blended_gain = sum(share * gain for share, gain in zip(shares, gains, strict=True))
    texture = resized((1 - trust) * fill + trust * blended_gain + evening, size).reshape(-1, 3)
    for projection, share in zip(projections, shares, strict=True):
        _add_photo(texture, size, projection, trust * share)
    return Skin(to_picture(from_log(texture.reshape(size, size, 3))))


def model_texture(ear: Ear) -> Image.Image:
    """Make a texture of the colour model's colours alone."""
    return to_picture(from_log(TextureGrid.of(ear).model_colours))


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


def _to_even_light(colours: Array, on_ear: Array, trust: Array) -> Array:
    """Return the (G, G, 3) change that would take out all broad light and shade."""
    broad = spread(colours, on_ear, _LIGHT_SIGMA)
    weights = trust + _UNSEEN_WEIGHT * on_ear
    mean = (broad * weights).sum((0, 1)) / weights.sum()
    change = mean - broad
    lightness_change = (change @ LUMA)[..., None]
    return _HUE_EVENING * change + (1 - _HUE_EVENING) * lightness_change


def _add_photo(texture: Array, size: int, projection: Projection, weights: Array) -> None:
    """Add a photo, times its (G, G, 1) weights, to the (size * size, 3) texels."""
    weights_and_places = resized(np.dstack([weights, projection.places]), size).reshape(-1, 3)
    shown = np.flatnonzero(weights_and_places[:, 0] > 0)
    shown_weights, places = np.split(weights_and_places.take(shown, axis=0), [1], axis=1)
    texture[shown] += shown_weights * sampled(projection.crop, places)
