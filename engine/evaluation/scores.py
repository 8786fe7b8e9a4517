"""Matches reconstructed ears to labels, and sums them up as the paper's tables do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import HeraError
from ..geometry.arrays import Array
from ..geometry.camera import project
from ..model import landmarks
from ..model.ear import Ear
from ..model.ear_model import EarModel
from ..pipeline.crop import Window, resting_pose
from ..pipeline.settings import Settings
from .labels import raise_all, read_labelled

MISSED_FROM = 0.3
_STATISTICS = ("mean", "sd", "median", "within_0.1", "within_0.06", "curve")


@dataclass(frozen=True)
class Case:
    photo: Path
    true: Array
    found: Array | None  # the landmarks of the closest ear, or None if it was missed
    baseline: Array  # the mean ear's, at rest in the true box

    @property
    def error(self) -> float:
        return np.inf if self.found is None else landmarks.landmark_error(self.found, self.true)


def run_cases(
    reconstruct: Callable[[Path, Settings], list[Ear]],
    model: EarModel,
    photos: list[Path],
    settings: Settings,
    true_box: bool,
) -> list[Case]:
    labels, faults = {}, []
    for photo in photos:
        try:
            labels[photo] = read_labelled(photo)[1]
        except HeraError as error:
            faults.append(str(error))
    raise_all(faults)

    cases, mean = [], model.mean[model.landmarks]
    for photo, true in labels.items():
        assert true is not None
        box, side = landmarks.bounding_box(true), landmarks.side_of(true)
        ears = reconstruct(photo, replace(settings, box=tuple(box.tolist())) if true_box else settings)
        errors = [landmarks.landmark_error(ear.landmarks, true) for ear in ears]
        found = ears[int(np.argmin(errors))].landmarks if min(errors, default=np.inf) < MISSED_FROM else None
        rest = resting_pose(mean, Window.boxed_around(true, side))
        cases.append(Case(photo, true, found, project(mean, rest, side)))
    return cases


def summarise(cases: list[Case]) -> dict[str, Any]:
    """Over the ears found. The baseline is over the same ears."""
    matches = [(case.found, case.baseline, case.true) for case in cases if case.found is not None]
    return {
        "ears": len(cases),
        "missed": len(cases) - len(matches),
        **_statistics([(found, true) for found, _, true in matches]),
        "baseline": _statistics([(baseline, true) for _, baseline, true in matches]),
    }


def _statistics(pairs: list[tuple[Array, Array]]) -> dict[str, float | None]:
    if not pairs:
        return dict.fromkeys(_STATISTICS)
    errors, curves = np.array([(landmarks.landmark_error(*pair), landmarks.curve_error(*pair)) for pair in pairs]).T
    values = (
        errors.mean(),
        errors.std(),
        np.median(errors),
        (errors <= 0.1).mean(),
        (errors <= 0.06).mean(),
        curves.mean(),
    )
    return dict(zip(_STATISTICS, map(float, values), strict=True))


def table(summary: dict[str, Any]) -> str:
    lines = [f"Found {summary['ears'] - summary['missed']} of {summary['ears']} ears, missed {summary['missed']}."]
    if summary["mean"] is not None:
        lines.append(f"{'':22}{'mean +/- SD':19}{'median':9}{'<= 0.1':9}{'<= 0.06':9}curve")
        for name, row in (("These weights", summary), ("Mean ear in true box", summary["baseline"])):
            mean, deviation, median, loose, tight, curve = (row[key] for key in _STATISTICS)
            lines.append(
                f"{name:22}{mean:.4f} +/- {deviation:<8.4f}{median:<9.4f}{loose:<9.1%}{tight:<9.1%}{curve:.4f}"
            )
    return "\n".join(lines)
