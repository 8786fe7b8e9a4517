"""Lays an ear out on a coarse grid of texels, on which all that is smooth in its texture is worked out.

Colours there are logarithms, in which a change of light is a sum.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from PIL import Image

from ...ear.ear import Ear
from ...ear.mesh import EarMesh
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
    model_colours: Array  # (G, G, 3) logarithms of the ear's vertex colours
    points: Array  # (G, G, 3) mm in the model frame
    normals: Array  # (G, G, 3)

    @classmethod
    def of(cls, ear: Ear) -> "TextureGrid":
        cells, on_ear = _cells_of(ear.mesh)
        at_vertices = np.c_[to_log(ear.colours), ear.surface, vertex_normals(ear.surface, ear.mesh.triangles)]
        colours, points, normals = np.split(_at_cells(cells, at_vertices), 3, axis=2)
        return cls(cells, on_ear, colours, points, normals)

    def at_cells(self, values: Array) -> Array:
        """Interpolate (V, C) values of the vertices to a (G, G, C) picture."""
        return _at_cells(self.cells, values)


@lru_cache(maxsize=2)
def _cells_of(mesh: EarMesh) -> tuple[Fragments, Array]:
    """Return a fragment for every cell, and the layout's coverage. A cell beside the layout shows one on its border."""
    cells = mesh.texels(GRID_SIZE)
    on_ear = coverage(cells)
    rows_and_columns = single(np.indices((GRID_SIZE, GRID_SIZE)).transpose(1, 2, 0))
    # Spreading the cells' own places outwards gives each cell beside the layout a place on it.
    places = padded(on_ear * rows_and_columns, on_ear)  # (G, G, 2)
    row, column = places.round().astype(int).reshape(-1, 2).T
    shown = np.searchsorted(cells.pixels, row * GRID_SIZE + column).clip(0, len(cells.pixels) - 1)
    everywhere = replace(
        cells, pixels=np.arange(GRID_SIZE**2), corners=cells.corners[shown], weights=cells.weights[shown]
    )
    return everywhere, on_ear


def _at_cells(cells: Fragments, values: Array) -> Array:
    by_channel = np.ascontiguousarray(values.T, np.float32)
    planes = sum(by_channel.take(cells.corners[:, corner], 1) * cells.weights[:, corner] for corner in range(3))
    return np.reshape(planes, (-1, GRID_SIZE, GRID_SIZE)).transpose(1, 2, 0)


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
    """Round (H, W, 3) colours, or (H, W, 1) greys, from 0 to 1 to bytes."""
    levels = np.clip(255 * colours.transpose(2, 0, 1) + 0.5, 0, 255).astype(np.uint8)
    bands = [Image.fromarray(plane) for plane in levels]
    return Image.merge("RGB", bands) if len(bands) == 3 else bands[0]
