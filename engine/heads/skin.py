"""Blends an ear's colours into a head's. All colours here are linear."""

import numpy as np

from ..geometry.arrays import LUMA, Array, smoothstep
from .graft import Graft

_FADE = (0.36, 0.485)  # from the middle of the ear's UV disc


def _saturation(colour: Array) -> float:
    return float(np.ptp(colour) / (colour.max() + 1e-3))


def blended(graft: Graft, uvs: Array, colours: Array, border_colours: Array, own_skin: Array, match: float) -> Array:
    """The (..., 3) colours at some UVs of the ear, moved towards the head's tone, and faded into its very colours."""
    # The lighter part of the border, since the rest may be hair.
    lightness = border_colours @ LUMA
    head_skin = np.median(border_colours[lightness >= np.median(lightness)], 0)
    marks = colours / (own_skin + 0.003)
    # On a grey or pale head, the skin's own changes of hue would look like stains.
    vividness = min(1, _saturation(head_skin) / (_saturation(own_skin) + 1e-3)) ** match
    marks = marks * vividness + (marks @ LUMA)[..., None] * (1 - vividness)
    toned = marks * (head_skin + 0.003) ** match * (own_skin + 0.003) ** (1 - match)
    known, wanted = (
        np.arctan2(each[..., 1] - 0.5, each[..., 0] - 0.5) for each in (graft.uvs[len(graft.vertices) :], uvs)
    )
    outer = np.stack([np.interp(wanted, known, channel, period=2 * np.pi) for channel in border_colours.T], -1)
    radii = np.linalg.norm(uvs - 0.5, axis=-1, keepdims=True)
    # The border's own marks reach only a little way in, or they would be drawn out into streaks.
    outer += smoothstep(0.497, 0.46, radii) * (head_skin - outer)
    return np.clip(toned + smoothstep(*_FADE, radii) * (outer - toned), 0, 1)
