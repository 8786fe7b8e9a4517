"""How thick an ear is, which says where light from behind comes through."""

import numpy as np
from PIL import Image

from ...geometry.arrays import squared_distances
from ...geometry.images import blurred, resized
from ...geometry.linear_algebra import product
from ..skin import THICKEST_MM
from .grid import GRID_SIZE, TextureGrid, to_picture
from .sites import Sites

_SITES = 48  # along a side of the texture
_FAR_SITES = 32
_MOST_ALIKE_NORMALS = -0.1  # the cosine up to which a point counts as being on the far side
_SIGMA = 0.7  # sites


def thickness_map(grid: TextureGrid) -> Image.Image:
    """Each texel has the distance to the nearest skin that lies behind it and faces the other way."""
    near = Sites(grid, _SITES)
    far = Sites(grid, _FAR_SITES)
    heights = product(near.normals, far.points.T)  # (N, M) along each near site's normal
    is_behind = heights < (near.normals * near.points).sum(1, keepdims=True)
    is_far_side = is_behind & (product(near.normals, far.normals.T) < _MOST_ALIKE_NORMALS)
    squares = squared_distances(near.points, far.points).min(1, where=is_far_side, initial=THICKEST_MM**2)
    shares = near.image(np.sqrt(squares.clip(0)) / THICKEST_MM)
    return to_picture(resized(blurred(shares, _SIGMA), GRID_SIZE))
