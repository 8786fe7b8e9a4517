"""CIPIC's pinna measures, read off a right ear's surface in the model frame."""

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.planes import fit_height_plane
from .mesh import GAUGES, EarMesh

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
USUAL_HEIGHT_MM = 62.0
LENGTHS = tuple(name for name in NAMES if name.startswith("d"))
# Depth, and angles against a head that the ear's fit does not include.
UNSEEN = ("d8", "theta1", "theta2")
UNKNOWN_IN_A_SCAN = ("theta1",)  # The ear is fitted without the head's vertical.
_USUAL_LONG_AXIS = np.array([-0.3, 0.95, 0.2])
_AXIS_ROUNDS = 4
_FLOOR_QUANTILE = 0.1


def long_axis(mesh: EarMesh, surface: Array) -> Array:
    """The vector from the bottom of the lobe to the top of the helix: the two points that lie farthest apart."""
    helix = surface[mesh.parts["Helix"]]
    lobe = surface[mesh.parts["Lobe"]]
    axis = _USUAL_LONG_AXIS
    for _ in range(_AXIS_ROUNDS):
        axis = helix[(helix @ axis).argmax()] - lobe[(lobe @ axis).argmin()]
    return axis


def height(mesh: EarMesh, surface: Array) -> float:
    return float(np.linalg.norm(long_axis(mesh, surface)))


def measure(mesh: EarMesh, surface: Array) -> dict[str, float]:
    """The measures of a (V, 3) surface. Lengths are in its own unit, and angles in degrees."""
    landmarks = surface[mesh.landmarks].astype(float)
    axis = long_axis(mesh, surface)
    up = unit(axis)
    crus_vertices, inferior_crus_vertices, floor_vertices = _gauges(mesh)
    crus = surface[crus_vertices].mean(0)
    inferior_crus = surface[inferior_crus_vertices].mean(0)
    notch = landmarks[39]
    tragus = landmarks[35:38].mean(0)
    antitragus = landmarks[42:44].mean(0)
    antihelix = landmarks[43:46].mean(0)
    under_helix_top = landmarks[24:27].mean(0)
    helix_front = landmarks[20:24]

    # Widths are taken as a camera that faces the ear would see them.
    backward = antihelix - tragus
    backward = unit(backward - up * (backward @ up))

    front, back = _ruler_across_concha(mesh, surface, axis)
    floor_heights = (surface[floor_vertices] - front) @ unit(np.cross(up, back - front))
    rim = surface[mesh.parts["Rim"]]
    head_slope = fit_height_plane(rim, rim[:, 2])[0]
    flare = np.arctan2(back[2] - front[2], front[0] - back[0]) + np.arctan(head_slope)
    return {
        "d1": float((crus - notch) @ up),
        "d2": float((inferior_crus - crus) @ up),
        "d3": float(((antitragus - tragus) @ backward + (antihelix - tragus) @ backward) / 2),
        "d4": float((under_helix_top - inferior_crus) @ up),
        "d5": float(np.linalg.norm(axis)),
        "d6": float((surface[mesh.parts["Helix"]] @ backward).max() - (helix_front @ backward).min()),
        "d7": float(np.linalg.norm(landmarks[38] - landmarks[40])),
        "d8": float(-np.quantile(floor_heights, _FLOOR_QUANTILE)),
        "theta1": float(np.degrees(np.arctan2(-axis[0], axis[1]))),
        "theta2": float(np.degrees(flare)),
    }


def _gauges(mesh: EarMesh) -> list[Array]:
    """The vertices that stand for the crus of the helix, the inferior crus and the concha's floor.

    A mesh that does not mark them, such as an ear saved by release 0.1, is measured at the parts round them.
    """
    if mesh.has_gauges:
        return [mesh.parts[name] for name in GAUGES]
    root = mesh.parts["Helix Root"]
    lower_root = root[np.argsort(mesh.rest[root, 1])[: 2 * len(root) // 3]]
    return [lower_root, mesh.landmarks[48:49], mesh.parts["Cavum"]]


def _ruler_across_concha(mesh: EarMesh, surface: Array, axis: Array) -> tuple[Array, Array]:
    """The two points on which a ruler rests: the tip of the tragus, and the antihelix about level with it."""
    tragus = surface[mesh.parts["Tragus"]]
    front = tragus[tragus[:, 2].argmax()]
    ridge = surface[mesh.parts["Antihelix"]]
    off_level = np.abs(ridge[:, 1] - front[1] - axis[1] / 30)
    return front, ridge[(ridge[:, 2] - off_level).argmax()]
