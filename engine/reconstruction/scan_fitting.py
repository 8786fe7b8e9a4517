"""The whole path from a scan to its ears."""

from dataclasses import replace

import numpy as np

from ..ear.detail import Detail, detail_of_cage
from ..ear.ear import Ear
from ..ear.ear_model import PARAMETER_COUNT, EarModel
from ..ear.frames import canal_position, model_to_head
from ..ear.measures import height
from ..ear.record import ErrorBars
from ..ear.scanned_ear import SIDE_VIEW, ScannedEar
from ..fitting.registration import Registration, register
from ..fitting.scan_placement import Placement
from ..geometry.arrays import ramp
from ..geometry.blas_threads import one_blas_thread
from ..geometry.camera import Side
from ..geometry.transforms import affine
from ..inputs.scan import Scan
from .reconstructor import Reconstructor
from .runtime import Runtime
from .scan_search import QUICK_SURVEY, THOROUGH_SURVEY, find_placements
from .settings import MM_PER_UNIT, ScanSettings, check_height

# Anything can be wrapped in a free cage. An ear is also matched nearly all over, and by a likely shape.
_LEAST_COVERAGE = 0.6
_MOST_DISTANCE_MM = 0.35
_MOST_DEVIATIONS = 20.0  # the shape's Mahalanobis distance from the mean; a scanned ear's is about 8
_PLAUSIBLE_HEIGHTS_MM = (33.0, 95.0)  # from a newborn's to the largest adult's
_MOST_SIZE_RATIO = 1.6
_MOST_FURTHER_MM = 0.15
_WHOLE = 0.9  # of the pinna
_ADVICE = {
    "unit": "The ear's size fits neither mm, cm nor m, so it is assumed. Scale the scan to one of them.",
    "holes": "Part of the ear is missing from the scan, and comes from the model.",
}


@one_blas_thread()
def fit_scan(reconstructor: Reconstructor, scan: Scan, settings: ScanSettings) -> list[ScannedEar]:
    """The scan's ears, without its colours, the closest fit first."""
    model = reconstructor.model
    pairs = registered_ears(reconstructor.runtime, reconstructor.weights.encoders_model, model, scan, settings.side)
    error_bars = reconstructor.weights.error_bars.get("scan", {})
    return [_ear(model, placement.side, each, settings.unit, error_bars) for placement, each in pairs]


def registered_ears(
    runtime: Runtime, encoders_model: EarModel, model: EarModel, scan: Scan, side: Side | None = None
) -> list[tuple[Placement, Registration]]:
    """Each ear of the scan with `model` laid on it, the closest fit first."""
    for survey in (QUICK_SURVEY, THOROUGH_SURVEY):
        placements = find_placements(runtime, encoders_model, scan, survey)
        pairs = [(each, register(model, scan, each)) for each in placements if side in (None, each.side)]
        pairs.sort(key=lambda pair: pair[1].distance / max(pair[1].coverage, 0.01))
        ears: list[tuple[Placement, Registration]] = []
        for placement, registration in pairs:
            # From inside, an open scan of an ear looks a little like an ear of the other side.
            is_new = not any(placement.overlaps(other) for other, _ in ears)
            suits_the_best = not ears or _is_as_good(registration, best=ears[0][1])
            if is_new and _is_an_ear(registration) and suits_the_best:
                ears.append((placement, registration))
        if ears:
            return ears
    return []


def _is_an_ear(registration: Registration) -> bool:
    is_matched = registration.coverage > _LEAST_COVERAGE and registration.distance < _MOST_DISTANCE_MM
    return is_matched and bool(np.linalg.norm(registration.shape) < _MOST_DEVIATIONS)


def _is_as_good(registration: Registration, best: Registration) -> bool:
    """The ears of one scan are alike in size and in noise. A wrinkle that passes for an ear is not."""
    ratio = abs(np.linalg.det(registration.to_scan) / np.linalg.det(best.to_scan)) ** (1 / 3)
    is_alike = 1 / _MOST_SIZE_RATIO < ratio < _MOST_SIZE_RATIO
    return bool(is_alike and registration.distance < best.distance + _MOST_FURTHER_MM)


def _ear(
    model: EarModel, side: Side, registration: Registration, unit: str | None, error_bars: ErrorBars
) -> ScannedEar:
    # The canal entrance is every ear's origin.
    canal = model.mesh.parts["Canal"]
    shift = (model.cage.subdivided(registration.cage) - model.mean)[canal].mean(0)
    shape = registration.shape[:PARAMETER_COUNT]
    detail = Detail.of(model, shape, detail_of_cage(model, shape, registration.cage - shift))

    units_per_model_mm = float(np.linalg.norm(registration.to_scan[:3, 0]))
    model_height = height(model.mesh, model.vertices(shape) + detail.offsets)
    mm_per_unit = _mm_per_unit(units_per_model_mm * model_height, unit)
    size = units_per_model_mm * mm_per_unit if mm_per_unit else 1.0
    to_head = affine(size * model_to_head(side), canal_position(side))
    advice = []
    if mm_per_unit is None:
        advice.append(_ADVICE["unit"])
    if registration.coverage < _WHOLE:
        advice.append(_ADVICE["holes"])
    ear = replace(
        Ear.of_model(model, side, SIDE_VIEW, shape, detail, colour=np.zeros(PARAMETER_COUNT)),
        confidence=registration.coverage * ramp(2 * _MOST_DISTANCE_MM, 0, registration.distance),
        advice=" ".join(advice),
        size=size,
        is_measured=mm_per_unit is not None,
        error_bars=error_bars,
    )
    to_scan = registration.to_scan @ affine(np.eye(3), shift) @ np.linalg.inv(to_head)
    return ScannedEar.on_scan(ear, to_scan, registration.distance * size)


def _mm_per_unit(height_in_units: float, unit: str | None) -> float | None:
    """The given unit's length, else that of the unit which gives a plausible ear, else None."""
    if unit:
        check_height(height_in_units * MM_PER_UNIT[unit])
        return MM_PER_UNIT[unit]
    lowest, highest = _PLAUSIBLE_HEIGHTS_MM
    return next((factor for factor in MM_PER_UNIT.values() if lowest < factor * height_in_units < highest), None)
