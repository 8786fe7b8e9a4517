"""The least-squares fitter: pose and shape from 2D points of the surface (the paper's eq. 5, with a prior)."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.camera import Pose, Side, view_axes
from ..model.ear_model import EarModel
from ..model.landmarks import diagonal
from .crop import Window, resting_pose

SHAPE_LIMIT = 3.0
# Two rotations can project to nearly the same points. A loose prior keeps the one from which an ear can be seen.
_USUAL_ANGLES = np.array([25.0, 0.0])
_ANGLE_SPREAD = np.array([30.0, 15.0])
_OUTLIER_SIGMAS = 2.0
_LABEL_SIGMA = 0.025  # of the ear's diagonal: people's labels slide along their chains by about this much


@dataclass(frozen=True)
class Evidence:
    """Where some vertices were seen."""

    vertices: Array  # (N,)
    pixels: Array  # (N, 2)
    sigmas: Array  # (N,) standard deviations in pixels


@dataclass(frozen=True)
class Fit:
    pose: Pose
    shape: Array


def fit(model: EarModel, evidence: Evidence, start: Fit, side: Side = "right", steps: int = 5) -> Fit:
    """Minimise sum(huber(|projected - seen| / sigma)) + |shape|^2 by Gauss-Newton steps from `start`."""
    mean, modes = model.mean[evidence.vertices].astype(float), model.modes[:, evidence.vertices].astype(float)
    values = np.r_[start.pose, start.shape]
    prior_mean = np.r_[_USUAL_ANGLES, np.zeros(len(values) - 2)]
    prior_weight = np.r_[_ANGLE_SPREAD**-2, np.zeros(4), np.ones(len(modes))]
    for _ in range(steps):
        pixels, jacobian = _linearise(values, mean, modes, side)
        miss = evidence.pixels - pixels
        outlying = np.maximum(np.linalg.norm(miss, axis=1) / (_OUTLIER_SIGMAS * evidence.sigmas), 1)
        weighted = jacobian * (1 / (outlying * evidence.sigmas**2)).repeat(2)
        curvature = weighted @ jacobian.T + np.diag(prior_weight + 1e-12)
        values += np.linalg.solve(curvature, weighted @ miss.ravel() + prior_weight * (prior_mean - values))
        values[6:] = np.clip(values[6:], -SHAPE_LIMIT, SHAPE_LIMIT)
    return Fit(Pose(*values[:6].tolist()), values[6:])


def fit_landmarks(model: EarModel, points: Array, side: Side) -> Fit:
    """Fit 55 labelled points from nothing."""
    sigmas = np.full(len(points), _LABEL_SIGMA * diagonal(points))
    rest = resting_pose(model.mean[model.landmarks], Window.around(points, side))
    return fit(model, Evidence(model.landmarks, points, sigmas), Fit(rest, np.zeros(len(model.modes))), side, steps=15)


def _linearise(values: Array, mean: Array, modes: Array, side: Side) -> tuple[Array, Array]:
    """The (N, 2) projected points, and their derivatives by each value as rows of 2 N."""
    angles, position, scale = values[:3], values[3:5], values[5]
    points = mean + np.tensordot(values[6:], modes, 1)

    def axes(azimuth: float, elevation: float, roll: float) -> Array:
        return view_axes(azimuth, elevation, roll, side)[:2].T

    flat, nudge = points @ axes(*angles), 1e-3
    by_angle = [scale * (points @ axes(*angles + nudge * step) - flat) / nudge for step in np.eye(3)]
    by_position = [np.broadcast_to(step, flat.shape) for step in np.eye(2)]
    jacobian = np.concatenate([[*by_angle, *by_position, flat], modes @ (scale * axes(*angles))])
    return scale * flat + position, jacobian.reshape(len(values), -1)
