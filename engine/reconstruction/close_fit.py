"""The close fit of an ear: every mode of the model, fitted to the surface network's maps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from ..ear.detail import detail_of_cage
from ..ear.ear_model import PARAMETER_COUNT, EarModel
from ..ear.window import Window
from ..fitting.evidence import Evidence
from ..fitting.fitter import Fit, fit_together
from ..fitting.map_evidence import MatchedCells, SurfaceMaps
from ..fitting.perspective import with_perspective
from ..geometry.arrays import Array
from ..geometry.camera import Pose, project
from ..geometry.gaussian import Gaussian
from .encode import Encoding
from .first_fit import ANGLE_SPREAD, ShapeEstimate
from .runtime import Runtime
from .surface import read_surface

_PASSES = ((0.98, 3), (1.02, -3))  # the zoom, and the turn in degrees, of each close-up
_TILT_SPREAD = 0.01
_STEPS = 3
_USUAL_SHARE = 0.3  # In full, the maps' noise is fitted too, and two real photos of one ear give less alike shapes.
_FEWEST_CELLS = 300
_MOST_DISAGREEMENT = 28  # degrees of azimuth, between the encoder and the surface network


@dataclass(frozen=True)
class MappedPhoto:
    """The surface network's maps of one photo, matched with the mesh."""

    photo: Image.Image
    window: Window
    pixels_per_mm: float
    maps: SurfaceMaps
    cells: MatchedCells

    @classmethod
    def of(
        cls,
        runtime: Runtime,
        model: EarModel,
        photo: Image.Image,
        encoding: Encoding,
        first: ShapeEstimate,
        number: int,
    ) -> "MappedPhoto | None":
        """Map the photo that has this number in the first fit. None means that its maps are of no use."""
        side = encoding.window.side
        pose = first.fits[number].pose
        window = Window.around(project(first.surface(model)[model.mesh.landmarks], pose, side), side)
        maps = read_surface(runtime, photo, [window.nudged(zoom, turn) for zoom, turn in _PASSES])
        cells = MatchedCells.of(model, side, maps, pose.scale)
        # Close up, a sliver of an ear looks much the same from the front as from behind. The encoder sees the head.
        agrees = abs(maps.angles[0] - encoding.code.pose.azimuth) < _MOST_DISAGREEMENT
        return cls(photo, window, pose.scale, maps, cells) if agrees and len(cells.points) >= _FEWEST_CELLS else None

    def seen_from(self, inverse_distance: float) -> "MappedPhoto":
        return replace(self, maps=replace(self.maps, inverse_distance=inverse_distance))

    def with_depth_doubted(self, factor: float) -> "MappedPhoto":
        maps = replace(self.maps, depth_errors=factor * self.maps.depth_errors)
        cells = MatchedCells.of(self.cells.model, self.window.side, maps, self.pixels_per_mm)
        return replace(self, maps=maps, cells=cells)

    def evidence(self, surface: Array, pose: Pose, share: float = 1.0) -> Evidence:
        evidence = self.cells.evidence(surface, pose, share)
        evidence = with_perspective(evidence, self.photo, pose.scale, self.maps.inverse_distance)
        return replace(evidence, angles=self.maps.angles, angle_spread=ANGLE_SPREAD, tilt_spread=_TILT_SPREAD)


def close_fit(
    runtime: Runtime,
    model: EarModel,
    photos: Sequence[Image.Image],
    encodings: Sequence[Encoding],
    first: ShapeEstimate,
) -> ShapeEstimate:
    """An estimate whose shape is in the model's full basis. If no photo's maps are of use, it is the first fit."""
    mapped: dict[int, MappedPhoto] = {}
    for number, (photo, encoding) in enumerate(zip(photos, encodings, strict=True)):
        if each := MappedPhoto.of(runtime, model, photo, encoding, first, number):
            mapped[number] = each
    if not mapped:
        return first

    starts = [in_full_basis(model, first.fits[number]) for number in mapped]
    fitted = fit_to_maps(model, list(mapped.values()), starts)
    fits = [Fit(each.pose, fitted[0].shape) for each in first.fits]
    covers = list(first.covers)
    for number, its_fit in zip(mapped, fitted, strict=True):
        fits[number] = its_fit
        covers[number] = mapped[number].cells.cover_of(model.dense_points)
    return replace(first, fits=fits, covers=covers)


def in_full_basis(model: EarModel, fitted: Fit) -> Fit:
    return Fit(fitted.pose, np.pad(fitted.shape, (0, len(model.full_basis.modes) - PARAMETER_COUNT)))


def fit_to_maps(
    model: EarModel,
    mapped: Sequence[MappedPhoto],
    starts: Sequence[Fit],
    steps: int = _STEPS,
    prior: Gaussian | None = None,
    shares: Array | None = None,
) -> list[Fit]:
    """`shares` says how much each photo's maps count."""
    counted = np.full(len(mapped), _USUAL_SHARE) if shares is None else shares

    def evidence_at(fits: Sequence[Fit]) -> list[Evidence]:
        """The cells' weights depend on how far they are missed."""
        surface = model.cage.subdivided(model.cage.points(fits[0].shape))
        return [
            each.evidence(surface, fitted.pose, share)
            for each, fitted, share in zip(mapped, fits, counted, strict=True)
        ]

    return fit_together(model.full_basis, evidence_at(starts), starts, steps, prior, redrawn=evidence_at)


def as_sliders_and_detail(model: EarModel, estimate: ShapeEstimate) -> ShapeEstimate:
    """The same ear, untangled, as 40 shape values and a detail that holds the rest."""
    if len(estimate.shape) == PARAMETER_COUNT:
        return estimate
    from ..ear.untangling import untangled  # It loads SciPy, which `--quality fast` does without.

    shape = estimate.shape[:PARAMETER_COUNT]
    cage = untangled(model.cage, model.cage.points(estimate.shape), sound=model.cage.mean)
    fits = [Fit(fitted.pose, shape) for fitted in estimate.fits]
    return replace(estimate, fits=fits, detail=detail_of_cage(model, shape, cage))
