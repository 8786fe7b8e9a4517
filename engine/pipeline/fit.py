"""The least-squares fitter: poses and one shape from points of the surface (the paper's eq. 5, with a prior)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.arrays import Array
from ..geometry.camera import Pose, Side, rotation
from ..model.ear_model import EarModel
from ..model.landmarks import diagonal
from .crop import Window, resting_pose

SHAPE_LIMIT = 3.0
EXACT = 1e-9  # the SD of a prior that holds its value still
FREE = 1e6  # the SD of a prior that leaves its value free
_LABEL_SIGMA = 0.025  # of the ear's diagonal: people's labels slide along their chains by about this much
_POSE_VALUES = len(Pose._fields)
# Each view also has a plane of depths, an offset and two slopes, because a picture shows relief better than tilt.
_OWN_VALUES = _POSE_VALUES + 3
_ANGLE_STEP = 1e-3  # degrees, for the rotation's finite differences
_NEAREST_CAMERA_MM = 60.0


class Basis(Protocol):
    """An `EarModel`, or any other (V, 3) mean with (K, V, 3) modes of one SD each."""

    @property
    def mean(self) -> Array: ...

    @property
    def modes(self) -> Array: ...


class Tangents(NamedTuple):
    """Short lines on the surface, each known to be perpendicular to a normal that was seen."""

    ends: Array  # (M, 2) vertices
    normals: Array  # (M, 3) in the view's axes, divided by the SD in mm of the line's rise along them


NO_TANGENTS = Tangents(np.zeros((0, 2), int), np.zeros((0, 3)))


@dataclass(frozen=True)
class Evidence:
    """Where some vertices were seen in one view, and the priors on that view's pose."""

    side: Side
    vertices: Array  # (N,)
    points: Array  # (N, 3) in the view frame
    root_information: Array  # (N, 3, 3) R, for a covariance of inverse(R'R). R @ miss is in standard deviations
    # Two rotations can project to nearly the same points. A loose prior keeps the one from which an ear can be seen.
    angles: tuple[float, float] = (25.0, 0.0)
    angle_spread: tuple[float, float] = (30.0, 15.0)
    outlier_sigmas: float = 2.0
    inverse_distance: float = 0.0
    inverse_distance_spread: float = EXACT
    tilt_spread: float = FREE  # the SD of the slopes of the plane by which all depths may be off
    tangents: Tangents = NO_TANGENTS

    @classmethod
    def flat(cls, side: Side, vertices: Array, pixels: Array, sigmas: Array) -> "Evidence":
        """(N, 2) pixels with (N,) standard deviations, and no word on depth."""
        return cls(side, vertices, np.c_[pixels, np.zeros(len(pixels))], np.diag([1, 1, 0]) / sigmas[:, None, None])

    def weigh(self, found: Array) -> tuple[Array, Array, Array]:
        """Compare (N, 3) points of the view frame with the evidence.

        Returns the root information, lowered for outliers (Huber's loss); the (N, 3) misses; and the offset and two
        slopes of the plane that was taken out of their depths.
        """
        miss = self.points - found
        terms = _plane_terms(found)
        weighted = terms * np.square(self.root_information[:, :, 2]).sum(1)
        prior = np.diag(np.array([FREE, self.tilt_spread, self.tilt_spread]) ** -2.0)
        plane = np.linalg.solve(weighted @ terms.T + prior, weighted @ miss[:, 2])
        miss[:, 2] -= plane @ terms
        sigmas = np.linalg.norm(np.einsum("nij,nj->ni", self.root_information, miss), axis=1)
        return self.root_information * self.huber(sigmas)[:, None, None], miss, plane

    def huber(self, sigmas: Array) -> Array:
        """The factor on each residual that turns least squares into Huber's loss."""
        return np.maximum(sigmas / self.outlier_sigmas, 1) ** -0.5


@dataclass(frozen=True)
class Fit:
    pose: Pose
    shape: Array


class _Sampled(NamedTuple):
    """N points or lines of a basis, each of which is mean + modes @ shape."""

    mean: Array  # (N, 3)
    modes: Array  # (N, 3, K)


def fit(basis: Basis, evidence: Evidence, start: Fit, steps: int = 5) -> Fit:
    return fit_together(basis, [evidence], [start], steps)[0]


def fit_together(
    basis: Basis, views: Sequence[Evidence], starts: Sequence[Fit], steps: int = 5, rest: Array | float = 0.0
) -> list[Fit]:
    """Minimise sum(huber(root_information @ miss)) + |shape - rest|^2. The views share one shape."""
    poses = np.array([start.pose for start in starts], float)
    shape = np.mean([start.shape for start in starts], 0)
    samples = [_sample(basis, view) for view in views]
    own = slice(_OWN_VALUES)
    shared = slice(_OWN_VALUES, None)
    for _ in range(steps):
        # Gauss-Newton on the shared shape. Each view's own values are eliminated by their Schur complement.
        hessian = np.eye(len(shape))  # (K, K), starting from the N(0, 1) prior
        descent = rest - shape  # (K,) the negative gradient
        eliminated = []
        for view, pose, (points, lines) in zip(views, poses, samples, strict=True):
            system = _normal_equations(view, Pose(*pose), shape, points, lines)
            eliminated.append(np.linalg.solve(system[own, own], system[own, shared]))
            complement = system[shared, shared] - system[shared, own] @ eliminated[-1]
            hessian += complement[:, :-1]
            descent += complement[:, -1]
        change = _step_within_limits(hessian, descent, shape)
        shape = shape + change
        poses += (np.array(eliminated) @ np.r_[-change, 1])[:, :_POSE_VALUES]
        poses[:, -1] = poses[:, -1].clip(0, 1 / _NEAREST_CAMERA_MM)
    # Rounding keeps an orthographic view exactly so.
    poses[:, -1] = poses[:, -1].round(9)
    return [Fit(Pose(*pose), shape) for pose in poses.tolist()]


