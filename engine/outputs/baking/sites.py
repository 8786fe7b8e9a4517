"""Points about a millimetre apart on an ear, at which its shadows and its thickness are worked out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array, single, smoothstep, unit
from ...geometry.camera import sphere_angles, view_axes
from ...geometry.images import blurred, resized
from .grid import TextureGrid

_LAMP_AXES = single([view_axes(azimuth, elevation) for azimuth, elevation in sphere_angles(48)])  # (D, 3, 3)
LAMP_DIRECTIONS = _LAMP_AXES[:, 2]

# Shadow maps, into which points of the surface are splatted.
_MAP_SIZE = 48
_OCCLUDER_STRIDE = 2  # cells
_LIFT = 0.6  # of the map's pixels, along the normal, so that a surface does not shade itself
_PENUMBRA = (2.0, 0.7)  # pixels behind the map, from shadow to light


@dataclass(frozen=True)
class Sites:
    """The N sites are the pixels of a small picture of the UV layout."""

    grid: TextureGrid
    size: int  # sites along a side

    @cached_property
    def points(self) -> Array:
        return self.read(self.grid.points)

    @cached_property
    def normals(self) -> Array:
        return unit(self.read(self.grid.normals))

    def read(self, image: Array) -> Array:
        """The (N, C) values of a picture of the layout."""
        return resized(image, self.size).reshape(self.size**2, -1)

    def image(self, values: Array) -> Array:
        return values.reshape(self.size, self.size, -1)

    def blurred(self, values: Array, sigma: float) -> Array:
        return blurred(self.image(values), sigma).reshape(values.shape)

    @cached_property
    def visibility(self) -> Array:
        """The (N, D) share of each lamp that each site sees, whichever way it faces."""
        thinned = np.s_[::_OCCLUDER_STRIDE, ::_OCCLUDER_STRIDE]
        occluders = self.grid.points[thinned][self.grid.on_ear[thinned][..., 0] > 0]
        centre = (occluders.min(0) + occluders.max(0)) / 2
        radius = np.linalg.norm(occluders - centre, axis=1).max()
        pixels_per_mm = np.float32((_MAP_SIZE / 2 - 1 - _LIFT) / radius)

        pixels, depths = _in_shadow_maps((occluders - centre) * pixels_per_mm)
        nearest = np.full(len(_LAMP_AXES) * _MAP_SIZE**2, -np.inf, np.float32)
        np.maximum.at(nearest, pixels.ravel(), depths.ravel())
        pixels, depths = _in_shadow_maps((self.points - centre) * pixels_per_mm + _LIFT * self.normals)
        return smoothstep(*_PENUMBRA, nearest.take(pixels, mode="clip") - depths).T


def _in_shadow_maps(points: Array) -> tuple[Array, Array]:
    """The (D, N) pixels and depths of (N, 3) points, in all the lamps' maps laid end to end. Larger is nearer."""
    x, y, depths = (_LAMP_AXES[:, axis] @ points.T for axis in range(3))
    column, row = ((place + np.float32(_MAP_SIZE / 2)).astype(np.int32) for place in (x, y))
    first_rows = _MAP_SIZE * np.arange(len(_LAMP_AXES), dtype=np.int32)[:, None]
    return (first_rows + row) * _MAP_SIZE + column, depths
