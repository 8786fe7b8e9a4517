"""Renders a random head from several sides, and labels the ears that show."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ...geometry.arrays import Array, linear_to_srgb, single
from ...geometry.camera import SIDES, Pose, Side, to_view, view_axes
from ...geometry.mesh import vertex_normals
from ...geometry.raster import Fragments, facing_viewer, rasterise
from ..modelling.ict import IctHead
from ..modelling.shape_model import ShapeModeller
from .ears import EarSampler
from .hair import sample_hair
from .head import HeadRig
from .kinds import KINDS, KindName, Shot
from .light import LightRig
from .picture import EarLabel, Picture
from .shading import Appearance, Projection, shade
from .skin import SkinPainter
from .transport import Transport

PICTURES_OF_A_HEAD = 3  # They share the dearest step, the tracing of its ear.
_OVERSAMPLING = 1.2

# Azimuths from well behind, from a little behind, from the side and from the front, and the share of each.
_AZIMUTH_RANGES = ((-85, -30), (-30, 5), (-5, 50), (45, 84))
_AZIMUTH_SHARES = (0.07, 0.16, 0.63, 0.14)
# Close-ups from the side are taken from far away, or from as near as a phone is held.
_FAR_SHARE = 0.5
_FAR_MM = 450
_NEAREST_MM = 85.0
_EAR_STANDOFF_MM = 10  # about how much nearer to the camera a pinna is than its canal
_NEAR_PLANE = 0.7  # of the way from the canal to the camera

_CUT_OUT_SHARE = 0.05  # of the close-ups, which show little head round the ear, as casts and scans do
_CUT_OUT_CENTRE = (-8, 3, 0)

# The area of a pinna that must show, at the mean size.
_LABELLED_AREA_MM2 = 60
_CLEAR_AREA_MM2 = 450


@dataclass(frozen=True)
class _Head:
    """What the pictures of one head share."""

    ear: Array  # (V, 3) the ear alone, before it is sized
    ear_size: float
    vertices: Array  # of the whole rig
    normals: Array
    canals: dict[Side, Array]
    transport: Transport


class Studio:
    """Pictures are upright and favour the right ear. Training turns, mirrors and spoils them."""

    def __init__(self, ict: IctHead, scanned: Array) -> None:
        """`scanned` are the (E, C, 3) standardised cages of the registered scans."""
        modeller = ShapeModeller(ict)
        self._model = modeller.template
        self._ears = EarSampler(modeller, scanned)
        self._rig = HeadRig(self._model, ict)
        self._lights = LightRig(self._rig)
        self._painter = SkinPainter(self._rig)

    def render(self, rng: Generator, kind_name: KindName) -> list[Picture]:
        """Render a few pictures of one new head, each with its own camera, light, skin and hair."""
        kind = KINDS[kind_name]
        head = self._sample_head(rng, kind.has_deepened_ear)
        return [self._picture(rng, head, kind.shot) for _ in range(PICTURES_OF_A_HEAD)]

    def _sample_head(self, rng: Generator, has_deepened_ear: bool) -> _Head:
        ear = self._ears.sample(rng, is_deepened=has_deepened_ear)
        ear_size = rng.uniform(0.88, 1.15)
        identity = rng.normal(size=len(self._rig.ict.modes))
        vertices, canals = self._rig.assemble(identity, ear_size * ear)
        normals = vertex_normals(vertices, self._rig.triangles)
        transport = Transport(rng, self._lights.neighbourhood, vertices, normals)
        return _Head(ear=ear, ear_size=ear_size, vertices=vertices, normals=normals, canals=canals, transport=transport)

    def _picture(self, rng: Generator, head: _Head, shot: Shot) -> Picture:
        canvas_size = round(shot.size * _OVERSAMPLING)
        hair = sample_hair(rng, self._rig)
        camera = _sample_camera(rng, shot, head.ear_size, canvas_size)
        # Perspective is about the right ear's canal.
        positions: Array = head.vertices + hair.thickness * head.normals - head.canals["right"]
        in_view = to_view(positions, camera)

        is_drawn = _is_in_frustum(in_view, camera, canvas_size)
        if shot.is_close_up and rng.random() < _CUT_OUT_SHARE:
            is_drawn &= self._is_in_cut_out(positions, radius=rng.uniform(30, 70))
        triangles = self._rig.triangles[is_drawn[self._rig.triangles].all(1)]
        fragments = rasterise(in_view, facing_viewer(in_view, triangles), canvas_size, canvas_size)

        albedo = self._painter.sample(rng)
        albedo_with_hair = albedo + hair.cover * (hair.colour - albedo)
        to_viewer = view_axes(camera.azimuth, camera.elevation)[2]
        lighting = self._lights.sample(rng, head.transport, head.normals, albedo_with_hair, to_viewer)
        image, cover = shade(
            rng,
            self._rig,
            Projection(in_view=in_view, fragments=fragments, scale=camera.scale),
            Appearance(normals=head.normals, albedo=albedo, lighting=lighting, hair=hair),
        )
        return Picture(
            image=_as_srgb_bytes(_shrunk(image, shot.size)),
            ears=self._labels(head, camera, fragments, zoom=shot.size / canvas_size),
            cover=(255 * _shrunk(cover, shot.size)).astype(np.uint8),
        )

    def _is_in_cut_out(self, positions: Array, radius: float) -> Array:
        """Which of the rig's vertices are on the right ear, or on the head within `radius` mm of it."""
        rig = self._rig
        is_inside = np.ones(len(positions), bool)
        is_inside[rig.head] = np.linalg.norm(positions[rig.head] - _CUT_OUT_CENTRE, axis=1) < radius
        is_inside[rig.ears["left"]] = False
        return is_inside

    def _labels(self, head: _Head, camera: Pose, fragments: Fragments, zoom: float) -> list[EarLabel]:
        labels = []
        for side in SIDES:
            area = self._pinna_pixel_count(fragments, side) / (camera.scale * head.ear_size) ** 2
            if area <= _LABELLED_AREA_MM2:
                continue
            x, y, _ = to_view(head.canals[side] - head.canals["right"], camera)
            azimuth = camera.azimuth if side == "right" else 180 - camera.azimuth
            pose = camera._replace(azimuth=azimuth, x=x, y=y).zoomed(zoom).of_resized(1 / head.ear_size)
            # Light is traced only round the right ear.
            is_clear = area > _CLEAR_AREA_MM2 and side == "right"
            labels.append(EarLabel.of(self._model, side, pose, head.ear, is_clear))
        return labels

    def _pinna_pixel_count(self, fragments: Fragments, side: Side) -> int:
        is_pinna = np.zeros(len(self._rig.mean), bool)
        is_pinna[self._rig.ears[side].start + self._model.mesh.pinna] = True
        return np.count_nonzero(is_pinna[fragments.corners[:, 0]])


