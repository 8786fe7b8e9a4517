"""Reads an ear's colours off the photo, and fits the colour model to them."""

import numpy as np
from PIL import Image

from ..geometry.arrays import Array, single, smoothstep
from ..geometry.camera import Pose, Side, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import unoccluded
from ..model.ear_model import EarModel
from .crop import CROP_SIZE, Window
from .photo import crop

_SAMPLE_SIZE = 160
_EVERY_NTH_VERTEX = 3
# Far more than a photo's own noise, because neighbouring vertices do not err independently.
_NOISE = 0.3
_OUTLIER_DISTANCE = 0.1


def sample_colours(model: EarModel, photo: Image.Image, vertices: Array, pose: Pose, side: Side) -> tuple[Array, Array]:
    """The (V, 3) sRGB colour under each vertex, and how far each can be trusted to be that vertex's skin."""
    view = to_view(vertices, pose, side)
    window = Window.around(view[model.landmarks, :2], side)
    column, row = np.clip(window.to_crop(view[:, :2]) * _SAMPLE_SIZE / CROP_SIZE, 0, _SAMPLE_SIZE - 1).astype(int).T
    colours = crop(photo, window, _SAMPLE_SIZE)[row, column] / np.float32(255)

    # At the outline, a small error of fit would pick up the background. The collar is often under hair.
    facing = vertex_normals(vertices, model.triangles) @ view_axes(pose.azimuth, pose.elevation)[2]
    in_frame = ((view[:, :2] > 1) & (view[:, :2] < np.array(photo.size) - 1)).all(1)
    trust = smoothstep(0.25, 0.65, facing) * unoccluded(view, model.triangles, 80, 1.5) * in_frame
    trust[model.parts["Collar"]] = trust[model.parts["Back"]] = 0
    return colours, trust


def fit_colour(model: EarModel, samples: list[tuple[Array, Array]], start: Array) -> Array:
    """The 40 values for some photos' sampled colours. Reweighted ridge regression passes over hair and earrings."""
    weights = np.array([trust for _, trust in samples]) + 1e-9
    colours, trust = np.einsum("pv,pvc->vc", weights / weights.sum(0), [each for each, _ in samples]), weights.max(0)
    used = np.flatnonzero(trust > 0.05)[::_EVERY_NTH_VERTEX]
    if len(used) == 0:
        return start
    modes = model.colour_modes[:, used].reshape(len(model.colour_modes), -1)
    wanted, values = single(colours - model.colour_mean)[used].ravel(), start
    for tolerance in (4 * _OUTLIER_DISTANCE, _OUTLIER_DISTANCE, _OUTLIER_DISTANCE):
        miss = np.linalg.norm((wanted - single(values) @ modes).reshape(-1, 3), axis=1)
        weighted = modes * (trust[used] / (1 + (miss / tolerance) ** 2)).repeat(3).astype(np.float32)
        values = np.linalg.solve(weighted @ modes.T + _NOISE**2 * np.eye(len(modes)), weighted @ wanted)
    return values
