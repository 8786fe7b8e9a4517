"""CIPIC's pinna measures, read off a right ear's surface in the model frame."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..geometry.arrays import Array, unit

if TYPE_CHECKING:
    from .ear_model import EarModel

NAMES = {
    "d1": "Cavum concha height",
    "d2": "Cymba concha height",
    "d3": "Cavum concha width",
    "d4": "Fossa height",
    "d5": "Pinna height",
    "d6": "Pinna width",
    "d7": "Intertragal incisure width",
    "d8": "Cavum concha depth",
    "theta1": "Rotation angle",
    "theta2": "Flare angle",
}
LENGTHS = tuple(name for name in NAMES if name.startswith("d"))
# Depth, and angles against a head that the ear's fit does not include.
UNSEEN = ("d8", "theta1", "theta2")
UNKNOWN_IN_A_SCAN = ("theta1",)  # The ear is fitted without the head's vertical.


def long_axis(model: EarModel, surface: Array) -> Array:
    """From the bottom of the lobe to the top of the helix: the two points that lie farthest apart."""
    helix, lobe = surface[model.parts["Helix"]], surface[model.parts["Lobe"]]
    axis = np.array([-0.3, 0.95, 0.2])
    for _ in range(4):
        axis = helix[(helix @ axis).argmax()] - lobe[(lobe @ axis).argmin()]
    return axis


def height(model: EarModel, surface: Array) -> float:
    return float(np.linalg.norm(long_axis(model, surface)))


def _gauges(model: EarModel) -> list[Array]:
    """The vertices that stand for the crus of the helix, the inferior crus and the concha's floor.

    A mesh that does not mark them, such as an ear saved by release 0.1, is measured at the parts round them.
    """
    marked = [model.parts.get(name, np.zeros(0)) for name in ("Crus Gauge", "Inferior Crus Gauge", "Floor Gauge")]
    if all(map(len, marked)):
        return marked
    root = model.parts["Helix Root"]
    return [root[np.argsort(model.mean[root, 1])[: 2 * len(root) // 3]], model.landmarks[48:49], model.parts["Cavum"]]


def measure(model: EarModel, surface: Array) -> dict[str, float]:
    """Lengths in the surface's unit, and angles in degrees."""
    marks, axis = surface[model.landmarks].astype(float), long_axis(model, surface)
    up = unit(axis)
    crus, inferior_crus, floor = (surface[vertices] for vertices in _gauges(model))
    crus, inferior_crus = crus.mean(0), inferior_crus.mean(0)
    notch, tragus, antihelix = marks[39], marks[35:38].mean(0), marks[43:46].mean(0)
    # Widths are taken as a camera that faces the ear would see them.
    backward = antihelix - tragus
    backward = unit(backward - up * (backward @ up))
    # A ruler laid across the concha rests on the tragus and on the antihelix level with it.
    front, ridge = surface[model.parts["Tragus"]], surface[model.parts["Antihelix"]]
    front = front[front[:, 2].argmax()]
    back = ridge[(ridge[:, 2] - np.abs(ridge[:, 1] - front[1] - axis[1] / 30)).argmax()]
    cavum = (floor - front) @ unit(np.cross(up, back - front))
    rim = surface[model.parts["Rim"]]
    head_slope = np.linalg.lstsq(np.c_[rim[:, :2], np.ones(len(rim))], rim[:, 2], rcond=None)[0][0]
    return {
        "d1": float((crus - notch) @ up),
        "d2": float((inferior_crus - crus) @ up),
        "d3": float(((marks[42:44].mean(0) - tragus) @ backward + (antihelix - tragus) @ backward) / 2),
        "d4": float((marks[24:27].mean(0) - inferior_crus) @ up),
        "d5": float(np.linalg.norm(axis)),
        "d6": float((surface[model.parts["Helix"]] @ backward).max() - (marks[20:24] @ backward).min()),
        "d7": float(np.linalg.norm(marks[38] - marks[40])),
        "d8": float(-np.quantile(cavum, 0.1)),
        "theta1": float(np.degrees(np.arctan2(-axis[0], axis[1]))),
        "theta2": float(np.degrees(np.arctan2(back[2] - front[2], front[0] - back[0]) + np.arctan(head_slope))),
    }
