"""Renders one random head, and labels the ears that show."""

from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from ..geometry.arrays import Array, linear_to_srgb, single, smoothstep
from ..geometry.camera import SIDES, Pose, Side, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import Fragments, facing_viewer, rasterise
from ..geometry.subdivision import catmull_clark
from ..model.ear_model import PARAMETER_COUNT, EarModel
from ..modelling.ict import IctHead
from .accessories import add_accessories
from .hair import Hair, falling_strands, sample_hair, strand_texture
from .head import HeadRig
from .light import Lighting, LightRig
from .noise import blotches, log_uniform, waves
from .picture import EarLabel, Picture
from .skin import SkinPainter

Framing = Literal["ear", "head"]
# The picture's side in pixels and in mm, and the point at its middle.
_FRAMINGS = {"ear": (208, 102.0, (-8, 3, 6)), "head": (176, 310.0, (5, 0, -55))}
_OVERSAMPLING = 4 / 3


class Studio:
    """Pictures are upright and favour the right ear. Training turns, mirrors and spoils them (see `camera_faults`)."""

    def __init__(self, model: EarModel, further_modes: Array, ict: IctHead) -> None:
        self._model, self._further_modes, self._rig = model, further_modes, HeadRig(model, ict)
        self._subdivide = catmull_clark(model.cage_faces)[0].astype(np.float32)
        self._lights, self._painter = LightRig(self._rig), SkinPainter(self._rig)

    def render(self, rng: Generator, framing: Framing) -> Picture:
        rig, (size, span, middle) = self._rig, _FRAMINGS[framing]
        ear, ear_size = self._random_ear(rng), rng.uniform(0.88, 1.15)
        vertices, canals = rig.assemble(rng.normal(size=len(rig.ict.modes)), ear_size * ear)
        hair = sample_hair(rng, rig)
        normals = vertex_normals(vertices, rig.triangles)
        vertices += hair.thickness * normals

        azimuth = rng.choice([rng.uniform(-30, 10), rng.uniform(-5, 60), rng.uniform(45, 84)], p=[0.13, 0.67, 0.2])
        canvas = round(size * _OVERSAMPLING)
        camera = Pose(azimuth, rng.normal(0, 12), 0, 0, 0, canvas / span / (ear_size if framing == "ear" else 1))
        x, y, _ = canvas / 2 - to_view(canals["right"] + single(middle), camera)
        camera = camera._replace(x=x, y=y)
        view = to_view(vertices, camera)
        fragments = rasterise(view, facing_viewer(view, rig.triangles), canvas, canvas)

        lighting = self._lights.sample(rng, vertices, normals, view_axes(camera.azimuth, camera.elevation)[2])
        image, cover = self._shade(rng, fragments, normals, lighting, hair, view, camera.scale)
        image = cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
        image[..., :3] = linear_to_srgb(np.minimum(image[..., :3] / np.maximum(image[..., 3:], 1e-3), 1))

        labels = []
        for side in SIDES:
            shown = self._pixels_shown(fragments, side) / (camera.scale * ear_size) ** 2
            x, y, _ = to_view(canals[side], camera) / _OVERSAMPLING
            seen_from = azimuth if side == "right" else 180 - azimuth
            pose = Pose(seen_from, camera.elevation, 0, x, y, camera.scale * ear_size / _OVERSAMPLING)
            if shown > 60:
                labels.append(EarLabel.of(self._model, side, pose, ear, is_clear=shown > 520 and side == "right"))
        cover = cv2.resize(cover, (size, size), interpolation=cv2.INTER_AREA)
        return Picture((255 * image + 0.5).astype(np.uint8), labels, (255 * cover).astype(np.uint8))

    def _random_ear(self, rng: Generator) -> Array:
        """More varied than real ears, and like them never quite in the model's span."""
        shape = np.clip(rng.normal(0, 1.1, PARAMETER_COUNT), -3, 3)
        further = rng.uniform(0.5, 1.25) * rng.standard_normal(len(self._further_modes), np.float32)
        ear = self._model.vertices(shape) + self._subdivide @ np.tensordot(further, self._further_modes, 1)
        return ear + 0.16 * rng.random() * waves(rng, ear, 7, 3)

    def _pixels_shown(self, fragments: Fragments, side: Side) -> int:
        """The number of pixels that show this side's pinna."""
        is_pinna = np.zeros(len(self._rig.mean), bool)
        is_pinna[self._rig.ears[side].start + self._model.pinna] = True
        return int(is_pinna[fragments.corners[:, 0]].sum())

    def _shade(
        self,
        rng: Generator,
        fragments: Fragments,
        normals: Array,
        lighting: Lighting,
        hair: Hair,
        view: Array,
        scale: float,
    ) -> tuple[Array, Array]:
        """A linear RGBA picture, its colours multiplied by its alpha, and how far each pixel's skin is covered."""
        size, ear = fragments.width, self._rig.ears["right"]
        skin = self._painter.sample(rng) * lighting.diffuse
        exposure = log_uniform(rng, 0.45, 1.15) / np.percentile(lighting.diffuse[ear][::7, 1], 85)
        exposure *= (0.35 / np.percentile(skin[ear][::7, 1] * exposure, 85)) ** rng.uniform(0, 0.5)
        glossiness = (normals @ lighting.halfway)[:, None]
        layers = np.hstack([skin, lighting.diffuse, lighting.shine, glossiness, hair.cover, np.ones_like(hair.cover)])
        layers = fragments.image(fragments.interpolate(layers.astype(np.float32)))
        skin, light, (shine, glossiness, cover, alpha) = (
            layers[..., :3],
            layers[..., 3:6],
            np.moveaxis(layers[..., 6:], 2, 0),
        )

        pores = blotches(rng, size, max(1.2, 0.7 * scale))
        freckles = np.maximum(blotches(rng, size, max(1.5, 1.4 * scale)) - rng.uniform(1.2, 5), 0)
        mottle = (
            0.07 * rng.random() * pores + 0.08 * rng.random() * blotches(rng, size, max(2, 3 * scale)) - 0.5 * freckles
        )
        highlight = shine * np.clip(glossiness, 1e-3, 1) ** log_uniform(rng, 8, 90) * (1 + 0.3 * pores)
        skin = skin * np.exp(mottle)[..., None] + (highlight * log_uniform(rng, 0.015, 0.3))[..., None]

        strands = strand_texture(rng, hair, size, scale)
        sheen = np.exp(rng.uniform(0.25, 0.8) * strands + 0.35 * blotches(rng, size, 25 * scale))[..., None]
        hair_light = 0.7 * light + 0.3 / exposure
        hair_colour = (hair.colour + 0.01 * rng.random()) * sheen * hair_light
        opacity = np.clip(cover + 1.3 * strands * cover * (1 - cover), 0, 1)
        landmarks = view[ear][self._model.landmarks, :2]
        if hair.is_long:
            behind = self._hanging_hair(rng, view, strands, scale) * (1 - alpha)
            opacity, alpha = opacity + behind, alpha + behind
        if rng.random() < (0.6 if hair.is_long else 0.25):
            locks = falling_strands(rng, hair, landmarks, size, scale)
            skin *= 1 - 0.5 * cv2.GaussianBlur(locks, (0, 0), scale)[..., None]
            opacity, alpha = opacity + locks * (1 - opacity), alpha + locks * (1 - alpha)
        image = np.dstack([exposure * (skin + opacity[..., None] * (hair_colour - skin)), alpha]).astype(np.float32)
        bare = image[..., 1].copy()
        add_accessories(rng, image, landmarks, view[self._rig.ict.face_landmarks[36], :2], scale)
        cover = np.maximum(opacity, image[..., 1] != bare).astype(np.float32)
        return np.maximum(image, 0), cv2.GaussianBlur(cover, (0, 0), 0.5 * scale)

    def _hanging_hair(self, rng: Generator, view: Array, strands: Array, scale: float) -> Array:
        """The opacity of long hair where it hangs beyond the head's outline."""
        skull = view[self._rig.head][self._rig.mean[self._rig.head, 0] < -20, :2]
        rows, columns = np.indices(strands.shape, np.float32)
        across = (columns - np.median(skull[:, 0])) / (scale * rng.uniform(60, 115))
        down = (rows - skull[:, 1].min()) / (scale * rng.uniform(110, 170)) - 1
        return smoothstep(1.05, 0.95, (across**4 + down**4) ** 0.25 + 0.04 * strands)
