"""Lays an ear out on a coarse grid of texels, on which all that is smooth in its texture is worked out.

Colours there are logarithms, in which a change of light is a sum.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...ear.ear import Ear
from ...geometry.arrays import Array, single
from ...geometry.images import spread
from ...geometry.mesh import vertex_normals
from ...geometry.raster import Fragments

GRID_SIZE = 256  # G cells a side, each about 0.3 mm on the front of the ear
GAMMA = 2.2  # the logarithm of linear light for each of sRGB's
RED, GREEN, BLUE = range(3)
_LOG_OFFSET = 0.03  # It keeps the logarithm of black finite, and the noise of dark pixels small.
_PADDING_SIGMA = 2.0  # texels


@dataclass(frozen=True)
class TextureGrid:
    cells: Fragments  # the point of the mesh that each cell shows
    on_ear: Array  # (G, G, 1) 1 on the mesh's UV layout, and 0 beside it
    model_colours: Array  # (G, G, 3) logarithms of the ear's vertex colours, padded
    points: Array  # (G, G, 3) mm in the model frame, padded
    normals: Array  # (G, G, 3) likewise

    @classmethod
    def of(cls, ear: Ear) -> "TextureGrid":
        cells = ear.mesh.texels(GRID_SIZE)
        on_ear = coverage(cells)
        at_vertices = single(np.c_[to_log(ear.colours), ear.surface, vertex_normals(ear.surface, ear.mesh.triangles)])
        colours, points, normals = np.split(padded(cells.image(cells.interpolate(at_vertices)), on_ear), 3, axis=2)
        return cls(cells, on_ear, colours, points, normals)


def coverage(texels: Fragments) -> Array:
    """Return a (H, W, 1) image that is 1 on the UV layout, and 0 beside it."""
    return texels.image(np.ones((len(texels.pixels), 1)))


def padded(image: Array, on_ear: Array) -> Array:
    """Spread an image's values beyond the UV layout, so that filtering draws no dark seam at its border."""
    return image + (1 - on_ear) * spread(image, on_ear, _PADDING_SIGMA)


def to_log(colours: Array) -> Array:
    return np.log(single(colours) + _LOG_OFFSET)


def from_log(logarithms: Array) -> Array:
    return np.exp(logarithms) - _LOG_OFFSET


def to_picture(colours: Array) -> Image.Image:
    """Round (H, W, 3) colours from 0 to 1 to bytes."""
    return Image.fromarray(np.clip(255 * colours + 0.5, 0, 255).astype(np.uint8))
