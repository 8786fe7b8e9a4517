"""Close-ups for the surface network, with the maps that it should return."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ....ear.ear_model import EarModel
from ....ear.window import Window
from ....geometry.arrays import Array, single
from ....geometry.camera import to_view, view_axes
from ....reconstruction.close_up import CloseUp
from ....reconstruction.surface import FRAME, NORMAL, STRIDE
from ..drafts import Column, Draft, DraftedBatches, numbers_of, stacked
from ..renderer import render_fronts, vertex_normals
from .camera_faults import Cameras, Faults, random_faults
from .cuts import Cut, Cuts
from .scenes import WHOLE, Scene, Scenes, as_bytes, bent, blank_outside, random_bend
from .sources import EarPicker, Sources, pick

_SIZE = (FRAME.height, FRAME.width)
_MAP_SIZE = (FRAME.height // STRIDE, FRAME.width // STRIDE)
_LOOKALIKE_SHARE = 0.05
_REAL_SHARE = 0.25
_CUT_CLOSE_SHARE = 0.06
_FULL_COVER = 150  # of 255
_COLLAR_WEIGHT = 0.25
_COVERED_WEIGHT = 0.3
_CLEAN_SHARE = 0.3  # of the close-ups, which are as sharp as a good camera leaves them


class _Labels(NamedTuple):
    """The defaults are for something that is no ear, which teaches only the presence."""

    is_ear: Column = 0
    is_real: Column = 0
    relief_trust: Column = 0
    camera: Column = (0, 0, 0)
    camera_known: Column = (0, 0, 0)
    box: Column = WHOLE  # what the photo's edge leaves of the close-up


class _Mesh(NamedTuple):
    surface: Column  # (V, 3) mm in the model frame
    view_axes: Column  # (3, 3)
    in_view: Column  # (V, 3) pixels of the close-up, before it is bent


class _Sample(NamedTuple):
    scene: Scene
    faults: Faults
    labels: _Labels
    mesh: _Mesh | None = None
    cover: Cut | None = None  # Only a render's is known.


class SurfaceBatches(DraftedBatches):
    def __init__(self, sources: Sources, model: EarModel) -> None:
        self._sources = sources
        self._pick = EarPicker(sources.rendered_ears, sources.real_close_ups, _REAL_SHARE)
        self._triangles = model.mesh.triangles
        vertex_weights = np.ones(len(model.mean))
        vertex_weights[model.mesh.parts["Collar"]] = _COLLAR_WEIGHT
        self._uvs_and_weights = single(np.c_[model.mesh.charted.uvs, vertex_weights])

    def draft(self, rng: Generator, size: int) -> Draft:
        share = _LOOKALIKE_SHARE if self._sources.lookalikes else 0
        samples = [self._lookalike(rng) if rng.random() < share else self._ear(rng) for _ in range(size)]
        meshes = [sample.mesh for sample in samples if sample.mesh]
        return {
            "scenes": Scenes.of([sample.scene for sample in samples]),
            "cameras": Cameras.of([sample.faults for sample in samples], _SIZE),
            "labels": stacked([sample.labels for sample in samples]),
            "with_mesh": numbers_of(sample.mesh for sample in samples),
            "meshes": stacked(meshes) if meshes else None,
            "with_cover": numbers_of(sample.cover for sample in samples),
            "covers": Cuts.of([sample.cover for sample in samples if sample.cover]),
            "triangles": self._triangles.astype(np.int64),
            "uvs_and_weights": self._uvs_and_weights.copy(),
        }

    def develop(self, draft: Draft) -> dict[str, Tensor]:
        labels = draft["labels"]
        pictures = draft["cameras"].spoil(draft["scenes"].pictures(_SIZE))
        layers = pictures.new_zeros(len(pictures), NORMAL.stop + 1, *_MAP_SIZE)
        if len(draft["with_mesh"]):
            layers.index_copy_(0, draft["with_mesh"], _true_layers(draft))
        cover = pictures.new_zeros(len(pictures), *_MAP_SIZE)
        if len(draft["with_cover"]):
            known = draft["covers"].pictures(_MAP_SIZE)[:, 0] / _FULL_COVER
            cover.index_copy_(0, draft["with_cover"], known.clamp(max=1))
        weights = layers[:, -1] * (1 - (1 - _COVERED_WEIGHT) * cover)
        is_real = labels.is_real[:, None, None]
        return {
            "images": as_bytes(blank_outside(pictures, labels.box)),
            "is_ear": labels.is_ear,
            "maps": layers[:, :-1],
            "weights": weights,
            "cover": cover - is_real,  # -1 where it is unknown
            "relief_trust": labels.relief_trust,
            "pixel_weights": (weights > 0.9) * is_real,
            "camera": labels.camera,
            "camera_known": labels.camera_known,
        }

    def _lookalike(self, rng: Generator) -> _Sample:
        lookalike = pick(rng, self._sources.lookalikes)
        close_up = CloseUp.of(lookalike.jittered(rng), FRAME)
        scene = Scene(Cut.of(lookalike.image, _matrix_of(close_up), _SIZE).antialiased())
        return _Sample(scene, random_faults(rng, _SIZE, coarsest=1.05), _Labels())

    def _ear(self, rng: Generator) -> _Sample:
        picture, ear = self._pick(rng)
        is_real = picture.cover is None
        true = ear.window
        x, y = true.centre + rng.normal(0, 0.02 * true.length, 2)
        window = Window(x, y, true.length * rng.normal(1, 0.035), true.roll + rng.normal(0, 5), true.side)
        close_up = CloseUp.of(window, FRAME)
        matrix = _matrix_of(close_up)
        scene = self._sources.backdrop(rng, _SIZE).with_figure(picture.image, matrix, _SIZE)
        cover = None
        if picture.cover is None:
            scene = scene._replace(bend=random_bend(rng, reach=2.0))
        else:
            cover = Cut.of(picture.cover[..., None], matrix * [STRIDE, STRIDE, 1], _MAP_SIZE)

        is_clean = rng.random() < _CLEAN_SHARE or true.length < FRAME.ear_length / 2
        faults = random_faults(rng, _SIZE, coarsest=1.05 if is_clean else rng.choice([1.6, 4.5]))
        box = WHOLE
        if rng.random() < _CUT_CLOSE_SHARE:
            box = rng.uniform(-15, 25, 4) * [1, 1, -1, -1] + [0, 0, FRAME.width, FRAME.height]

        pose = close_up.pose(ear.pose)
        surface = single(ear.surface)
        labels = _Labels(
            is_ear=1,
            is_real=is_real,
            relief_trust=_relief_trust(is_real, ear.has_depth),
            camera=(pose.azimuth, pose.elevation, pose.inverse_distance),
            camera_known=(ear.has_depth, ear.has_depth, not is_real),
            box=box,
        )
        return _Sample(scene, faults, labels, _Mesh(surface, view_axes(*pose.angles), to_view(surface, pose)), cover)


def _matrix_of(close_up: CloseUp) -> Array:
    """From the close-up's pixels to the picture's."""
    return close_up.square.matrix(FRAME.height) @ np.array([[1, 0, FRAME.margin], [0, 1, 0], [0, 0, 1]])


def _true_layers(draft: Draft) -> Tensor:
    """For each mesh, the (7, H, W) UVs, depths and normals, and how much each cell counts."""
    meshes = draft["meshes"]
    triangles = draft["triangles"]
    depths = meshes.in_view[..., 2:]
    pixels = bent(meshes.in_view[..., :2], draft["scenes"].bends[draft["with_mesh"]], _SIZE)
    normals = vertex_normals(meshes.surface, triangles) @ meshes.view_axes.mT
    uvs, weights = draft["uvs_and_weights"].expand(len(normals), -1, -1).split(2, dim=2)
    in_cells = torch.cat([pixels, depths], 2) / STRIDE
    layers = render_fronts(in_cells, torch.cat([uvs, depths, normals, weights], 2), triangles, _MAP_SIZE)
    layers[:, NORMAL] /= layers[:, NORMAL].square().sum(1, keepdim=True).sqrt().clamp(min=1e-12)
    return layers


def _relief_trust(is_real: bool, has_depth: bool) -> float:
    """A photo's relief is model-labelled, and counts for less than a render's. From one view it hardly counts."""
    if not is_real:
        return 1.0
    return 0.5 if has_depth else 0.1
