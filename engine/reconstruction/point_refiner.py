"""Runs the refiner that release 0.1's weights hold in place of a surface network.

It is shown a close-up beside a drawing of the fit, and says where each dense point should be. What the modes then miss
becomes Gaussian bumps.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from ..ear.bumps import bump_centres, bump_heights, without_folds
from ..ear.ear_model import EarModel
from ..ear.window import Window
from ..fitting.evidence import Evidence
from ..fitting.fitter import Fit, fit_together
from ..geometry.arrays import LUMA, Array, sigmoid, single
from ..geometry.camera import Pose, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import facing_viewer, rasterise
from .close_up import CloseUp, Frame
from .encode import Encoding
from .first_fit import ANGLE_SPREAD, ShapeEstimate
from .runtime import Runtime

_FRAME = Frame(height=144, width=96, ear_length=124)
_SIGMA_WIDENING = 2.0  # Neighbouring points err together, so each counts for less than the refiner says.
# Each mode spans a hundred points or more, which err together, above all in depth. What this leaves goes to the detail.
_SHAPE_TRUST = np.array([[0.25], [0.25], [0.1]])
_DETAIL_SD_MM = 0.6
_KERNEL_JITTER = 0.02
_CANAL_SD_MM = 0.02
# The zoom and the turn of each pass's close-up. They differ, so that the passes do not repeat one mistake.
_PASSES = ((1.0, 0), (0.97, 3), (1.03, -3))


def refine_by_points(
    runtime: Runtime,
    model: EarModel,
    photos: Sequence[Image.Image],
    encodings: Sequence[Encoding],
    estimate: ShapeEstimate,
) -> ShapeEstimate:
    for zoom, turn in _PASSES:
        surface = estimate.surface(model)
        views = []
        covers = []
        for photo, encoding, fitted in zip(photos, encodings, estimate.fits, strict=True):
            window = encoding.ear_window.nudged(zoom, turn)
            evidence, cover = _run_refiner(runtime, model, photo, window, surface, fitted.pose)
            views.append(replace(evidence, angles=encoding.code.pose.angles[:2], angle_spread=ANGLE_SPREAD))
            covers.append(cover)
        loosened = [replace(view, root_information=view.root_information * _SHAPE_TRUST) for view in views]
        fits = fit_together(model.slider_basis, loosened, estimate.fits, steps=2)
        estimate = ShapeEstimate(fits, _fit_bumps(model, views, fits), covers)
    return estimate


def _run_refiner(
    runtime: Runtime, model: EarModel, photo: Image.Image, window: Window, surface: Array, pose: Pose
) -> tuple[Evidence, Array]:
    """Where the dense points of a (V, 3) surface at `pose` should be, and the chance that each is covered."""
    close_up = CloseUp.of(window, _FRAME)
    layers, descriptions = _refiner_inputs(model, close_up.cut_from(photo), surface, close_up.pose(pose))
    moves, root_information, cover_logits = runtime.run("refiner", layers, points=descriptions)
    evidence = Evidence(
        side=window.side,
        vertices=model.dense_points,
        points=to_view(surface[model.dense_points], pose, window.side) + moves @ close_up.to_photo.T,
        root_information=root_information @ np.linalg.inv(close_up.to_photo) / _SIGMA_WIDENING,
    )
    return evidence, sigmoid(cover_logits)


def _refiner_inputs(model: EarModel, image: Array, surface: Array, pose: Pose) -> tuple[Array, Array]:
    """The (H, W, 11) photo and drawing, and an (N, 8) description of each dense point, its pixel first.

    Every scaling here is one that the released refiner was trained with.
    """
    mesh = model.mesh
    points = model.dense_points
    in_view = to_view(surface, pose)
    normals = vertex_normals(surface, mesh.triangles) @ single(view_axes(*pose.angles).T)
    depth = (in_view[:, 2:] - in_view[points, 2].mean()) / 16
    lightness = model.colour.mean @ LUMA
    region = np.full(len(surface), 0.5, np.float32)
    region[mesh.pinna] = 1.5
    layers = np.c_[depth, region, normals, 4 * mesh.charted.uvs - 2, 6 * lightness / lightness.mean() - 6]
    fragments = rasterise(in_view, facing_viewer(in_view, mesh.triangles), _FRAME.height, _FRAME.width)
    drawing = fragments.image(fragments.interpolate(single(layers)))

    # Skin tone and exposure say nothing of shape.
    is_pinna = drawing[..., 1] > 1
    skin = single(image[is_pinna][::3] if len(fragments.pixels) > 99 else image[0])
    photo = np.tanh((image - skin.mean(0)) / (3 * ((skin @ LUMA).std() + 4))) * 3

    column, row = np.clip(in_view[points, :2], 0, [_FRAME.width - 1, _FRAME.height - 1]).astype(int).T
    occlusion = np.tanh(4 * (drawing[row, column, 0] - depth[points, 0]))
    angles = np.broadcast_to([pose.azimuth / 30 - 1, pose.elevation / 15], (len(points), 2))
    descriptions = np.c_[in_view[points, :2], normals[points], occlusion, angles]
    return single(np.dstack([photo, drawing])), single(descriptions)


def _fit_bumps(model: EarModel, views: Sequence[Evidence], fits: Sequence[Fit]) -> Array:
    """The (B, 3) moves of the bumps, by Gaussian process regression of what the fits miss. The canal stays put."""
    surface = model.vertices(fits[0].shape)
    points = surface[model.dense_points]
    centres = bump_centres(model, surface)

    # What the views say of each dense point's move in the model frame, in information form.
    information = np.zeros((len(points), 3, 3))
    pulls = np.zeros((len(points), 3))
    for view, fitted in zip(views, fits, strict=True):
        residuals = view.residuals(to_view(points, fitted.pose, view.side))
        jacobians = residuals.root_information @ (fitted.pose.scale * view_axes(*fitted.pose.angles, view.side))
        information += jacobians.swapaxes(1, 2) @ jacobians
        pulls += np.einsum("nij,nik,nk->nj", jacobians, residuals.root_information, residuals.misses)

    heights = bump_heights(points, centres)
    at_canal = bump_heights(surface[model.mesh.parts["Canal"]], centres).mean(0) / _CANAL_SD_MM
    kernel = bump_heights(centres, centres) + _KERNEL_JITTER * np.eye(len(centres))
    prior = kernel / _DETAIL_SD_MM**2 + np.outer(at_canal, at_canal)

    # The Hessian has a (B, B) block for each pair of axes.
    blocks = {}
    for first in range(3):
        for second in range(first + 1):
            block = heights.T * single(information[:, first, second]) @ heights
            blocks[first, second] = blocks[second, first] = block + prior if first == second else block
    hessian = np.block([[blocks[first, second] for second in range(3)] for first in range(3)])
    moves = np.linalg.solve(hessian, (pulls.T @ heights).ravel()).reshape(3, -1).T
    return without_folds(model, surface, moves)
