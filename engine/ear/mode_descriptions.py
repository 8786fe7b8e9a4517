"""Says in words what each mode of a model mostly changes."""

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array, unit
from .mesh import EarMesh

_TRAITS_NAMED = 2
_LEAST_MOVE_MM = 0.005
_FRONT_PARTS = (
    "Helix", "Helix Root", "Scapha", "Antihelix", "Superior Crus", "Inferior Crus", "Triangular Fossa", "Cymba",
    "Cavum", "Tragus", "Antitragus", "Intertragic Notch", "Lobe",
)  # fmt: skip


class _Trait(NamedTuple):
    """The distance between two sites or, if it is a relief, the height of the first over the second.

    A site is the mean of some landmarks, or of a part.
    """

    first: tuple[int, ...] | str
    second: tuple[int, ...] | str
    more: str
    less: str
    is_relief: bool = False


_TRAITS = (
    _Trait((15, 16, 17), (39, 40, 41), "a longer lobe", "a shorter lobe"),
    _Trait((14,), (19,), "a wider lobe", "a narrower lobe"),
    _Trait((7, 8, 9, 10), (21, 22, 36), "a wider ear", "a narrower ear"),
    _Trait((5, 6), (0, 1), "a broader top", "a narrower top"),
    _Trait((2, 3, 4), (48, 49), "a taller top", "a lower top"),
    _Trait((2, 3, 4), (24, 25, 26), "a wider upper helix", "a narrower upper helix"),
    _Trait((7, 8, 9), (29, 30, 31), "a wider back of the helix", "a narrower back of the helix"),
    _Trait((29, 30, 31), (44, 45, 46), "a broader antihelix", "a narrower antihelix"),
    _Trait((43, 44, 45), (36, 37), "a wider concha", "a narrower concha"),
    _Trait((47, 48), (40, 41), "a taller concha", "a shorter concha"),
    _Trait((38,), (40,), "a wider notch", "a narrower notch"),
    _Trait((39,), (36, 42), "a deeper notch", "a shallower notch"),
    _Trait((6, 7, 8, 9, 10), "Tragus", "an ear that stands out", "an ear that lies flatter", is_relief=True),
    _Trait((2, 3, 4), (0, 21), "a top that leans out", "a top that leans in", is_relief=True),
    _Trait((15, 16, 17), (39, 40, 41), "a lobe that flares out", "a lobe that turns in", is_relief=True),
    _Trait("Antihelix", (7, 8, 9, 10), "a prouder antihelix", "a lower antihelix", is_relief=True),
    _Trait((36, 37, 43, 44), "Cavum", "a deeper concha", "a shallower concha", is_relief=True),
    _Trait((46, 47, 48), "Cymba", "a deeper cymba", "a shallower cymba", is_relief=True),
    _Trait((23, 24, 53), "Triangular Fossa", "a deeper fossa", "a shallower fossa", is_relief=True),
    _Trait((36, 37), (35, 39), "a prouder tragus", "a flatter tragus", is_relief=True),
    _Trait((41, 42), (39, 44), "a prouder antitragus", "a flatter antitragus", is_relief=True),
)


def describe_modes(mesh: EarMesh, modes: Array) -> list[str]:
    """A tooltip for each of (K, V, 3) modes. It names the traits whose variance the mode explains most of."""
    parts = {name: mesh.parts[name] for name in _FRONT_PARTS if len(mesh.parts.get(name, ()))}
    traits = [each for each in _TRAITS if all(site in parts for site in each[:2] if isinstance(site, str))]
    changes = np.array([_changes(mesh, modes, trait) for trait in traits])  # (T, K) mm
    correlations = np.abs(unit(changes))
    lengths = np.linalg.norm(modes, axis=2)
    part_moves = {name: lengths[:, vertices].mean(1) for name, vertices in parts.items()}

    descriptions = []
    for mode in range(len(modes)):
        most_moved = max(part_moves, key=lambda name: part_moves[name][mode])
        if part_moves[most_moved][mode] < _LEAST_MOVE_MM:
            descriptions.append("This slider does nothing in this ear's model")
            continue
        strongest = np.argsort(-correlations[:, mode])[:_TRAITS_NAMED]
        effects = " and ".join(_in_words(traits[index], changes[index, mode]) for index in strongest)
        descriptions.append(f"One step up gives {effects}. It moves the {most_moved.lower()} most")
    return descriptions


def _changes(mesh: EarMesh, modes: Array, trait: _Trait) -> Array:
    """The (K,) mm by which one step of each mode changes a trait, to first order."""
    first, second = (mesh.parts[site] if isinstance(site, str) else mesh.landmarks[list(site)] for site in trait[:2])
    apart = mesh.rest[first].mean(0) - mesh.rest[second].mean(0)
    direction = np.array([0, 0, 1.0]) if trait.is_relief else unit(apart)
    return (modes[:, first].mean(1) - modes[:, second].mean(1)) @ direction


def _in_words(trait: _Trait, change: float) -> str:
    return f"{trait.more if change > 0 else trait.less} ({abs(change):.2f} mm)"
