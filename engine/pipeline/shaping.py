"""From sightings of one ear to its shape: a first fit to the encoder's points, then a close one to the surface maps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from ..geometry.arrays import Array
from ..geometry.camera import project
from ..model.detail import NO_DETAIL, detail_of_cage, detailed
from ..model.ear_model import PARAMETER_COUNT, EarModel
from .crop import Window
from .encode import Sighting
from .fit import Evidence, Fit, fit_together
from .map_evidence import MatchedCells
from .perspective import with_perspective
from .runtime import Runtime
from .surface_maps import SurfaceMaps, read_surface

# The encoder's points err together, so each counts for less than its own sigma says.
_SIGMA_WIDENING = 1.2
# The networks see the head round the ear, which the points do not.
ANGLE_SPREAD = (6.0, 5.0)
_TILT_SPREAD = 0.01
# The zoom and the turn in degrees of each close-up.
_PASSES = ((0.98, 3), (1.02, -3))
_CLOSE_FIT_STEPS = 3
_FEWEST_CELLS = 300
_MOST_DISAGREEMENT = 28  # degrees of azimuth


@dataclass(frozen=True)
class Shaped:
    fits: list[Fit]  # one for each photo, all of one shape
    detail: Array
    covers: list[Array]  # for each photo, the chance that each dense point is behind hair or jewellery

    def surface(self, model: EarModel) -> Array:
        return detailed(model, self.fits[0].shape, self.detail)


def first_fit(
    model: EarModel, sightings: Sequence[Sighting], has_dense_points: bool = True, photos: Sequence[Image.Image] = ()
) -> Shaped:
    """An imported model shares only its 55 landmarks with the encoder. `photos` lend their focal lengths."""
    vertices = model.encoded_points if has_dense_points else model.landmarks
    evidence = []
    for each in sightings:
        pixels, sigmas = each.points[: len(vertices)], _SIGMA_WIDENING * each.sigmas[: len(vertices)]
        flat = Evidence.flat(each.window.side, vertices, pixels, sigmas)
        evidence.append(replace(flat, angles=each.pose[:2], angle_spread=ANGLE_SPREAD))
    for number, photo in enumerate(photos):
        evidence[number] = with_perspective(evidence[number], photo, sightings[number].pose.scale, estimate=None)
    starts = [Fit(each.pose, np.zeros(len(model.modes))) for each in sightings]
    uncovered = [np.zeros(len(model.dense_points)) for _ in starts]
    return Shaped(fit_together(model, evidence, starts, steps=3), NO_DETAIL, uncovered)


def refined(
    runtime: Runtime, model: EarModel, photos: Sequence[Image.Image], sightings: Sequence[Sighting], shaped: Shaped
) -> Shaped:
    """The close fit, as 40 values and their detail."""
    fits, covers = close_fit(runtime, model, photos, sightings, shaped)
    if len(fits[0].shape) == PARAMETER_COUNT:
        return shaped
    shape = fits[0].shape[:PARAMETER_COUNT]
    cage = model.cage.untangled(model.full_cage(fits[0].shape), model.cage_mean)
    return Shaped([Fit(each.pose, shape) for each in fits], detail_of_cage(model, shape, cage), covers)


def close_fit(
    runtime: Runtime, model: EarModel, photos: Sequence[Image.Image], sightings: Sequence[Sighting], shaped: Shaped
) -> tuple[list[Fit], list[Array]]:
    """Each photo's fit in the model's full basis, and its cover. If no map is of use, the first fits stay."""
    side = sightings[0].window.side
    landmarks = shaped.surface(model)[model.landmarks]
    seen: dict[int, tuple[SurfaceMaps, MatchedCells]] = {}
    for number, (photo, fitted) in enumerate(zip(photos, shaped.fits, strict=True)):
        window = Window.around(project(landmarks, fitted.pose, side), side)
        windows = [replace(window, length=window.length * zoom, roll=window.roll + turn) for zoom, turn in _PASSES]
        maps = read_surface(runtime, photo, windows)
        cells = MatchedCells.of(model, side, maps, fitted.pose.scale)
        # Close up, a sliver of an ear looks much the same from the front as from behind. The encoder sees the head.
        agrees = abs(maps.angles[0] - sightings[number].pose.azimuth) < _MOST_DISAGREEMENT
        if agrees and len(cells.points) >= _FEWEST_CELLS:
            seen[number] = maps, cells
    if not seen:
        return shaped.fits, shaped.covers

    basis = model.full_basis
    values = np.r_[shaped.fits[0].shape, np.zeros(len(basis.modes) - PARAMETER_COUNT)]
    fits = [Fit(each.pose, values) for each in shaped.fits]
    for _ in range(_CLOSE_FIT_STEPS):
        surface = basis.vertices(values)
        views = []
        for number, (maps, cells) in seen.items():
            pose = fits[number].pose
            evidence = with_perspective(
                cells.evidence(surface, pose), photos[number], pose.scale, maps.inverse_distance
            )
            views.append(replace(evidence, angles=maps.angles, angle_spread=ANGLE_SPREAD, tilt_spread=_TILT_SPREAD))
        moved = dict(zip(seen, fit_together(basis, views, [fits[number] for number in seen], steps=1), strict=True))
        values = next(iter(moved.values())).shape
        fits = [moved.get(number, Fit(each.pose, values)) for number, each in enumerate(fits)]
    covers = [
        seen[number][1].cover_of(model.dense_points) if number in seen else cover
        for number, cover in enumerate(shaped.covers)
    ]
    return fits, covers
