"""The least-squares fitter: poses and one shape from points of the surface (the paper's eq. 5, with a prior)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..geometry.arrays import Array
from ..geometry.camera import Pose, Side, rotation
from ..model.ear_model import EarModel
from ..model.landmarks import diagonal
from .crop import Window, resting_pose

SHAPE_LIMIT = 3.0
_LABEL_SIGMA = 0.025  # of the ear's diagonal: people's labels slide along their chains by about this much
_OWN_VALUES = 9  # of each view: its pose, and a plane of depths, since shading shows only the relief upon one


class Basis(Protocol):
    """An `EarModel`, or the shape keys of an ear in Blender."""

    @property
    def mean(self) -> Array: ...

    @property
    def modes(self) -> Array: ...


@dataclass(frozen=True)
class Evidence:
    """Where some vertices were seen in one photo."""

    side: Side
    vertices: Array  # (N,)
    points: Array  # (N, 3) in the view frame
    sharpness: Array  # (N, 3, 3) turns a miss in pixels into standard deviations
    # Two rotations can project to nearly the same points. A loose prior keeps the one from which an ear can be seen.
    angles: tuple[float, float] = (25.0, 0.0)
    angle_spread: tuple[float, float] = (30.0, 15.0)
    outlier_sigmas: float = 2.0

    @classmethod
    def flat(cls, side: Side, vertices: Array, pixels: Array, sigmas: Array) -> "Evidence":
        """(N, 2) pixels with (N,) standard deviations, and no word on depth."""
        return cls(side, vertices, np.c_[pixels, np.zeros(len(pixels))], np.diag([1, 1, 0]) / sigmas[:, None, None])

    def weigh(self, found: Array) -> tuple[Array, Array]:
        """For (N, 3) points of the view frame: the sharpness, lowered for outliers (Huber's loss), and the misses."""
        miss = self.points - found
        miss[:, 2] = relief(found, miss[:, 2], self.sharpness[:, 2, 2] ** 2)
        sigmas = np.linalg.norm(np.einsum("nij,nj->ni", self.sharpness, miss), axis=1)
        return self.sharpness / np.sqrt(np.maximum(sigmas / self.outlier_sigmas, 1))[:, None, None], miss


@dataclass(frozen=True)
class Fit:
    pose: Pose
    shape: Array


def relief(points: Array, depths: Array, weights: Array) -> Array:
    """(N,) depths, less their best-fitting plane over the points' x and y."""
    plane = _plane(points)
    return depths - np.linalg.solve(plane * weights @ plane.T + 1e-9 * np.eye(3), plane @ (weights * depths)) @ plane


def _plane(points: Array) -> Array:
    return np.vstack([np.ones(len(points)), (points[:, :2] - points[:, :2].mean(0)).T])


def fit(basis: Basis, evidence: Evidence, start: Fit, steps: int = 5) -> Fit:
    return fit_together(basis, [evidence], [start], steps)[0]


def fit_together(
    basis: Basis, views: Sequence[Evidence], starts: Sequence[Fit], steps: int = 5, rest: Array | float = 0.0
) -> list[Fit]:
    """Minimise sum(huber(sharpness @ miss)) + |shape - rest|^2 by Gauss-Newton steps. The views share one shape.

    Each view's own values are eliminated in turn, so the work grows in step with the number of views.
    """
    poses, shape = np.array([start.pose for start in starts], float), np.mean([start.shape for start in starts], 0)
    sampled = [(basis.mean[view.vertices].astype(float), basis.modes[:, view.vertices].astype(float)) for view in views]
    own, shared = slice(_OWN_VALUES), slice(_OWN_VALUES, None)
    for _ in range(steps):
        curvature, slope, solved = np.eye(len(shape)), rest - shape, []
        for view, pose, (mean, modes) in zip(views, poses, sampled, strict=True):
            system = _normal_equations(view, Pose(*pose), mean + np.tensordot(shape, modes, 1), modes)
            solved.append(np.linalg.solve(system[own, own], system[own, shared]))
            reduced = system[shared, shared] - system[shared, own] @ solved[-1]
            curvature, slope = curvature + reduced[:, :-1], slope + reduced[:, -1]
        change = _step_within_limits(curvature, slope, shape)
        shape = shape + change
        poses += (np.array(solved) @ np.r_[-change, 1])[:, :6]
    return [Fit(Pose(*pose), shape) for pose in poses.tolist()]


def fit_landmarks(model: EarModel, points: Array, side: Side) -> Fit:
    """Fit 55 labelled points from nothing."""
    evidence = Evidence.flat(side, model.landmarks, points, np.full(len(points), _LABEL_SIGMA * diagonal(points)))
    rest = resting_pose(model.mean[model.landmarks], Window.around(points, side))
    return fit(model, evidence, Fit(rest, np.zeros(len(model.modes))), steps=15)


def _step_within_limits(curvature: Array, slope: Array, shape: Array) -> Array:
    """Values that would pass their limit stop at it, and the others make up for them."""
    change, free = np.zeros(len(shape)), np.ones(len(shape), bool)
    while True:
        change[free] += np.linalg.solve(curvature[free][:, free], (slope - curvature @ change)[free])
        beyond = free & (np.abs(shape + change) > SHAPE_LIMIT)
        if not beyond.any():
            return change
        change, free = np.clip(shape + change, -SHAPE_LIMIT, SHAPE_LIMIT) - shape, free & ~beyond


def _normal_equations(view: Evidence, pose: Pose, points: Array, modes: Array) -> Array:
    """The curvature over the view's own values and the shape, with the downhill slope as a last column."""
    angles, nudge, mirror = np.array(pose[:3]), 1e-3, 1 if view.side == "right" else -1
    axes, *nudged = rotation((angles + nudge * np.eye(4, 3, -1)) * [1, 1, mirror]).swapaxes(1, 2) * [mirror, 1, 1]
    turned = points @ axes
    by_angle = points @ ((np.array(nudged) - axes) * (pose.scale / nudge))
    by_x, by_y = (np.broadcast_to(step, points.shape) for step in np.eye(3)[:2])
    by_plane = _plane(turned)[..., None] * [0, 0, 1]
    sharpness, miss = view.weigh(pose.scale * turned + [pose.x, pose.y, 0])
    columns = np.concatenate([[*by_angle, by_x, by_y, turned], by_plane, modes @ (pose.scale * axes), [miss]])
    weighted = (sharpness @ columns.transpose(1, 2, 0)).reshape(-1, len(columns))
    system = (weighted.T @ weighted)[:-1]
    angle_weights = np.array(view.angle_spread) ** -2.0
    system[:_OWN_VALUES, :_OWN_VALUES] += np.diag(np.r_[angle_weights, np.full(_OWN_VALUES - 2, 1e-12)])
    system[:2, -1] += angle_weights * (view.angles - angles[:2])
    return system
