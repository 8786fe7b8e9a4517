"""How each named slider moves one ear. The moves follow that ear's own folds, so they suit ears of any shape.

Each function gives the (V, 3) moves at the slider's greatest value, in mm on an ear of the usual height. Their sizes
are chosen by eye, to span real ears. Other bare lengths are mm too.
"""

from collections.abc import Callable

import numpy as np

from ..geometry.arrays import Array, single, smoothstep, unit
from . import measures
from .anatomy import Anatomy
from .mesh import EarMesh
from .named_sliders import NAMED_SLIDERS
from .part_weights import Parts

_OUT = single([0, 0, 1])
_SIDE_ON = single([1, 1, 0])  # as a factor, it leaves what shows from the side
_FORWARD = single([1, 0, 0])


def named_moves(mesh: EarMesh, surface: Array) -> dict[str, Array]:
    """The (V, 3) moves of one step of each slider, by its title, for a (V, 3) surface in the model frame."""
    size = measures.height(mesh, surface) / measures.USUAL_HEIGHT_MM
    ear = Anatomy(mesh, surface / size)
    moves = {}
    for slider in NAMED_SLIDERS:
        greatest = _MOVES[slider.name](ear, slider.parts)
        moves[slider.title] = single(greatest * (size / slider.high))
    return moves


def _along(direction: Array, lengths: Array) -> Array:
    """The (V, 3) moves by (V,) lengths, in one direction or in each vertex's own."""
    return lengths[:, None] * direction


def _soft_positive(values: Array, softness: float) -> Array:
    """max(values, 0) with its corner rounded. It is 0 up to -`softness`."""
    rounded = np.clip(values + softness, 0, 2 * softness)
    return rounded**2 / (4 * softness) + np.maximum(values - softness, 0)


def _protrusion(ear: Anatomy, parts: Parts) -> Array:
    """The pinna's plate swings about its front edge. The concha's wall, which carries it, takes up the change."""
    heights = _soft_positive(ear.over_head(ear.points) - 2, softness=2)
    on_plate = ear.points - _along(_OUT, (ear.points - ear.landmarks[:20].mean(0)) @ ear.facing / ear.facing[2])
    plate_heights = 2 + _soft_positive(ear.over_head(on_plate) - 2, softness=3)
    lift = 0.46 * plate_heights * np.tanh(1.3 * heights / plate_heights)
    return _along(_OUT + 0.35 * _FORWARD, lift * ear.weights.clear_of_the_rest(parts, ramp=6))


def _width(ear: Anatomy, parts: Parts) -> Array:
    behind_front = _soft_positive((ear.points - ear.landmarks[[21, 36]].mean(0)) @ ear.backward, softness=4)
    direction = unit(ear.backward * single([1, 1, 0.5]))  # between the ear's own plane and the head's
    return _along(direction, 0.18 * behind_front * ear.weights.clear_of_the_rest(parts, ramp=9))


def _pointed_tip(ear: Anatomy, parts: Parts) -> Array:
    """The outline is drawn out to a peak. The helix rides on it, and the plate inside stretches."""
    tip = (2 * ear.landmarks[4] + ear.landmarks[5]) / 3
    direction = unit(0.92 * ear.up + 0.38 * ear.backward + 0.12 * ear.facing)
    across = (ear.points - tip) @ unit(np.cross(ear.facing, direction))
    half_width = 20.0
    rounding = 1.8
    peak = _soft_positive(1 - (np.hypot(across, rounding) - rounding) / half_width, softness=0.2) ** 1.5
    outwards = smoothstep(15, 3, ear.inside_outline)
    upper = smoothstep(-26, -12, (ear.points - tip) @ direction)
    return _along(direction, 24 * peak * outwards * upper * ear.weights.clear_of_the_rest(parts, ramp=11))


def _helix_roll(ear: Anatomy, parts: Parts) -> Array:
    """The helix widens inwards from the outline, which stays."""
    inside_outline = _soft_positive(ear.inside_outline - 0.5, softness=1)
    weights = ear.weights.swelling(parts, reach=2.2) * ear.sector((0, 3), (6.5, 11.5))
    lift = 0.3 + 0.5 * ear.sector((5, 9), (14, 19))  # At the back, the antihelix may rise steeply in the way.
    direction = _along(ear.facing, lift) - unit(ear.from_middle)
    return _along(direction, 2.8 * np.tanh(inside_outline / 5) * weights)


def _helix_thickness(ear: Anatomy, parts: Parts) -> Array:
    weights = ear.weights.swelling(parts, reach=2) * ear.sector((0, 2), (10, 14))
    return ear.within_room(_along(ear.normals, 0.85 * weights))


def _darwins_tubercle(ear: Anatomy, parts: Parts) -> Array:
    edge = ear.landmarks[27:29].mean(0)
    inwards = unit(ear.flattened(edge - ear.landmarks[5:7].mean(0)))
    knob = _along(1.7 * inwards + 0.7 * ear.facing, ear.near(edge, radius=5))
    swelling = _along(ear.normals, 0.6 * ear.near(edge - 2.5 * inwards, radius=7))
    return ear.weights.swelling(parts, reach=1)[:, None] * (knob + swelling)