def _sample_camera(rng: Generator, shot: Shot, ear_size: float, canvas_size: int) -> Pose:
    """A random pose of the right ear, which puts the shot's centre in the middle of the canvas."""
    azimuth_range = _AZIMUTH_RANGES[rng.choice(len(_AZIMUTH_RANGES), p=_AZIMUTH_SHARES)]
    azimuth = rng.uniform(*azimuth_range)
    may_be_near = shot.is_close_up and -45 < azimuth < 60
    if may_be_near and rng.random() >= _FAR_SHARE:
        inverse_distance = rng.uniform(1 / _FAR_MM, 1 / _NEAREST_MM)
    else:
        inverse_distance = rng.uniform(0, 1 / _FAR_MM)
    elevation = rng.normal(0, 12)

    scale = canvas_size / shot.span
    if shot.is_close_up:
        # The ear fills as much of the picture however large and near it is.
        scale /= ear_size * (1 + _EAR_STANDOFF_MM * inverse_distance)
    camera = Pose(azimuth, elevation, roll=0, x=0, y=0, scale=scale, inverse_distance=inverse_distance)
    x, y, _ = canvas_size / 2 - to_view(single(shot.centre), camera)
    return camera._replace(x=x, y=y)


def _is_in_frustum(in_view: Array, camera: Pose, canvas_size: int) -> Array:
    """Which of (V, 3) points lie behind the near plane, and on the canvas or within a quarter of its size of it."""
    is_behind_near_plane = in_view[:, 2] * camera.inverse_distance < _NEAR_PLANE * camera.scale
    is_near_canvas = (np.abs(in_view[:, :2] - canvas_size / 2) < 0.75 * canvas_size).all(1)
    return is_behind_near_plane & is_near_canvas


def _shrunk(image: Array, size: int) -> Array:
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)


def _as_srgb_bytes(image: Array) -> Array:
    """Turn premultiplied linear RGBA into sRGB bytes with a straight alpha."""
    alpha = image[..., 3:]
    colours = np.minimum(image[..., :3] / np.maximum(alpha, 1e-3), 1)
    return (255 * np.dstack([linear_to_srgb(colours), alpha]) + 0.5).astype(np.uint8)
