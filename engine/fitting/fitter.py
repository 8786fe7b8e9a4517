"""The least-squares fitter: one shape, and a pose for each view of it (the paper's eq. 5, with a prior).

It minimises, by Gauss-Newton steps,

    the prior on the shape  +  the sum over the views of (Huber's loss of the evidence + the priors on the pose).

`evidence` says what a view can hold, `linearisation` gives its derivatives, and `normal_equations` adds the views up.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..ear.ear_model import SHAPE_LIMIT
from ..ear.linear_basis import LinearBasis
from ..geometry.arrays import Array
from ..geometry.camera import Pose
from ..geometry.gaussian import Gaussian
from ..geometry.linear_algebra import solve
from .evidence import Evidence
from .linearisation import POSE_UNKNOWNS
from .normal_equations import Problem

_NEAREST_CAMERA_MM = 60.0
_INVERSE_DISTANCE = Pose._fields.index("inverse_distance")


@dataclass(frozen=True)
class Fit:
    pose: Pose
    shape: Array  # (K,) standard deviations


def fit(basis: LinearBasis, evidence: Evidence, start: Fit, steps: int = 5) -> Fit:
    return fit_together(basis, [evidence], [start], steps)[0]


def fit_together(
    basis: LinearBasis,
    views: Sequence[Evidence],
    starts: Sequence[Fit],
    steps: int = 5,
    prior: Gaussian | None = None,
    redrawn: Callable[[list[Fit]], Sequence[Evidence]] | None = None,
) -> list[Fit]:
    """A fit for each view, all of one shape. Its `prior` is by default the model's own.

    If the evidence depends on the fit, `redrawn` gives it anew for each further step, on the same points and lines.
    """
    problem = Problem(basis, views)
    poses = np.array([start.pose for start in starts], float)
    shape = np.mean([start.shape for start in starts], 0)
    prior = prior or Gaussian.about(np.zeros(len(shape)))
    for step in range(steps):
        if step and redrawn:
            problem.reweigh(redrawn([Fit(Pose(*pose), shape) for pose in poses.tolist()]))
        system = problem.reduced([Pose(*pose) for pose in poses], shape)
        descent = system.descent + prior.pull - prior.information @ shape
        shape_change = _solve_within_limits(system.hessian + prior.information, descent, shape)
        shape = shape + shape_change
        # The depth plane is an unknown so that the shape is not bent to explain it. Its change need not be kept,
        # because `Evidence.residuals` solves for the plane afresh at each step.
        poses += system.own_changes(shape_change)[:, :POSE_UNKNOWNS]
        poses[:, _INVERSE_DISTANCE] = poses[:, _INVERSE_DISTANCE].clip(0, 1 / _NEAREST_CAMERA_MM)
    # Rounding keeps an orthographic view exactly so.
    poses[:, _INVERSE_DISTANCE] = poses[:, _INVERSE_DISTANCE].round(9)
    return [Fit(Pose(*pose), shape) for pose in poses.tolist()]


def shape_likelihood(basis: LinearBasis, evidence: Evidence, near: Fit) -> Gaussian:
    """What one view alone says of the shape, whatever its pose. It holds for shapes near that of the fit."""
    system = Problem(basis, [evidence]).reduced([near.pose], near.shape)
    return Gaussian(system.hessian, system.descent + system.hessian @ near.shape)


def _solve_within_limits(hessian: Array, descent: Array, shape: Array) -> Array:
    """Solve hessian @ change = descent with an active set: values stop at their limit, and the others make up."""
    change = np.zeros(len(shape))
    is_free = np.ones(len(shape), bool)
    while True:
        remaining = descent - hessian @ change
        change[is_free] += solve(hessian[is_free][:, is_free], remaining[is_free])
        is_beyond = is_free & (np.abs(shape + change) > SHAPE_LIMIT)
        if not is_beyond.any():
            return change
        change = np.clip(shape + change, -SHAPE_LIMIT, SHAPE_LIMIT) - shape
        is_free &= ~is_beyond
