"""Finds the skin's own colour under the light of its photos. Colours are logarithms, as in `grid`.

The fitted shape is never exact, so dividing by its shading would emboss every fold. The shading instead says how bright
the light was and where it changes, and the skin keeps only what light is unlikely to have made.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, linear_to_srgb, single, smoothstep, srgb_to_linear
from ...geometry.images import blurred, spread
from ...geometry.least_squares import weighted_ridge
from .folds import along_lines, structure_tensor
from .grid import GREEN, RED, from_log, to_log
from .moles import moles_of
from .mosaic import Mosaic
from .shading import Shading

_SEEN = 0.02  # trust
_WELL_SEEN = 0.7
_SAMPLE_STRIDE = 5  # of the cells that statistics are taken from

_EXPOSURE = -0.05  # how much darker than at its fullest the light is where a camera shows skin in its own colour
_LIT_PERCENTILES = (55, 92)  # of the photo's red, between which the skin's own is taken to lie
_REDDEST_SKIN = float(to_log(np.array(0.88)))  # No skin gives back more of its light.
_SPOTS_IN_RED = 0.7  # of their depth in green
_HUE_DAMPING = 1e-4
_HUE_SIGMA = 2.0  # cells
_DEEP_SHADE = (-0.7, -0.15)  # below the skin's red, over which the photo's hue comes to be believed
_BELIEF_SIGMA = 6.0  # cells
_LEAST_BELIEF = 0.02  # Far from clear skin, little of the flush is kept.
_SLOPE_SIGMA = 1.5  # cells
_OPEN = 0.9  # the openness of skin that is in no hollow
_STEEPNESS = 0.025  # the slope of light, for each cell, at which half of a spot is put down to it
_SLOPE_LEAK = 2.2  # cells; a slope of light leaves false spots about as deep as it falls over this distance
_LEAST_ABSORBED = 0.2  # It keeps the ratios of nearly white skin finite.
_VEIL = 0.022  # of white, in linear light: what skin mirrors of its surroundings


@dataclass(frozen=True)
class Pigment:
    """The skin's colour is  broad + spots * spot_colour."""

    broad: Array  # (G, G, 3) its tone, its flush and its moles, all over the ear
    spots: Array  # (G, G, 1) freckles, in green
    spot_colour: Array  # (3,) with 1 for green
    lines: Array  # (G, G, 1) the photo's green without the spots
    clarity: Array  # (G, G, 1) from 0 to 1, how far small things in the photo can be believed
    prominence: Array  # (G, G, 1) from 0 to 1, how surely a spot is pigment
    gloss: Array  # (G, G, 1) how much brighter than its own colour the skin shone


def pigment_of(mosaic: Mosaic, shading: Shading) -> Pigment:
    moles = moles_of(mosaic, shading)
    colours = mosaic.colours - moles
    trust = mosaic.trust
    green = colours[..., GREEN, None]
    lines = along_lines(green, np.flatnonzero(trust > _SEEN))
    spots = green - lines
    samples = np.flatnonzero(trust >= _WELL_SEEN * trust.max())[::_SAMPLE_STRIDE]

    # Blood hardly darkens red, so that shows the light best.
    red = colours[..., RED, None] - _SPOTS_IN_RED * spots
    own_red = np.clip(shading.fullest + _EXPOSURE, *np.percentile(red.ravel()[samples], _LIT_PERCENTILES))
    light = red - np.float32(own_red)
    is_lit = smoothstep(*_DEEP_SHADE, light)
    squared_slopes = blurred(structure_tensor(blurred(lines, _SLOPE_SIGMA))[..., :1], _SLOPE_SIGMA)
    evenly_lit = 1 / (1 + squared_slopes / _STEEPNESS**2)
    # A spot that is deep for the slope that it lies on cannot be the light's doing.
    depths = blurred(np.minimum(spots, 0) ** 2, _SLOPE_SIGMA)
    stands_out = depths / (depths + _SLOPE_LEAK**2 * squared_slopes + 1e-9)

    tone, flush, spot_hue = _hues(colours - colours[..., RED, None], light, shading.openness, spots, samples)
    weights = trust * is_lit * evenly_lit
    belief = np.sqrt(blurred(weights, _BELIEF_SIGMA).clip(_LEAST_BELIEF))
    flush = belief * spread(flush, weights, _HUE_SIGMA)
    # A photo blurs the colour of small things, so a freckle is half taken to be more of the skin's own pigment.
    absorbed = np.minimum(own_red + tone, 0) - _LEAST_ABSORBED
    spot_colour = (spot_hue + 1 - spot_hue[GREEN] + absorbed / absorbed[GREEN]) / 2
    overexposure = max(own_red - _REDDEST_SKIN, 0)
    return Pigment(
        broad=single(_unveiled(own_red + tone) - overexposure + flush + moles),
        spots=spots,
        spot_colour=single(spot_colour),
        lines=lines,
        clarity=trust * np.sqrt(is_lit) * evenly_lit,
        prominence=trust * is_lit * stands_out,
        gloss=trust * np.maximum(light, 0),
    )


def _hues(hues: Array, light: Array, openness: Array, spots: Array, samples: Array) -> tuple[Array, Array, Array]:
    """Part (G, G, 3) hues into the (3,) tone in full light, a (G, G, 3) flush, and the (3,) change for each of spot.

    What follows the light is left out. Shade and hollows are redder, from light that has been through or off the skin,
    and highlights are paler.
    """
    shade = np.minimum(light, 0)
    hollowness = np.maximum(_OPEN - openness, 0)
    causes = np.dstack([np.ones_like(light), spots, shade, shade**2, light - shade, hollowness])
    design = causes.reshape(-1, causes.shape[2])[samples].astype(float)
    weights = np.full(len(samples), 1 / len(samples))
    effects = np.array([weighted_ridge(design, hue, weights, _HUE_DAMPING) for hue in hues.reshape(-1, 3)[samples].T]).T
    return effects[0], hues - causes @ single(effects), effects[1]


def _unveiled(colour: Array) -> Array:
    """Take the white sheen out of a (3,) colour, and keep its red as it is. A renderer adds its own."""
    linear = srgb_to_linear(from_log(colour).clip(0))
    matt = linear - min(_VEIL, linear.min() / 6)
    return to_log(linear_to_srgb(matt * (linear[RED] + 1e-9) / (matt[RED] + 1e-9)))
