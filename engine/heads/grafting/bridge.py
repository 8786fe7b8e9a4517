"""The bridge: the faces from an ear's rim to the border of a head's opening, laid out flat, in x and y.

The rim has L vertices and the border has B, and both run anticlockwise round the middle. Faces number the rim's
vertices first, then the bridge's own, and last the border's.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from ...geometry.arrays import Array
from ...geometry.loops import bearings
from ...geometry.stitching import quad_strip, stitch_by_least_cost
from .outlines import radii_at
from .quad_shapes import is_folded, squared_up

_RING_SHARES = (0.2, 0.4, 0.6)  # of the way from the rim to the border, before a seam of triangles
_LEAST_GAP_MM = 0.2
_GAP_SMOOTHING = 7  # vertices of the rim
_MOST_GROWTH = 1.8  # of the number of vertices, from one ring to the next
_TURN = 2 * np.pi


class Bridge(NamedTuple):
    places: Array  # (M, 2) mm
    faces: list[list[int]]


def bridge_with_triangles(rim: Array, border: Array, middle: Array) -> Bridge:
    """Rings of quads like the rim's, and a seam of triangles from the last to the border."""
    spokes = rim - middle
    lengths = np.linalg.norm(spokes, axis=1)
    gaps = np.maximum(radii_at(border, rim, middle) - lengths, _LEAST_GAP_MM)
    # Taking the least gap before the mean keeps the rings inside a jagged border's inner corners.
    gaps = uniform_filter1d(minimum_filter1d(gaps, _GAP_SMOOTHING, mode="wrap"), _GAP_SMOOTHING, mode="wrap")
    rings = [rim + share * spokes * (gaps / lengths)[:, None] for share in _RING_SHARES]

    *inner, outer = _numbered([rim, *rings, border])
    quads = np.vstack([quad_strip(*pair) for pair in pairwise(inner)])
    seam = stitch_by_least_cost(inner[-1], _level(rings[-1]), outer, _level(border))
    return Bridge(np.vstack(rings), quads.tolist() + seam.tolist())


def bridge_of_quads(rim: Array, border: Array, middle: Array) -> Bridge | None:
    """Rings that go by steps from the rim's number of vertices to the border's. None, if they cannot lie unfolded.

    Quads cannot span an odd number of vertices in all, so that leaves one triangle.
    """
    rim_angles = _rising(bearings(rim, middle))
    first = int(np.argmax(np.cos(bearings(border, middle) - rim_angles[0])))
    border = np.roll(border, -first, 0)
    border_angles = _rising(bearings(border, middle))
    border_angles -= _TURN * round((border_angles[0] - rim_angles[0]) / _TURN)
    angles = _ring_angles(rim_angles, border_angles)

    # A strip is as wide as its faces are long.
    counts = np.array([len(rim), *(len(each) - 1 for each in angles), len(border)])
    widths = np.cumsum(1 / (counts[:-1] + counts[1:]))
    rings = []
    for ring_angles, share in zip(angles, widths / widths[-1], strict=False):
        directions = np.c_[np.cos(ring_angles[:-1]), np.sin(ring_angles[:-1])]
        inner, outer = (radii_at(loop, middle + directions, middle) for loop in (rim, border))
        rings.append(middle + directions * (inner + share * (outer - inner))[:, None])

    on_rim, *on_rings, on_border = _numbered([rim, *rings, border])
    faces = quad_strip(on_rim, on_rings[0]).tolist() + quad_strip(on_rings[-1], on_border).tolist()
    for inner_ring, outer_ring in pairwise(zip(on_rings, angles, strict=True)):
        faces += _uneven_strip(*inner_ring, *outer_ring)
    is_free = np.zeros(counts.sum(), bool)
    is_free[len(rim) : -len(border)] = True
    places = squared_up(np.vstack([rim, *rings, border]), faces, is_free)
    if is_folded(places, faces):
        return None
    as_given = np.r_[np.arange(on_border[0]), np.roll(on_border, -first)]
    return Bridge(places[is_free], [as_given[face].tolist() for face in faces])


def _rising(angles: Array) -> Array:
    """A loop's (N + 1,) bearings, once round. They are evened out a little, so that each is more than the last."""
    steps = np.diff(np.unwrap(np.r_[angles, angles[0]]))
    steps = np.maximum(0.5 * steps + 0.5 * uniform_filter1d(steps, 3, mode="wrap"), 0.1 * steps.mean())
    return angles[0] + np.r_[0, np.cumsum(steps)] * _TURN / steps.sum()


def _ring_angles(first: Array, last: Array) -> list[Array]:
    """The bearings of each ring, once round, from a ring like the rim to one like the border."""
    first_count = len(first) - 1
    growth = (len(last) - 1) / first_count
    strip_count = max(1, math.ceil(abs(math.log(growth, _MOST_GROWTH))))
    fine = np.linspace(0, 1, 4 * max(len(first), len(last)))  # shares of a turn
    # The share of its vertices that each of the two loops has passed by then.
    passed = [np.interp(fine, (loop - loop[0]) / _TURN, np.linspace(0, 1, len(loop))) for loop in (first, last)]
    between = []
    for share in np.arange(1, strip_count) / strip_count:
        count = first_count + 2 * round(first_count * (growth**share - 1) / 2)
        turns = np.interp(np.linspace(0, 1, count + 1), (1 - share) * passed[0] + share * passed[1], fine)
        between.append((1 - share) * first[0] + share * last[0] + _TURN * turns)
    return [first, *between, last]


def _uneven_strip(inner: Array, inner_angles: Array, outer: Array, outer_angles: Array) -> list[list[int]]:
    """Walk round two rings. A quad takes one edge of each, or two of the one that lags."""
    faces = []
    on_inner = on_outer = 0
    inner_closed = [*inner.tolist(), int(inner[0])]
    outer_closed = [*outer.tolist(), int(outer[0])]
    while on_inner < len(inner) or on_outer < len(outer):
        ends = [(on_inner + 1, on_outer + 1), (on_inner + 2, on_outer), (on_inner, on_outer + 2)]
        ends = [end for end in ends if end[0] <= len(inner) and end[1] <= len(outer)] or [(len(inner), len(outer))]
        next_inner, next_outer = min(ends, key=lambda end: abs(inner_angles[end[0]] - outer_angles[end[1]]))
        faces.append(inner_closed[on_inner : next_inner + 1][::-1] + outer_closed[on_outer : next_outer + 1])
        on_inner, on_outer = next_inner, next_outer
    return faces


def _numbered(loops: list[Array]) -> list[Array]:
    ends = np.cumsum([len(loop) for loop in loops])
    return np.split(np.arange(ends[-1]), ends[:-1])


def _level(places: Array) -> Array:
    return np.c_[places, np.zeros(len(places))]
