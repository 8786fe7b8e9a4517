"""Draws a picture for checking a result: the landmarks on the photo, the bare mesh over it, and the coloured ear."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from ..ear.ear import Ear
from ..ear.landmarks import CHAIN_COLOURS, CHAINS
from ..ear.window import CROP_SIZE, Window
from ..geometry.arrays import Array, unit
from ..geometry.camera import Pose, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import rasterise
from ..inputs.cropping import cut_crop

_PANEL_SIZE = 384  # pixels
_MARGIN = 1.1  # A panel shows this much more of the photo than the networks' crop does.
_DOT_RADIUS = 2
_CLAY = np.array([0.86, 0.86, 0.88])
_BACKGROUND_GREY = 48

# The light is ambient + a lamp at the upper left + a headlight.
_TOWARDS_LAMP = unit(np.array([-0.3, -0.55, 0.78]))  # in the view frame
_AMBIENT = 0.15
_LAMP = 0.55
_HEADLIGHT = 0.3
# The ear's colours hold some shade already, so they get less of it.
_SKIN_AMBIENT = 0.65
_SKIN_LIGHT = 0.4


def preview(ear: Ear, photo: Image.Image) -> Image.Image:
    # As a right ear at no roll, the window neither mirrors nor turns the photo.
    tight = Window.around(ear.landmarks, "right")
    window = replace(tight, roll=0, length=tight.length * _MARGIN)
    zoom = _PANEL_SIZE / CROP_SIZE
    crop = cut_crop(photo, window, _PANEL_SIZE)
    clay, coloured = _draw_mesh(ear, window.pose_to_crop(ear.pose).zoomed(zoom), crop)
    picture = Image.fromarray(np.hstack([crop, clay, coloured]))
    _draw_landmarks(picture, window.to_crop(ear.landmarks) * zoom)
    return picture


def _draw_landmarks(picture: Image.Image, landmarks: Array) -> None:
    draw = ImageDraw.Draw(picture)
    for chain, colour in zip(CHAINS.values(), CHAIN_COLOURS, strict=True):
        draw.line(landmarks[chain].ravel().tolist(), colour)
        for point in landmarks[chain].tolist():
            draw.circle(point, _DOT_RADIUS, colour)


def _draw_mesh(ear: Ear, pose: Pose, crop: Array) -> tuple[Array, Array]:
    """Return two panels: the pinna in clay over the crop, and the whole ear in colour on its own."""
    light = _light(ear, pose)
    opacity = np.ones_like(light)
    opacity[ear.mesh.parts["Collar"]] = 0
    clay = 255 * light * _CLAY
    skin = 255 * ear.colours * (_SKIN_AMBIENT + _SKIN_LIGHT * light)

    fragments = rasterise(to_view(ear.surface, pose, ear.side), ear.mesh.triangles, _PANEL_SIZE, _PANEL_SIZE)
    at_pixels = fragments.interpolate(np.hstack([clay, skin, opacity]).astype(np.float32))
    clay, skin, opacity = np.split(at_pixels, [3, 6], axis=1)

    clay_panel = crop.reshape(-1, 3).copy()
    clay_panel[fragments.pixels] = clay * opacity + clay_panel[fragments.pixels] * (1 - opacity)
    skin_panel = np.full_like(clay_panel, _BACKGROUND_GREY)
    skin_panel[fragments.pixels] = np.minimum(skin, 255)
    return clay_panel.reshape(crop.shape), skin_panel.reshape(crop.shape)


def _light(ear: Ear, pose: Pose) -> Array:
    """Return the (V, 1) light on the vertices, from 0 to 1."""
    normals = vertex_normals(ear.surface, ear.mesh.triangles) @ view_axes(*pose.angles, ear.side).T
    light = _AMBIENT + _LAMP * np.maximum(normals @ _TOWARDS_LAMP, 0) + _HEADLIGHT * np.abs(normals[:, 2])
    return light[:, None]
