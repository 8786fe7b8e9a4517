"""Decides which windows of a photo hold ears, by putting the detector's guesses to the encoder."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from ..errors import HeraError
from ..geometry.arrays import smoothstep
from ..geometry.camera import SIDES
from .crop import Window
from .detect import SHORTEST_EAR, Candidate, detect
from .encode import Sighting, encode
from .runtime import Runtime
from .settings import Box, Quality, Settings


@dataclass(frozen=True)
class _Effort:
    long_sides: tuple[int, ...]  # pixels at which searches start, until one finds a large ear
    doubtful_candidates: int  # how many are checked though the detector is unsure of them
    second_looks: int  # at most


_EFFORTS: dict[Quality, _Effort] = {
    "fast": _Effort((272, 544), 1, 0),
    "best": _Effort((832,), 4, 4),
}
_SURE_SCORE = 0.45
_MOST_EARS = 24
_SETTLED = 0.06
_LARGE_EAR = 1.4 * SHORTEST_EAR
_LEAST_BELIEF = 0.4
_FARTHEST_BEHIND = -40  # degrees; the bare back of an ear cannot be told from a petal without a box
_MOST_BLUR = 0.055  # ear lengths; points any less certain outline nothing


@dataclass(frozen=True)
class Finding:
    sighting: Sighting
    belief: float  # that it is an ear

    @property
    def clarity(self) -> float:
        """For ranking: belief, lowered for an ear that is small or whose points are uncertain."""
        sharp = 1 / (1 + (self.sighting.blur / 0.035) ** 3)
        large = 0.5 + 0.5 * smoothstep(10, 110, np.array(self.sighting.ear_window.length))
        return float(self.belief * sharp * large)


def find_ears(runtime: Runtime, photo: Image.Image, settings: Settings, long_side: int | None = None) -> list[Finding]:
    """The clearest first. Within a box there is always one."""
    effort = _EFFORTS[settings.quality]
    if settings.box:
        sightings = [encode(runtime, photo, window) for window in _windows_in(settings.box, settings, photo.size)]
        best = max(sightings, key=lambda sighting: Finding(sighting, sighting.presence).clarity)
        best = _look_again(runtime, photo, encode(runtime, photo, best.ear_window), effort)
        return [Finding(best, best.presence)]

    findings: list[Finding] = []
    for side in [long_side] if long_side else effort.long_sides:
        findings, shrink = _search(runtime, photo, settings, effort, side, findings), side / max(photo.size)
        if shrink >= 1 or any(
            each.sighting.ear_window.length * shrink >= _LARGE_EAR and each.belief > 0.8 for each in findings
        ):
            break
    return findings


def _search(
    runtime: Runtime, photo: Image.Image, settings: Settings, effort: _Effort, long_side: int, earlier: list[Finding]
) -> list[Finding]:
    findings = list(earlier)
    for rank, candidate in enumerate(detect(runtime, photo, long_side)[:_MOST_EARS]):
        if candidate.score < _SURE_SCORE and (rank >= effort.doubtful_candidates or (findings and rank > 1)):
            break
        if any(_same_place(found.sighting.ear_window, candidate.window) for found in findings):
            continue
        finding = _check(runtime, photo, candidate, settings, effort, is_first=not findings)
        shows_folds = finding.sighting.blur < _MOST_BLUR and finding.sighting.pose.azimuth > _FARTHEST_BEHIND
        if finding.belief >= _LEAST_BELIEF and shows_folds:
            findings.append(finding)
    findings.sort(key=lambda finding: -finding.clarity)
    windows = [finding.sighting.ear_window for finding in findings]
    return [
        each
        for index, each in enumerate(findings)
        if not any(_same_place(other, windows[index]) for other in windows[:index])
    ]


def _check(
    runtime: Runtime, photo: Image.Image, candidate: Candidate, settings: Settings, effort: _Effort, is_first: bool
) -> Finding:
    window = replace(candidate.window, side=settings.side or candidate.window.side)
    sighting = encode(runtime, photo, window)
    if sighting.presence < 0.5 and candidate.score > (0.25 if is_first else _SURE_SCORE) and effort.second_looks:
        # With no face in view, the detector can mistake which way an ear looks, or which way is up.
        for side in [settings.side] if settings.side else SIDES:
            for roll in (window.roll, window.roll + 180):
                if (other := replace(window, side=side, roll=roll)) != window:
                    sighting = max(sighting, encode(runtime, photo, other), key=lambda each: each.presence)
    if sighting.presence > 0.15:
        sighting = _look_again(runtime, photo, sighting, effort)
    return Finding(sighting, sighting.presence * min(1.0, candidate.score / 0.6))


def _look_again(runtime: Runtime, photo: Image.Image, sighting: Sighting, effort: _Effort) -> Sighting:
    """Frame the ear as it was seen, until the frame stays put."""
    for _ in range(effort.second_looks):
        sighting = encode(runtime, photo, sighting.ear_window)
        before, after = sighting.window, sighting.ear_window
        if np.linalg.norm(after.centre - before.centre) + abs(after.length - before.length) < _SETTLED * before.length:
            break
    return sighting


def _windows_in(box: Box, settings: Settings, photo_size: tuple[int, int]) -> list[Window]:
    """The ways in which an ear could fill a box."""
    left, top, right, bottom = box
    x, y, width, height = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    if not (0 <= x <= photo_size[0] and 0 <= y <= photo_size[1]):
        raise HeraError(f"The box lies outside the photo, which is {photo_size[0]} x {photo_size[1]} pixels.")
    lean = 20 if min(width, height) < 0.8 * max(width, height) else 40
    rolls = [axis + (0 if height >= width else 90) + offset for axis in (0, 180) for offset in (-lean, lean)]
    length = max(width, height) * (1 + lean / 400)
    return [
        Window(x, y, length, roll, side) for side in ([settings.side] if settings.side else SIDES) for roll in rolls
    ]


def _same_place(first: Window, second: Window) -> bool:
    return bool(np.linalg.norm(first.centre - second.centre) < 0.5 * first.length)