def fit_landmarks(model: EarModel, points: Array, side: Side) -> Fit:
    """Fit 55 labelled points from nothing."""
    evidence = Evidence.flat(side, model.landmarks, points, np.full(len(points), _LABEL_SIGMA * diagonal(points)))
    rest = resting_pose(model.mean[model.landmarks], Window.around(points, side))
    return fit(model, evidence, Fit(rest, np.zeros(len(model.modes))), steps=15)


def _sample(basis: Basis, view: Evidence) -> tuple[_Sampled, _Sampled]:
    """The view's points, and its tangent lines."""
    modes = basis.modes.transpose(1, 2, 0)
    first, second = view.tangents.ends.T
    points = _Sampled(basis.mean[view.vertices].astype(float), modes[view.vertices].astype(float))
    lines = _Sampled(basis.mean[second] - basis.mean[first], (modes[second] - modes[first]).astype(float))
    return points, lines


def _plane_terms(points: Array) -> Array:
    """(3, N) ones, and the centred x and y of (N, 3) points."""
    return np.vstack([np.ones(len(points)), (points[:, :2] - points[:, :2].mean(0)).T])


def _step_within_limits(hessian: Array, descent: Array, shape: Array) -> Array:
    """Values that would pass their limit stop at it, and the others make up for them."""
    change = np.zeros(len(shape))
    free = np.ones(len(shape), bool)
    while True:
        change[free] += np.linalg.solve(hessian[free][:, free], (descent - hessian @ change)[free])
        beyond = free & (np.abs(shape + change) > SHAPE_LIMIT)
        if not beyond.any():
            return change
        change = np.clip(shape + change, -SHAPE_LIMIT, SHAPE_LIMIT) - shape
        free &= ~beyond


def _normal_equations(view: Evidence, pose: Pose, shape: Array, points: _Sampled, lines: _Sampled) -> Array:
    """J'J over the view's own values and then the shape, with J'(miss) as a last column."""
    mirror = 1 if view.side == "right" else -1
    angles = (np.array(pose[:3]) + _ANGLE_STEP * np.eye(4, 3, -1)) * [1, 1, mirror]
    axes, *nudged = rotation(angles) * [[mirror], [1], [1]]
    axes_by_angle = (np.array(nudged) - axes) / _ANGLE_STEP  # (angle, 3, 3)

    point_rows, plane = _point_rows(view, pose, axes, axes_by_angle, shape, points)
    line_rows = _tangent_rows(view, axes, axes_by_angle, shape, lines)
    system = (point_rows.T @ point_rows + line_rows.T @ line_rows)[:-1]

    spreads = [*view.angle_spread, *[FREE] * 4, view.inverse_distance_spread, FREE, view.tilt_spread, view.tilt_spread]
    weights = np.array(spreads) ** -2.0
    to_priors = np.r_[np.subtract(view.angles, pose[:2]), np.zeros(4), view.inverse_distance - pose[-1], -plane]
    system[:_OWN_VALUES, :_OWN_VALUES] += np.diag(weights)
    system[:_OWN_VALUES, -1] += weights * to_priors
    return system


def _point_rows(
    view: Evidence, pose: Pose, axes: Array, axes_by_angle: Array, shape: Array, points: _Sampled
) -> tuple[Array, Array]:
    """The (3 N, own + K + 1) weighted Jacobian of `camera.to_view`, with the misses last, and the depths' plane."""
    positions = points.mean + points.modes @ shape
    turned = positions @ axes.T  # (N, 3) mm along the view's axes
    magnification = np.ones_like(turned)
    magnification[:, :2] = 1 / (1 - pose.inverse_distance * turned[:, 2:])
    by_scale = turned * magnification
    found = pose.scale * by_scale + [pose.x, pose.y, 0]
    root_information, miss, plane = view.weigh(found)

    # Pixels move outwards as a point comes nearer, or the camera does.
    outwards = pose.scale * by_scale * magnification * [1, 1, 0]
    by_turned = pose.scale * magnification[:, None] * np.eye(3)
    by_turned[:, :, 2] += pose.inverse_distance * outwards

    by_own = np.zeros((len(positions), 3, _OWN_VALUES))
    by_own[:, :, :3] = by_turned @ np.einsum("aij,nj->nia", axes_by_angle, positions)
    by_own[:, :2, 3:5] = np.eye(2)
    by_own[:, :, 5] = by_scale
    by_own[:, :, 6] = outwards * turned[:, 2:]
    by_own[:, 2, _POSE_VALUES:] = _plane_terms(found).T
    by_shape = (root_information @ by_turned @ axes) @ points.modes
    rows = np.concatenate([root_information @ by_own, by_shape, root_information @ miss[..., None]], axis=2)
    return rows.reshape(-1, rows.shape[2]), plane


def _tangent_rows(view: Evidence, axes: Array, axes_by_angle: Array, shape: Array, lines: _Sampled) -> Array:
    """The (M, own + K + 1) weighted Jacobian of normal . (axes @ line), which should be 0, with the misses last."""
    vectors = lines.mean + lines.modes @ shape
    rises = (view.tangents.normals @ axes * vectors).sum(1)
    normals = view.tangents.normals
    by_own = np.zeros((len(vectors), _OWN_VALUES))
    by_own[:, :3] = np.einsum("mi,aij,mj->ma", normals, axes_by_angle, vectors)
    by_shape = ((normals @ axes)[:, None] @ lines.modes)[:, 0]
    return np.c_[by_own, by_shape, -rises] * view.huber(np.abs(rises))[:, None]
