"""Round recesses in a prosthesis's back, for magnets or for the heads of implants."""

from typing import NamedTuple

import numpy as np

from ...errors import HeraError
from ...geometry import solids
from ...geometry.arrays import Array, unit
from ...geometry.outlines import inset
from ...geometry.solids import Solid
from .skin import Skin

_WALL_MM = 1.5  # round a recess and over it
_CLEAR_OF_EDGE_MM = 1.0
_SUNK_MM = 3.0  # under the skin, so that a recess is open even where the skin falls away
_ROUNDING_STEPS = 6


class Marker(NamedTuple):
    name: str
    place: Array  # (3,)
    diameter: float  # mm
    depth: float  # mm, from the skin


class Recess(NamedTuple):
    hollow: Solid
    housing: Solid  # the least that must surround it


def recess_at(marker: Marker, skin: Skin, outline: Array) -> Recess:
    """The recess stands square on the skin under its marker."""
    radius = marker.diameter / 2
    if not (radius > 0 and marker.depth > 0):
        raise HeraError(f"{marker.name} needs a diameter and a depth above 0.")
    grid = skin.grid
    place = marker.place[None]
    foot = np.r_[marker.place[:2], skin.height_at(place)]
    (slope,) = grid.slopes(grid.blurred(skin.heights, radius))[grid.nearest(place)]
    axis = unit(np.r_[-slope, 1])
    # The housing is the recess grown by a wall, whose upper edge is a quarter circle.
    turns = np.linspace(0, np.pi / 2, _ROUNDING_STEPS)
    shoulder = zip(marker.depth + _WALL_MM * np.sin(turns), radius + _WALL_MM * np.cos(turns), strict=True)
    housing = solids.turned(foot, axis, [(-_SUNK_MM, radius + _WALL_MM), *shoulder])
    shortfall = _CLEAR_OF_EDGE_MM - inset(housing.vertices, outline).min()
    if shortfall > 0:
        raise HeraError(f"{marker.name} is not wholly under the prosthesis. Move it {shortfall:.1f} mm further in.")
    hollow = solids.turned(foot, axis, [(-_SUNK_MM - 1, radius), (marker.depth, radius)])
    return Recess(hollow, housing)
