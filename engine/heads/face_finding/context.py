"""Geometric contexts: how much of each octant of a cube round a surface voxel is solid.

The voxels fill a box in a `FaceFrame`. The solid is all that lies behind the front surface, so a depth map defines it.
"""

from itertools import product

import numpy as np
from scipy import ndimage

from ...geometry.arrays import Array, single
from .frame import FaceFrame
from .surface import Surface

OCTANTS = 8
_VOXEL_MM = 5.0
_GRID_X = 26  # voxels
_GRID_Y = 30
_GRID_Z = 20
_LOW_CORNER_MM = np.array([-65, -75, -85], np.float32)
GRID_MIDDLE_MM = np.array([0, 0, -35.0])
_SAMPLED_RADIUS_MM = 108  # round the middle
ROUGH_SPACING_MM = 0.6 * _VOXEL_MM
_FINE_SPACING_MM = 0.4 * _VOXEL_MM
_HALF_EDGES = (1, 2, 3, 5)  # of the cubes, in voxels

# (F, 3) A feature is the x and y of a cube's centre, and half its edge. The centre's z is wherever the surface is.
FEATURES = np.array(
    [
        (x, y, half)
        for half, x, y in product(_HALF_EDGES, range(1, _GRID_X, 2), range(1, _GRID_Y, 2))
        if half <= x <= _GRID_X - half and half <= y <= _GRID_Y - half
    ]
)


def depth_map(surface: Surface, frame: FaceFrame, spacing_mm: float = _FINE_SPACING_MM) -> Array:
    """The (26, 30) z of the front surface over each column, in voxels. It ignores teeth, eyeballs and winding."""
    points = surface.near(
        frame.world(GRID_MIDDLE_MM), radius=_SAMPLED_RADIUS_MM * frame.per_mm, spacing=spacing_mm * frame.per_mm
    )
    x, y, z = ((frame.local(points) - _LOW_CORNER_MM) / np.float32(_VOXEL_MM)).T
    is_inside = (x >= 0) & (x < _GRID_X) & (y >= 0) & (y < _GRID_Y) & (z < _GRID_Z)
    columns = x[is_inside].astype(int) * _GRID_Y + y[is_inside].astype(int)
    depths = np.zeros(_GRID_X * _GRID_Y, np.float32)
    np.maximum.at(depths, columns, z[is_inside])
    # Closing fills the odd column that no point fell in.
    return ndimage.grey_closing(depths.reshape(_GRID_X, _GRID_Y), size=2)


def contexts(depths: Array, features: Array) -> Array:
    """The (N, F, 8) solid share of each octant, for N depth maps and F features."""
    table = _integral_volume(depths)
    map_count, size_x, size_y, size_z = table.shape
    x, y, half = features.T
    z = (depths[:, x - 1, y - 1] + depths[:, x - 1, y] + depths[:, x, y - 1] + depths[:, x, y]) / 4  # (N, F)

    # A cube's octants have 3 x 3 x 3 corners. These four arrays broadcast to (N, F, 3, 3, 3).
    steps = half[:, None] * np.array([-1, 0, 1])
    which_map = np.arange(map_count)[:, None, None, None, None]
    corner_x = (x[:, None] + steps)[:, :, None, None]
    corner_y = (y[:, None] + steps)[:, None, :, None]
    corner_z = np.clip(z[..., None] + single(steps), 0, size_z - 1.001)[:, :, None, None, :]

    # Only z falls between the table's entries, so only z is interpolated.
    flat_index = ((which_map * size_x + corner_x) * size_y + corner_y) * size_z + corner_z.astype(int)
    below = table.take(flat_index)
    above = table.take(flat_index + 1)
    at_corners = below + (corner_z % 1) * (above - below)
    volumes = np.diff(np.diff(np.diff(at_corners, axis=2), axis=3), axis=4)
    return volumes.reshape(map_count, len(features), OCTANTS) / single(half[:, None] ** 3)


def _integral_volume(depths: Array) -> Array:
    """The (N, 27, 31, 21) summed-area tables in 3D: the volume of solid from the low corner up to each x, y and z."""
    levels = np.arange(_GRID_Z + 1, dtype=np.float32)
    # A column's sum up to any level is that level or its depth, whichever is less.
    columns = np.minimum(depths[..., None], levels)
    # Products with triangular matrices are running sums from 0, and are many times quicker than `cumsum`.
    along_y = np.tri(_GRID_Y + 1, _GRID_Y, -1, np.float32) @ columns
    along_x = np.tri(_GRID_X + 1, _GRID_X, -1, np.float32) @ along_y.reshape(len(depths), _GRID_X, -1)
    return along_x.reshape(len(depths), _GRID_X + 1, _GRID_Y + 1, len(levels))
