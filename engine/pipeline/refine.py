"""Shows the refiner a close-up of the photo beside a drawing of the fit, and learns where each point should be."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from ..geometry.arrays import LUMA, Array, sigmoid, single
from ..geometry.camera import Pose, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import facing_viewer, rasterise
from ..model.ear_model import EarModel
from .crop import CROP_MARGIN, CROP_SIZE, Window
from .fit import Evidence
from .photo import crop
from .runtime import Runtime

HEIGHT, WIDTH, EAR_LENGTH = 144, 96, 124
IMAGE_CHANNELS, POINT_CHANNELS = 11, 8
_MARGIN = (HEIGHT - WIDTH) // 2
# Neighbouring points err together, so each counts for less than its own sharpness says.
_SIGMA_WIDENING = 2.0


@dataclass(frozen=True)
class CloseUp:
    """An upright right ear of EAR_LENGTH pixels, in the middle of a square whose sides are then cut off."""

    square: Window

    @classmethod
    def of(cls, window: Window) -> "CloseUp":
        return cls(replace(window, length=window.length * HEIGHT / EAR_LENGTH / CROP_MARGIN))

    @staticmethod
    def trim(square: Array) -> Array:
        return square[:, _MARGIN:-_MARGIN]

    def pose(self, in_photo: Pose) -> Pose:
        pose, zoom = self.square.pose_to_crop(in_photo), HEIGHT / CROP_SIZE
        return pose._replace(x=pose.x * zoom - _MARGIN, y=pose.y * zoom, scale=pose.scale * zoom)

    @property
    def to_photo(self) -> Array:
        """The 3 x 3 matrix for directions in the view frame."""
        matrix = np.eye(3) * self.square.zoom * CROP_SIZE / HEIGHT
        matrix[:2, :2] = self.square.matrix(HEIGHT)[:, :2]
        return matrix


def refiner_inputs(model: EarModel, image: Array, surface: Array, pose: Pose) -> tuple[Array, Array]:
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


def refine(
    runtime: Runtime, model: EarModel, photo: Image.Image, window: Window, surface: Array, pose: Pose
) -> tuple[Evidence, Array]:
    """Where the dense points of a (V, 3) surface at `pose` should be, and the chance that each is covered."""
    close_up = CloseUp.of(window)
    image = close_up.trim(crop(photo, close_up.square, HEIGHT))
    layers, points = refiner_inputs(model, image, surface, close_up.pose(pose))
    moves, sharpness, covered = runtime.run("refiner", layers, points=points)
    seen = to_view(surface[model.dense_points], pose, window.side) + moves @ close_up.to_photo.T
    sharpness = sharpness @ np.linalg.inv(close_up.to_photo) / _SIGMA_WIDENING
    return Evidence(window.side, model.dense_points, seen, sharpness), sigmoid(covered)
