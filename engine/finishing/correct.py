"""Refits an ear to pins: landmarks that the user has put in their right places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.camera import Pose, project
from ..model.ear import Ear
from ..model.ear_model import LinearBasis
from ..pipeline.fit import Evidence, Fit, fit_together

_PIN_SD_MM = 0.05
_HOLD_SD_MM = (6.0, 0.5)  # of the other landmarks, at no stiffness and at full
_HOLD_FREE_MM = 7.0
_ANGLE_SPREAD = (3.0, 3.0)


@dataclass(frozen=True)
class PinnedView:
    pose: Pose
    landmarks: Sequence[int]  # the vertex of each, in this view
    pins: dict[int, Sequence[float]]  # landmark to pixel


def refit(ear: Ear, views: Sequence[PinnedView], stiffness: float) -> list[Fit]:
    """The poses and the shape nearest to the ear's own that meet the pins.

    The other landmarks hold their places more firmly as `stiffness` goes from 0 to 1, except beside a pin.
    """
    model, evidence = ear.model, []
    keys = LinearBasis(ear.size * (model.mean + ear.detail.offsets), model.modes * np.float32(ear.size))
    hold = np.exp(np.interp(stiffness, [0, 1], np.log(_HOLD_SD_MM)))
    pinned_anywhere = ear.surface[[view.landmarks[landmark] for view in views for landmark in view.pins]]
    for view in views:
        vertices, pinned = np.array(view.landmarks), list(view.pins)
        points = ear.surface[vertices]
        distance = np.linalg.norm(points[:, None] - pinned_anywhere, axis=2).min(1, initial=np.inf) / ear.size
        pixels, sigmas = (
            project(points, view.pose, ear.side),
            hold * (1 + 4 * np.exp(-((distance / _HOLD_FREE_MM) ** 2))),
        )
        pixels[pinned], sigmas[pinned] = np.reshape(list(view.pins.values()), (-1, 2)), _PIN_SD_MM
        flat = Evidence.flat(ear.side, vertices, pixels, sigmas * view.pose.scale * ear.size)
        held = replace(flat, angles=view.pose[:2], angle_spread=_ANGLE_SPREAD, outlier_sigmas=np.inf)
        evidence.append(replace(held, inverse_distance=view.pose.inverse_distance))
    return fit_together(keys, evidence, [Fit(view.pose, ear.shape) for view in views], steps=3, rest=ear.shape)