def _antihelix(ear: Anatomy, parts: Parts) -> Array:
    weights = ear.weights.swelling(parts, reach=4) * ear.sector((3.5, 7.5), (10.5, 14.5))
    return ear.within_room(_along(unit(ear.facing + ear.normals), 1.25 * weights))


def _crura(ear: Anatomy, parts: Parts) -> Array:
    """Their slopes run into the fossa between them, and into the antihelix from which they branch."""
    ridges = ear.weights.smoothed(ear.weights.close_to(("Superior Crus", "Inferior Crus"), ramp=4))
    return ear.within_room(_along(unit(ear.facing + ear.normals), 1.1 * ridges * ear.weights.swelling(parts, reach=3)))


def _fossa_depth(ear: Anatomy, parts: Parts) -> Array:
    return ear.within_room(_along(-ear.facing, 1.4 * ear.weights.swelling(parts, reach=4)))


def _concha_size(ear: Anatomy, parts: Parts) -> Array:
    from_front = (ear.points - ear.landmarks[[20, 36, 37]].mean(0)) * _SIDE_ON
    weights = ear.weights.clear_of_the_rest(parts, ramp=7.5) * ear.weights.close_to(("Cymba", "Cavum"), ramp=12)
    return _along(from_front, 0.145 * weights)


def _concha_depth(ear: Anatomy, parts: Parts) -> Array:
    return _along(-_OUT, 2.8 * ear.weights.swelling(parts, reach=6))


def _tragus(ear: Anatomy, parts: Parts) -> Array:
    towards_edge = smoothstep(6, -1, (ear.points - ear.landmarks[36:38].mean(0)) @ _FORWARD)
    return _along(unit(0.55 * _OUT - _FORWARD), 1.7 * towards_edge * ear.weights.swelling(parts, reach=4))


def _antitragus(ear: Anatomy, parts: Parts) -> Array:
    return _along(unit(ear.up + 0.8 * ear.facing), 1.6 * ear.weights.swelling(parts, reach=4))


def _notch(ear: Anatomy, parts: Parts) -> Array:
    middle = ear.landmarks[38:41].mean(0)
    across = unit((ear.landmarks[37:39].mean(0) - ear.landmarks[40:42].mean(0)) * _SIDE_ON)
    spread = np.tanh((ear.points - middle) @ across / 3)
    return _along(across, 2.2 * spread * ear.near(middle, radius=11) * ear.weights.clear_of_the_rest(parts, ramp=3.5))


def _lobe_size(ear: Anatomy, parts: Parts) -> Array:
    """It grows along the head, and not into it, however it is tilted."""
    down = unit(-ear.up * _SIDE_ON)
    from_notch = ear.points - ear.landmarks[39:42].mean(0)
    longer = _along(down, 0.29 * _soft_positive(from_notch @ down - 4, softness=3))
    wider = _along(ear.backward, 0.16 * (ear.points - ear.landmarks[17]) @ ear.backward)
    return (longer + wider) * ear.weights.round_lobe(parts, ramp=11, skin_ramp=9)[:, None]


def _lobe_thickness(ear: Anatomy, parts: Parts) -> Array:
    """The front swells more than the back, where there is little room."""
    lengths = 1.1 * (ear.normals @ ear.facing + 0.6) * ear.weights.swelling(parts, reach=6)
    return ear.within_room(_along(ear.facing, lengths))


def _lobe_attachment(ear: Anatomy, parts: Parts) -> Array:
    """The lobe's front corner sinks down the cheek as its belly rises, which straightens its edge."""
    forward = (ear.points - ear.landmarks[16]) @ unit(ear.landmarks[19] - ear.landmarks[15])
    below_notch = smoothstep(0, 14, (ear.landmarks[39] - ear.points) @ ear.up)
    down_cheek = unit((-ear.up - 0.45 * ear.backward) * _SIDE_ON)
    sinking = _along(down_cheek, (4.0 * smoothstep(-8, 12, forward) - 1.1) * below_notch)
    return sinking * ear.weights.round_lobe(parts, ramp=10, skin_ramp=10)[:, None]


_MOVES: dict[str, Callable[[Anatomy, Parts], Array]] = {
    "protrusion": _protrusion,
    "width": _width,
    "pointed_tip": _pointed_tip,
    "helix_roll": _helix_roll,
    "helix_thickness": _helix_thickness,
    "darwins_tubercle": _darwins_tubercle,
    "antihelix": _antihelix,
    "crura": _crura,
    "fossa_depth": _fossa_depth,
    "concha_size": _concha_size,
    "concha_depth": _concha_depth,
    "tragus": _tragus,
    "antitragus": _antitragus,
    "notch": _notch,
    "lobe_size": _lobe_size,
    "lobe_thickness": _lobe_thickness,
    "lobe_attachment": _lobe_attachment,
}
