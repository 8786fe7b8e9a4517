"""From sightings of one ear to its shape: a first fit, then passes of the refiner, each followed by a closer fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from ..geometry.arrays import Array, single
from ..geometry.camera import to_view, view_axes
from ..model.detail import NO_DETAIL, bump_centres, bumps, detailed, without_folds
from ..model.ear_model import EarModel
from .encode import Sighting
from .fit import Evidence, Fit, fit_together
from .refine import refine
from .runtime import Runtime

# The encoder's points err together, so each counts for less than its own sigma says.
_SIGMA_WIDENING = 1.2
# The encoder sees the head round the ear, which the points do not.
_ANGLE_SPREAD = (6.0, 5.0)
# Each mode spans a hundred points or more, which err together, above all in depth. What this leaves goes to the detail.
_SHAPE_TRUST = np.array([[0.25], [0.25], [0.1]])
_DETAIL_SD_MM = 0.6
_CANAL_SD_MM = 0.02
# The zoom and the turn of each pass's close-up. They differ, so that the passes do not repeat one mistake.
_PASSES = ((1.0, 0), (0.97, 3), (1.03, -3))


@dataclass(frozen=True)
class Shaped:
    fits: list[Fit]  # one for each photo, all of one shape
    detail: Array
    covers: list[Array]  # for each photo, the chance that each dense point is behind hair or jewellery

    def surface(self, model: EarModel) -> Array:
        return detailed(model, self.fits[0].shape, self.detail)


def first_fit(model: EarModel, sightings: Sequence[Sighting], is_encoders_model: bool = True) -> Shaped:
    """Another model shares only its 55 landmarks with the encoder."""
    vertices = model.encoded_points if is_encoders_model else model.landmarks
    evidence = []
    for each in sightings:
        pixels, sigmas = each.points[: len(vertices)], _SIGMA_WIDENING * each.sigmas[: len(vertices)]
        flat = Evidence.flat(each.window.side, vertices, pixels, sigmas)
        evidence.append(replace(flat, angles=each.pose[:2], angle_spread=_ANGLE_SPREAD))
    starts = [Fit(each.pose, each.shape * is_encoders_model) for each in sightings]
    return Shaped(
        fit_together(model, evidence, starts, steps=3), NO_DETAIL, [np.zeros(len(model.dense_points)) for _ in starts]
    )


def refined(
    runtime: Runtime, model: EarModel, photos: Sequence[Image.Image], sightings: Sequence[Sighting], shaped: Shaped
) -> Shaped:
    for zoom, turn in _PASSES:
        surface, evidence, covers = shaped.surface(model), [], []
        for photo, sighting, fitted in zip(photos, sightings, shaped.fits, strict=True):
            window = sighting.ear_window
            window = replace(window, length=window.length * zoom, roll=window.roll + turn)
            seen, cover = refine(runtime, model, photo, window, surface, fitted.pose)
            evidence.append(replace(seen, angles=sighting.pose[:2], angle_spread=_ANGLE_SPREAD))
            covers.append(cover)
        broad = [replace(each, sharpness=each.sharpness * _SHAPE_TRUST) for each in evidence]
        fits = fit_together(model, broad, shaped.fits, steps=2)
        shaped = Shaped(fits, fit_detail(model, evidence, fits), covers)
    return shaped


def fit_detail(model: EarModel, views: Sequence[Evidence], fits: Sequence[Fit]) -> Array:
    """Gaussian process regression of what the fits still miss of the dense points. The canal stays put."""
    surface = model.vertices(fits[0].shape)
    points, centres = surface[model.dense_points], bump_centres(model, surface)
    precision, pull = np.zeros((len(points), 3, 3)), np.zeros((len(points), 3))
    for view, fitted in zip(views, fits, strict=True):
        sharpness, miss = view.weigh(to_view(points, fitted.pose, view.side))
        per_mm = sharpness @ (fitted.pose.scale * view_axes(*fitted.pose[:3], view.side))
        precision += per_mm.swapaxes(1, 2) @ per_mm
        pull += np.einsum("nij,nik,nk->nj", per_mm, sharpness, miss)

    heights, at_canal = bumps(points, centres), bumps(surface[model.parts["Canal"]], centres).mean(0) / _CANAL_SD_MM
    prior = (bumps(centres, centres) + 0.02 * np.eye(len(centres))) / _DETAIL_SD_MM**2 + np.outer(at_canal, at_canal)
    blocks = {(i, j): heights.T * single(precision[:, i, j]) @ heights for i in range(3) for j in range(i + 1)}
    curvature = np.block([[blocks[max(i, j), min(i, j)] + (i == j) * prior for j in range(3)] for i in range(3)])
    detail = np.linalg.solve(curvature, (pull.T @ heights).ravel()).reshape(3, -1).T
    return without_folds(model, surface, detail)
