"""Close-ups for the surface network, with the maps that it should return."""

import cv2
import numpy as np
from numpy.random import Generator

from ....ear.ear_model import EarModel
from ....ear.window import Window
from ....geometry.arrays import Array, single, unit
from ....geometry.camera import Pose, to_view, view_axes
from ....geometry.mesh import vertex_normals
from ....geometry.raster import facing_viewer, rasterise
from ....reconstruction.close_up import CloseUp
from ....reconstruction.surface import FRAME, NORMAL, STRIDE
from ...synthetic.camera_faults import spoil
from ..warp import warp
from .placing import bend, blank_outside, place, square_of
from .sources import EarPicker, Sources, pick

_LOOKALIKE_SHARE = 0.05
_REAL_SHARE = 0.25
_CUT_CLOSE_SHARE = 0.06
_FULL_COVER = 150  # of 255
_COLLAR_WEIGHT = 0.25
_COVERED_WEIGHT = 0.3
_CLEAN_SHARE = 0.3  # of the close-ups, which are as sharp as a good camera leaves them


class SurfaceBatches:
    def __init__(self, sources: Sources, model: EarModel) -> None:
        self._sources = sources
        self._model = model
        self._pick = EarPicker(sources.rendered_ears, sources.real_close_ups, _REAL_SHARE)
        self._vertex_weights = np.ones((len(model.mean), 1), np.float32)
        self._vertex_weights[model.mesh.parts["Collar"]] = _COLLAR_WEIGHT

    def __call__(self, rng: Generator, size: int) -> dict[str, Array]:
        share = _LOOKALIKE_SHARE if self._sources.lookalikes else 0
        samples = [self._lookalike(rng) if rng.random() < share else self._ear(rng) for _ in range(size)]
        return {name: np.array([sample[name] for sample in samples]) for name in samples[0]}

    def _lookalike(self, rng: Generator) -> dict[str, Array]:
        """Something that is no ear. It teaches only the presence."""
        lookalike = pick(rng, self._sources.lookalikes)
        close_up = CloseUp.of(lookalike.jittered(rng), FRAME)
        image = close_up.trim(square_of(lookalike.image, close_up.square.matrix(FRAME.height), FRAME.height))
        nothing = np.zeros((FRAME.height // STRIDE, FRAME.width // STRIDE), np.float32)
        return {
            "images": spoil(rng, image, coarsest=1.05),
            "is_ear": single(0),
            "maps": np.stack([nothing] * 6),
            "weights": nothing,
            "cover": nothing,
            "relief_trust": single(0),
            "pixel_weights": nothing,
            "camera": np.zeros(3, np.float32),
            "camera_known": np.zeros(3, np.float32),
        }

    def _ear(self, rng: Generator) -> dict[str, Array]:
        picture, ear = self._pick(rng)
        is_real = picture.cover is None
        true = ear.window
        x, y = true.centre + rng.normal(0, 0.02 * true.length, 2)
        window = Window(x, y, true.length * rng.normal(1, 0.035), true.roll + rng.normal(0, 5), true.side)
        close_up = CloseUp.of(window, FRAME)
        backdrop = self._sources.backdrop(rng, FRAME.height)
        image = close_up.trim(
            place(picture.image, close_up.square.matrix(FRAME.height), backdrop, cv2.BORDER_REPLICATE)
        )

        pose = close_up.pose(ear.pose)
        surface = single(ear.surface)
        in_view = to_view(surface, pose)
        if is_real:
            image, in_view = bend(rng, image, in_view, reach=2.0)
        is_clean = rng.random() < _CLEAN_SHARE or true.length < FRAME.ear_length / 2
        image = spoil(rng, image, coarsest=1.05 if is_clean else rng.choice([1.6, 4.5]))
        if rng.random() < _CUT_CLOSE_SHARE:
            blank_outside(image, rng.uniform(-15, 25, 2), [FRAME.width, FRAME.height] - rng.uniform(-15, 25, 2))

        maps, weights = self._true_maps(surface, in_view, pose)
        cover = np.full(weights.shape, -1, np.float32)  # A photo's is unknown.
        if picture.cover is not None:
            cover = _cover_map(picture.cover, close_up)
            weights = weights * (1 - (1 - _COVERED_WEIGHT) * cover)
        return {
            "images": image,
            "is_ear": single(1),
            "maps": maps,
            "weights": weights,
            "cover": cover,
            "relief_trust": single(_relief_trust(is_real, ear.has_depth)),
            "pixel_weights": single(weights > 0.9) if is_real else np.zeros(weights.shape, np.float32),
            "camera": single([pose.azimuth, pose.elevation, pose.inverse_distance]),
            "camera_known": single([ear.has_depth, ear.has_depth, not is_real]),
        }

    def _true_maps(self, surface: Array, in_view: Array, pose: Pose) -> tuple[Array, Array]:
        """The (6, H, W) UVs, depths and normals, and how much each of the (H, W) cells counts."""
        mesh = self._model.mesh
        normals = vertex_normals(surface, mesh.triangles) @ single(view_axes(*pose.angles).T)
        values = np.c_[mesh.charted.uvs, in_view[:, 2], normals, self._vertex_weights]
        in_cells = in_view / STRIDE
        triangles = facing_viewer(in_cells, mesh.triangles)
        fragments = rasterise(in_cells, triangles, FRAME.height // STRIDE, FRAME.width // STRIDE)
        layers = fragments.image(fragments.interpolate(single(values)))
        layers[..., NORMAL] = unit(layers[..., NORMAL])
        return layers[..., :-1].transpose(2, 0, 1), layers[..., -1]


def _cover_map(cover: Array, close_up: CloseUp) -> Array:
    """A picture's bytes of cover, as values from 0 to 1 for the close-up's cells."""
    rows = FRAME.height // STRIDE
    margin = FRAME.margin // STRIDE
    square = single(warp(cover, close_up.square.matrix(rows), rows))
    return np.minimum(square[:, margin:-margin] / _FULL_COVER, 1)


def _relief_trust(is_real: bool, has_depth: bool) -> float:
    """A photo's relief is model-labelled, and counts for less than a render's. From one view it hardly counts."""
    if not is_real:
        return 1.0
    return 0.5 if has_depth else 0.1
