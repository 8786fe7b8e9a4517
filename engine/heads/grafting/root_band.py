"""The faces along an ear's root, where its skin gives way to the head's, and an atlas in which to bake them.

They are a thin ring in the ear's own layout, and a bake takes time for every texel. So each gets a square cell.
"""

import math
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array, smoothstep
from ...geometry.mesh import triangulate
from ...geometry.raster import Fragments, rasterise
from .graft import Graft

ATLAS_SIZE = 256  # texels
# Depths into the pinna, along the mesh.
_FADE_IN_MM = (-1.8, -0.8)  # The collar shows the head's material, but filtering reaches a little way into its texels.
_FADE_OUT_MM = (4.0, 0.3)
_TONE_FACES = 150  # of the rest of the collar
_CELL_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


class BandTexels(NamedTuple):
    """The N texels of one of the ear's maps that the band covers."""

    fragments: Fragments  # whose corners are the ear's vertices
    places: Array  # (N, 2) in the atlas, in texels, from its bottom left
    shares: Array  # (N, 1) that the head has in each


class RootBand:
    def __init__(self, graft: Graft) -> None:
        self._mesh = graft.ear.mesh
        self._depths = graft.root.depths
        depths = self._depths[self._mesh.faces]
        is_in_band = (depths.max(1) > _FADE_IN_MM[0]) & (depths.min(1) < _FADE_OUT_MM[0])
        beyond = np.flatnonzero(~is_in_band & ~graft.root.is_pinna)
        self.own_count = int(is_in_band.sum())
        # The faces that come after the band's own are baked only to learn the head's tone.
        self.faces = np.r_[np.flatnonzero(is_in_band), np.random.default_rng(0).permutation(beyond)[:_TONE_FACES]]
        across = math.ceil(math.sqrt(len(self.faces)))
        self._cell_size = ATLAS_SIZE // across
        self._cells = self._cell_size * np.c_[np.divmod(np.arange(len(self.faces)), across)]  # (F, 2)
        self._corner_places = self._cells[:, None] + self._cell_size * _CELL_CORNERS[: depths.shape[1]]

    @property
    def uvs(self) -> Array:
        """The (F, K, 2) UVs in the atlas."""
        return self._corner_places / ATLAS_SIZE

    def at_middles(self, atlas: Array) -> Array:
        """Read the (F, C) values of the faces in an atlas whose rows run from the bottom up."""
        x, y = self._corner_places.mean(1).astype(int).T
        return atlas[y, x]

    def texels(self, size: int) -> BandTexels:
        """The map's rows run from the top down."""
        faces = self._mesh.faces[self.faces[: self.own_count]]
        vertices = faces.ravel()
        in_map = np.c_[(self._mesh.uvs[vertices] * [1, -1] + [0, 1]) * size, np.zeros(len(vertices))]
        by_corner = rasterise(in_map, triangulate(np.arange(faces.size).reshape(faces.shape)), size, size)
        cells = self._cells[by_corner.corners[:, 0] // faces.shape[1]]
        places = by_corner.interpolate(self._corner_places.reshape(-1, 2))
        depths = by_corner.interpolate(self._depths[vertices, None])
        return BandTexels(
            fragments=Fragments(size, size, by_corner.pixels, vertices[by_corner.corners], by_corner.weights),
            places=np.clip(places, cells + 0.5, cells + self._cell_size - 0.5),
            shares=smoothstep(*_FADE_IN_MM, depths) * smoothstep(*_FADE_OUT_MM, depths),
        )
