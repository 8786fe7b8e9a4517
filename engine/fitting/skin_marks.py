"""Stereo on the skin itself: a point of the surface must look the same in every view that shows it.

Each view is drawn onto the mesh's UV square. Where the shape is wrong, its freckles, creases and shadows land beside
those of the other views. One Lucas-Kanade step then says where each quad should lie in that view to agree with them.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..ear.mesh import EarMesh
from ..geometry.arrays import Array, ramp, single, smoothstep
from ..geometry.images import blurred
from ..geometry.raster import Fragments
from .pooling import Quads, SeenPoints
from .viewed_ear import ViewedEar

_TEXELS = 176  # across the UV square, which makes each about 0.5 mm wide
# Each pair is the (start, end) of a `smoothstep`.
_FACING = (0.2, 0.55)
_DEPTH_STEP_MM = (4.0, 2.0)
_COLLAR_WEIGHT = 0.3
# Widths of Gaussian blurs, in texels.
_LIGHT_SIGMAS = (2, 10)  # in moving and in steady light; a broader difference between views is taken out
_NOISE_SIGMA = 4.0
_LEAST_NOISE = 0.012  # in logarithms of lightness
_TEXELS_OF_A_MEASUREMENT = 2.0  # Neighbours err together.
_LEAST_WEIGHT = 0.02
# A shadow is a mark only while the light stays put on the head. Under a flash, or on a head that turns, it does not.
_BROAD_DIFFERENCE = (0.02, 0.01)  # between views, from moving light to steady
_TRUST_IN_MOVING_LIGHT = 0.2


class _Drawn(NamedTuple):
    """One view at the N texels."""

    lightness: Array  # (N,)
    gradients: Array  # (N, 2) by the photo's pixels
    weights: Array  # (N,)


def matched_marks(views: Sequence[ViewedEar], bareness: Sequence[Array], blur: float) -> list[SeenPoints]:
    """Each view's evidence. `bareness` has their (V,) weights against hair, and `blur` is in a crop's pixels."""
    texels = _texels(views[0].mesh)
    drawn = [_drawn(view, texels, bare, blur) for view, bare in zip(views, bareness, strict=True)]
    weights = np.stack([each.weights for each in drawn], 1)  # (N, views)
    lightness = np.stack([each.lightness for each in drawn], 1)
    # A texel that only one view shows says nothing.
    weights *= np.minimum(weights.sum(1, keepdims=True) - weights, 1)

    steadiness = _steadiness(texels, lightness, weights)
    light_sigma = round(float(np.interp(steadiness, [0, 1], _LIGHT_SIGMAS)))
    # Taking out a view's broad differences moves the mean, most of all where that view ends, so it is done twice.
    for _ in range(2):
        lightness -= _local_mean(texels, _residuals(lightness, weights), weights, light_sigma)
    residuals = _residuals(lightness, weights)
    variances = _local_mean(texels, residuals**2, weights, _NOISE_SIGMA) + _LEAST_NOISE**2
    trust = np.interp(steadiness, [0, 1], [_TRUST_IN_MOVING_LIGHT, 1])
    information = trust * weights / variances / _TEXELS_OF_A_MEASUREMENT

    seen = []
    for number, (view, each) in enumerate(zip(views, drawn, strict=True)):
        used = np.flatnonzero(weights[:, number] > _LEAST_WEIGHT)
        quads = Quads.under(texels.corners[used])
        seen.append(
            quads.seen_across(view.in_view, each.gradients[used], -residuals[used, number], information[used, number])
        )
    return seen


def _drawn(view: ViewedEar, texels: Fragments, bareness: Array, blur: float) -> _Drawn:
    weights = single(smoothstep(*_FACING, view.facing) * bareness)
    weights[view.mesh.parts["Collar"]] *= _COLLAR_WEIGHT
    values = texels.interpolate(single(np.c_[view.in_view, weights]))
    points = values[:, :3]
    is_clear = smoothstep(*_DEPTH_STEP_MM, view.depth_step(points)) * view.is_in_photo(points)
    return _Drawn(*view.crop.lightness(points[:, :2], blur), single(values[:, 3] * is_clear))


def _steadiness(texels: Fragments, lightness: Array, weights: Array) -> float:
    """From 0 to 1, how nearly the (N, views) lightnesses differ by exposure alone."""
    for _ in range(3):
        exposures = _mean(_residuals(lightness, weights).T, weights.T).T  # (1, views)
        lightness = lightness - exposures
    broad = _local_mean(texels, _residuals(lightness, weights), weights, _LIGHT_SIGMAS[1])
    return ramp(*_BROAD_DIFFERENCE, np.sqrt((weights * broad**2).sum() / (weights.sum() + 1e-9)))


def _residuals(lightness: Array, weights: Array) -> Array:
    """How far each of (N, views) lightnesses lies from its texel's mean over the views."""
    return lightness - _mean(lightness, weights)


def _mean(values: Array, weights: Array) -> Array:
    """The weighted mean of each row, as a column."""
    return (values * weights).sum(1, keepdims=True) / (weights.sum(1, keepdims=True) + 1e-9)


def _local_mean(texels: Fragments, values: Array, weights: Array, sigma: float) -> Array:
    """Average each column of (N, views) values over the texels round each."""
    soft = blurred(texels.image(np.c_[values * weights, weights]), sigma)
    totals, counts = np.split(soft.reshape(_TEXELS**2, -1)[texels.pixels], 2, axis=1)
    return totals / (counts + 1e-6)


@lru_cache(maxsize=2)
def _texels(mesh: EarMesh) -> Fragments:
    return mesh.charted.texels(_TEXELS)
