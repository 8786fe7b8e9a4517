"""How far a photo can be trusted to have given its ear's true shape, and what would make a better one."""

import numpy as np
from PIL import Image

from ..geometry.arrays import LUMA, smoothstep
from ..geometry.camera import Pose
from ..geometry.images import blurred
from .photo import crop
from .search import Finding

_ADVICE = {
    "small": "The ear is small in the photo. Move closer, so that it is at least 100 pixels tall.",
    "edge-on": "The ear is seen edge-on. Take the photo from the side, or a little in front.",
    "hidden": "Part of the ear is hidden. Tuck the hair back, take off jewellery, and keep the whole ear in the frame.",
    "blurred": "The ear is blurred. Focus on it, and hold the camera still.",
    "unclear": "The ear's folds are hard to make out. Use soft, bright light, with nothing in front of the ear.",
}
_WORTH_ADVICE = 0.8


def judge(photo: Image.Image, finding: Finding, pose: Pose, hidden_share: float) -> tuple[float, str]:
    """The confidence, from 0 to 1, and advice on the photo's worst fault, if it has one."""
    sighting = finding.sighting
    faults = {
        "small": _ramp(5, 110, sighting.ear_window.length),
        "edge-on": _ramp(72, 28, float(np.hypot(pose.azimuth - 25, pose.elevation))),
        "hidden": _ramp(0.55, 0, hidden_share),
        "blurred": _ramp(0.05, 0.3, _crispness(photo, finding)),
    }
    # The encoder's own doubt sums up all of those, and whatever else is wrong.
    certainty = finding.belief * _ramp(0.035, 0.005, sighting.blur)
    # A small ear is also soft, and one seen edge-on is also hidden, but the first is the thing to mend.
    causes = [name for name in ("small", "edge-on") if faults[name] < _WORTH_ADVICE] or list(faults)
    worst = min(causes, key=lambda name: faults[name])
    advice = _ADVICE[worst] if faults[worst] < _WORTH_ADVICE else _ADVICE["unclear"] * (certainty < _WORTH_ADVICE - 0.1)
    return certainty * (0.15 + 0.85 * min(faults.values())), advice


def _ramp(bad: float, good: float, value: float) -> float:
    return float(smoothstep(bad, good, np.array(value)))


def _crispness(photo: Image.Image, finding: Finding) -> float:
    """The strength of the ear's fine edges over that of its broad ones."""
    grey = (crop(photo, finding.sighting.ear_window)[16:112, 36:92] @ LUMA)[..., None]
    fine, middle, broad = (blurred(grey, sigma) for sigma in (0.6, 1.2, 3.5))
    return float((fine - middle)[4:-4, 4:-4].std() / ((middle - broad)[4:-4, 4:-4].std() + 1e-3))
