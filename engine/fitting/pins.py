"""Bends an ear to meet its pins: landmarks that the user has put in their right places in a photo.

The bend is a flow of space, in short steps, so folds are pushed aside and not passed through. Each step is the mean
of a Gaussian process whose prior is zero beyond a pin's reach. No pose changes.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..ear.ear import Ear
from ..ear.landmarks import CHAIN_OF_LANDMARK
from ..ear.measures import USUAL_HEIGHT_MM
from ..geometry.arrays import Array, smoothstep
from ..geometry.camera import Pose, project
from ..geometry.intersections import crossing_triangles

# Each pair is at no stiffness and at full. Variances are shares of the prior's at a pin.
_REACH_MM = (15.5, 13.0)
_HOLD_VARIANCE = (0.1, 0.002)  # of the landmarks on the chains that have no pin nearby
_LOOSENING = 60  # Right beside a pin, that variance grows by this many times itself.
_LOOSENING_SHARE = 0.3  # of the reach: the width of that
_LEEWAY_MM = (15.0, 10.0)  # from where a pinned landmark lay: what is beyond the first stays
_SAFE_DRAG_MM = 7.0  # No shorter one runs into that.
_CORRELATION_MM = 9.0
_PIN_VARIANCE = 1e-7
# Two photos from much the same angle could meet pins that disagree only by a great change in depth.
_SHARED_PIN_VARIANCE = 0.03
_STEP_MM = 0.5
_MOST_STEPS = 60
_SETTLING_STEPS = 2
_PROBE_MM = 0.01


@dataclass(frozen=True)
class PinnedView:
    pose: Pose
    landmarks: Sequence[int]  # the vertex of each, in this view
    pins: dict[int, Sequence[float]]  # the pixel of each pinned landmark


class _Demands(NamedTuple):
    """Each row asks one vertex to move by some length in some direction."""

    vertices: Array  # (N,)
    directions: Array  # (N, 3)
    lengths: Array  # (N,) mm
    variances: Array  # (N,)


def correction(ear: Ear, views: Sequence[PinnedView], stiffness: float) -> Array:
    """The (V, 3) moves of the ear's surface that meet the pins. They narrow as `stiffness` goes from 0 to 1."""
    points = ear.surface.astype(float)
    pinned = _pinned_vertices(views)
    if not pinned:
        return np.zeros_like(points)
    leeway = smoothstep(*_LEEWAY_MM, cdist(points, points[pinned]).min(1))
    bent = _bent(ear, views, stiffness, leeway)
    if np.linalg.norm(bent - points, axis=1).max() > _SAFE_DRAG_MM:
        triangles = ear.mesh.triangles
        near = triangles[(cdist(bent, bent[pinned]).min(1) < _LEEWAY_MM[0])[triangles[:, 0]]]
        # Rather than be run through, what lies in the way of a long drag gives way.
        if len(near) and len(crossing_triangles(bent, near)) > len(crossing_triangles(points, near)):
            bent = _bent(ear, views, stiffness, leeway=np.ones(len(points)))
    return bent - points


def _pinned_vertices(views: Sequence[PinnedView]) -> list[int]:
    return [view.landmarks[landmark] for view in views for landmark in view.pins]


def _bent(ear: Ear, views: Sequence[PinnedView], stiffness: float, leeway: Array) -> Array:
    """The (V, 3) surface after the flow. Each vertex takes its (V,) `leeway`'s share in it."""
    points = ear.surface.astype(float)
    pinned = _pinned_vertices(views)
    reach = float(np.interp(stiffness, [0, 1], _REACH_MM)) * min(1, ear.height / USUAL_HEIGHT_MM)
    holds = _holds(points, views, reach, float(np.exp(np.interp(stiffness, [0, 1], np.log(_HOLD_VARIANCE)))))

    farthest = np.abs(_pulls(points, views, ear).lengths).max()
    step_count = min(math.ceil(farthest / _STEP_MM), _MOST_STEPS)
    for steps_left in [*range(step_count, 0, -1), *[1] * _SETTLING_STEPS]:
        pulls = _pulls(points, views, ear)
        pulls = pulls._replace(lengths=pulls.lengths / steps_left)
        demands = _Demands(*map(np.concatenate, zip(pulls, holds, strict=True)))
        points += _step(points, leeway * _freedom(points, points[pinned], reach), demands)
    return points


def _pulls(points: Array, views: Sequence[PinnedView], ear: Ear) -> _Demands:
    """Two rows for each pin: how far its vertex still has to go across the photo, and down it."""
    views_pinned_in = Counter(landmark for view in views for landmark in view.pins)
    rows = []
    for view in views:
        for landmark, wanted in view.pins.items():
            vertex = view.landmarks[landmark]
            pixel = project(points[vertex], view.pose, ear.side)
            probed = project(points[vertex] + _PROBE_MM * np.eye(3), view.pose, ear.side)
            gradients = (probed - pixel).T / _PROBE_MM  # (2, 3) pixels per mm
            variance = _PIN_VARIANCE if views_pinned_in[landmark] == 1 else _SHARED_PIN_VARIANCE
            for gradient, miss in zip(gradients, wanted - pixel, strict=True):
                pixels_per_mm = np.linalg.norm(gradient)
                rows.append((vertex, gradient / pixels_per_mm, miss / pixels_per_mm, variance))
    return _Demands(*map(np.array, zip(*rows, strict=True)))


def _holds(points: Array, views: Sequence[PinnedView], reach: float, variance: float) -> _Demands:
    """Three rows for each landmark that should stay. A pin's neighbours along its own chain go with it."""
    vertices = np.array(views[0].landmarks)
    pinned = [landmark for view in views for landmark in view.pins]
    apart = cdist(points[vertices], points[vertices[pinned]]) / reach  # (55, P)
    is_on_chain = CHAIN_OF_LANDMARK[:, None] == CHAIN_OF_LANDMARK[pinned]
    is_held = ~(is_on_chain & (apart < 1)).any(1)
    variances = variance * (1 + _LOOSENING * np.exp(-((apart.min(1) / _LOOSENING_SHARE) ** 2)))
    held = np.flatnonzero(is_held).repeat(3)
    return _Demands(vertices[held], np.tile(np.eye(3), (is_held.sum(), 1)), np.zeros(len(held)), variances[held])


def _freedom(points: Array, pins: Array, reach: float) -> Array:
    """The prior's (V,) standard deviations: 1 at each of (P, 3) pins, and 0 beyond the reach of them all."""
    nearness = np.clip(1 - (cdist(points, pins) / reach) ** 2, 0, 1) ** 2
    return 1 - (1 - nearness).prod(1)


def _step(points: Array, freedom: Array, demands: _Demands) -> Array:
    """The likeliest (V, 3) moves, given the demands."""
    demands = _Demands(*(column[freedom[demands.vertices] > 0] for column in demands))

    def covariances(vertices: Array) -> Array:
        """Matern's, of order 3/2, between these vertices and those of the demands."""
        apart = cdist(points[vertices], points[demands.vertices]) / _CORRELATION_MM
        return np.outer(freedom[vertices], freedom[demands.vertices]) * (1 + apart) * np.exp(-apart)

    gram = covariances(demands.vertices) * (demands.directions @ demands.directions.T) + np.diag(demands.variances)
    forces = np.linalg.solve(gram, demands.lengths)[:, None] * demands.directions
    free = np.flatnonzero(freedom)
    moves = np.zeros_like(points)
    moves[free] = covariances(free) @ forces
    return moves
