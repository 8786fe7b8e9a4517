"""The sliders that each change one part of an ear. Blender's panels read this, so it imports nothing heavy.

Each is one shape key, on top of the fitted ear. `named_moves` works out how it moves a given ear.
"""

import random
from typing import NamedTuple

_RANDOM_SPREAD = 1 / 3  # the standard deviation of a random value, as a share of the slider's greatest


class NamedSlider(NamedTuple):
    title: str  # also the name of its shape key and its morph target
    group: str
    description: str
    parts: tuple[str, ...]  # Nothing outside these parts of the mesh moves, nor does the Rim.
    low: float = -3.0
    high: float = 3.0
    is_random: bool = True

    @property
    def name(self) -> str:
        return property_name(self.title)


def property_name(title: str) -> str:
    """A slider's name in scripts, such as `lobe_size`."""
    return title.lower().replace("'", "").replace(" ", "_")


_CRURA = ("Superior Crus", "Inferior Crus", "Antihelix", "Triangular Fossa")
_CONCHA = ("Cymba", "Cavum", "Canal", "Helix Root")
_CONCHA_BORDER = ("Antihelix", "Inferior Crus", "Antitragus")
_TOP = ("Helix", "Scapha", "Superior Crus", "Triangular Fossa", "Back")
_LOBE = ("Lobe", "Back", "Collar")  # The skin at its foot gives way.
_NOTCH = ("Intertragic Notch", "Tragus", "Antitragus", "Cavum")
PINNA = (*_TOP, *_CONCHA, *_CONCHA_BORDER, "Tragus", "Intertragic Notch", "Lobe")

NAMED_SLIDERS = (
    NamedSlider("Protrusion", "Whole Ear", "How far the ear stands out from the head", PINNA),
    NamedSlider("Width", "Whole Ear", "From the front of the ear to its back", PINNA),
    NamedSlider(
        "Pointed Tip", "Whole Ear", "Draws the top out to a point. At 1 it is an elf's", _TOP, 0, 1, is_random=False
    ),
    NamedSlider("Helix Roll", "Helix", "How far the outer rim curls over the groove inside it", ("Helix",)),
    NamedSlider("Helix Thickness", "Helix", "From a thin outer rim to a fleshy one", ("Helix",)),
    NamedSlider("Darwin's Tubercle", "Helix", "A small knob on the upper back of the outer rim", ("Helix",), 0, 1),
    NamedSlider("Antihelix", "Antihelix", "The height of the ridge between the bowl and the outer rim", ("Antihelix",)),
    NamedSlider("Crura", "Antihelix", "The height of the two branches at the top of the antihelix", _CRURA),
    NamedSlider("Fossa Depth", "Antihelix", "The depth of the hollow between those branches", ("Triangular Fossa",)),
    NamedSlider("Concha Size", "Concha", "The size of the bowl round the canal", (*_CONCHA, *_CONCHA_BORDER, "Back")),
    NamedSlider("Concha Depth", "Concha", "The depth of the bowl round the canal", _CONCHA),
    NamedSlider("Tragus", "Tragus and Notch", "The size of the flap in front of the canal", ("Tragus",)),
    NamedSlider("Antitragus", "Tragus and Notch", "The size of the bump above the lobe", ("Antitragus",)),
    NamedSlider("Notch", "Tragus and Notch", "The width of the gap between the tragus and the antitragus", _NOTCH),
    NamedSlider("Lobe Size", "Lobe", "How far the lobe reaches below the notch", _LOBE),
    NamedSlider("Lobe Thickness", "Lobe", "From a thin lobe to a fleshy one", ("Lobe",)),
    NamedSlider("Lobe Attachment", "Lobe", "From a lobe that hangs free to one that runs into the cheek", _LOBE),
)
TITLES = tuple(slider.title for slider in NAMED_SLIDERS)


def random_values(seed: int, amount: float = 1.0) -> dict[str, float]:
    """Draw a value for each slider of a human ear, by its title. One that starts at 0 stays there half of the time."""
    rng = random.Random(seed)
    values = {}
    for slider in NAMED_SLIDERS:
        if slider.is_random:
            value = rng.gauss(0, amount * _RANDOM_SPREAD * slider.high)
            values[slider.title] = min(max(value, slider.low), slider.high)
    return values
