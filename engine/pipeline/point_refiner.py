"""Runs the refiner that release 0.1's weights hold in place of a surface network.

It is shown a close-up beside a drawing of the fit, and says where each dense point should be. What the modes then miss
becomes Gaussian bumps.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from ..geometry.arrays import LUMA, Array, sigmoid, single
from ..geometry.camera import Pose, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import facing_viewer, rasterise
from ..model.bumps import bump_centres, bumps, without_folds
from ..model.ear_model import EarModel
from .close_up import CloseUp, Frame
from .crop import Window
from .encode import Sighting
from .fit import Evidence, Fit, fit_together
from .photo import crop
from .runtime import Runtime
from .shaping import ANGLE_SPREAD, Shaped

_FRAME = Frame(height=144, width=96, ear_length=124)
HEIGHT, WIDTH, _ = _FRAME
# Neighbouring points err together, so each counts for less than its own sharpness says.
_SIGMA_WIDENING = 2.0
# Each mode spans a hundred points or more, which err together, above all in depth. What this leaves goes to the detail.
_SHAPE_TRUST = np.array([[0.25], [0.25], [0.1]])
_DETAIL_SD_MM = 0.6
_CANAL_SD_MM = 0.02
# The zoom and the turn of each pass's close-up. They differ, so that the passes do not repeat one mistake.
_PASSES = ((1.0, 0), (0.97, 3), (1.03, -3))


def refined_by_points(
    runtime: Runtime, model: EarModel, photos: Sequence[Image.Image], sightings: Sequence[Sighting], shaped: Shaped
) -> Shaped:
    for zoom, turn in _PASSES:
        surface, evidence, covers = shaped.surface(model), [], []
        for photo, sighting, fitted in zip(photos, sightings, shaped.fits, strict=True):
            window = sighting.ear_window
            window = replace(window, length=window.length * zoom, roll=window.roll + turn)
            seen, cover = _refine(runtime, model, photo, window, surface, fitted.pose)
            evidence.append(replace(seen, angles=sighting.pose[:2], angle_spread=ANGLE_SPREAD))
            covers.append(cover)
        broad = [replace(each, root_information=each.root_information * _SHAPE_TRUST) for each in evidence]
        fits = fit_together(model, broad, shaped.fits, steps=2)
        shaped = Shaped(fits, _fit_bumps(model, evidence, fits), covers)
    return shaped


def _fit_bumps(model: EarModel, views: Sequence[Evidence], fits: Sequence[Fit]) -> Array:
    """Gaussian process regression of what the fits still miss of the dense points. The canal stays put."""
    surface = model.vertices(fits[0].shape)
    points, centres = surface[model.dense_points], bump_centres(model, surface)
    precision, pull = np.zeros((len(points), 3, 3)), np.zeros((len(points), 3))
    for view, fitted in zip(views, fits, strict=True):
        sharpness, miss, _ = view.weigh(to_view(points, fitted.pose, view.side))
        per_mm = sharpness @ (fitted.pose.scale * view_axes(*fitted.pose[:3], view.side))
        precision += per_mm.swapaxes(1, 2) @ per_mm
        pull += np.einsum("nij,nik,nk->nj", per_mm, sharpness, miss)

    heights, at_canal = bumps(points, centres), bumps(surface[model.parts["Canal"]], centres).mean(0) / _CANAL_SD_MM
    prior = (bumps(centres, centres) + 0.02 * np.eye(len(centres))) / _DETAIL_SD_MM**2 + np.outer(at_canal, at_canal)
    blocks = {(i, j): heights.T * single(precision[:, i, j]) @ heights for i in range(3) for j in range(i + 1)}
    curvature = np.block([[blocks[max(i, j), min(i, j)] + (i == j) * prior for j in range(3)] for i in range(3)])
    detail = np.linalg.solve(curvature, (pull.T @ heights).ravel()).reshape(3, -1).T
    return without_folds(model, surface, detail)


def _refiner_inputs(model: EarModel, image: Array, surface: Array, pose: Pose) -> tuple[Array, Array]:
    """The (HEIGHT, WIDTH, 11) photo and drawing, and the (N, 8) description of each dense point, its pixel first."""
    view = to_view(surface, pose)
    normals = vertex_normals(surface, model.triangles) @ single(view_axes(*pose[:3]).T)
    depth = (view[:, 2:] - view[model.dense_points, 2].mean()) / 16
    lightness = model.colour_mean @ LUMA
    is_pinna = np.full(len(surface), 0.5, np.float32)
    is_pinna[model.pinna] = 1.5
    layers = np.c_[depth, is_pinna, normals, 4 * model.uvs - 2, 6 * lightness / lightness.mean() - 6]
    fragments = rasterise(view, facing_viewer(view, model.triangles), HEIGHT, WIDTH)
    drawing = fragments.image(fragments.interpolate(single(layers)))

    # Skin tone and exposure say nothing of shape.
    skin = single(image[drawing[..., 1] > 1][::3] if len(fragments.pixels) > 99 else image[0])
    photo = np.tanh((image - skin.mean(0)) / (3 * ((skin @ LUMA).std() + 4))) * 3

    points = model.dense_points
    column, row = np.clip(view[points, :2], 0, [WIDTH - 1, HEIGHT - 1]).astype(int).T
    hidden = np.tanh(4 * (drawing[row, column, 0] - depth[points, 0]))
    angles = np.broadcast_to([pose.azimuth / 30 - 1, pose.elevation / 15], (len(points), 2))
    return single(np.dstack([photo, drawing])), single(np.c_[view[points, :2], normals[points], hidden, angles])


def _refine(
    runtime: Runtime, model: EarModel, photo: Image.Image, window: Window, surface: Array, pose: Pose
) -> tuple[Evidence, Array]:
    """Where the dense points of a (V, 3) surface at `pose` should be, and the chance that each is covered."""
    close_up = CloseUp.of(window, _FRAME)
    image = close_up.trim(crop(photo, close_up.square, HEIGHT))
    layers, points = _refiner_inputs(model, image, surface, close_up.pose(pose))
    moves, sharpness, covered = runtime.run("refiner", layers, points=points)
    seen = to_view(surface[model.dense_points], pose, window.side) + moves @ close_up.to_photo.T
    sharpness = sharpness @ np.linalg.inv(close_up.to_photo) / _SIGMA_WIDENING
    return Evidence(window.side, model.dense_points, seen, sharpness), sigmoid(covered)
