"""A z-buffer rasteriser over whole arrays. The centre of pixel (row, column) is at (column + 0.5, row + 0.5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from .arrays import Array, single
from .backend import NUMPY, AnyArray, Backend

Corner = Sequence[AnyArray]  # x, y and z
_TRIANGLE_BITS, _DEPTH_STEPS, _DEPTH_OFFSET = 28, 4096, 2**33


@dataclass(frozen=True)
class Fragments:
    """What each of the N covered pixels shows."""

    height: int
    width: int
    pixels: Array  # (N,) row * width + column
    corners: Array  # (N, 3) vertices of the nearest triangle
    weights: Array  # (N, 3) barycentric coordinates

    def interpolate(self, values: Array) -> Array:
        """(V, C) vertex values at the covered pixels: (N, C)."""
        return np.einsum("nk,nkc->nc", self.weights, values.take(self.corners, axis=0))

    def image(self, covered: Array, background: float = 0.0) -> Array:
        """Lay (N, C) pixel values out as a (height, width, C) image."""
        image = np.full((self.height * self.width, covered.shape[1]), background, np.float32)
        image[self.pixels] = covered
        return image.reshape(self.height, self.width, -1)


def rasterise(view: Array, triangles: Array, height: int, width: int) -> Fragments:
    """What each pixel shows of (V, 3) vertices in the view frame."""
    x, y, z = (np.ascontiguousarray(axis, np.float32).take(triangles.T) for axis in view.T)
    nearest = nearest_triangles(x, y, z, np.zeros(len(triangles), int), (1, height, width))
    pixels = np.flatnonzero(nearest >= 0)
    shown, (row, column) = nearest[pixels], np.divmod(pixels, width)
    weights = barycentric(x.take(shown, 1) - single(column + 0.5), y.take(shown, 1) - single(row + 0.5))
    return Fragments(height, width, pixels, triangles.take(shown, 0), np.stack(weights, 1))


def facing_viewer(view: Array, triangles: Array) -> Array:
    """The triangles of a right ear or a head whose outside shows."""
    x, y = (np.ascontiguousarray(axis).take(triangles.T) for axis in view.T[:2])
    return triangles[(x[1] - x[0]) * (y[2] - y[0]) < (y[1] - y[0]) * (x[2] - x[0])]


def nearest_triangles(
    x: AnyArray, y: AnyArray, z: AnyArray, image: AnyArray, size: tuple[int, int, int], backend: Backend = NUMPY
) -> AnyArray:
    """The triangle that each pixel shows, or -1, flattened from `size` = (images, height, width). Both faces are drawn.

    x, y and z are the (3, T) corners, and `image` says in which image each triangle lies. Triangles are cut into rows
    and rows into pixels, so the work grows with the area that they cover.
    """
    xp, take, (count, height, width) = backend.xp, backend.take, size
    top, middle, bottom = _from_top_down([(x[corner], y[corner], z[corner]) for corner in range(3)], xp)
    triangle, row = _cover(top[1], bottom[1], height, backend)
    top, middle, bottom = ([take(axis, triangle) for axis in corner] for corner in (top, middle, bottom))
    centre = backend.real(row, x) + 0.5

    # Both triangles of an edge walk it from its upper end, so they agree to the last bit and leave no crack.
    is_upper = centre < middle[1]
    long_x, long_z = _crossing(top, bottom, centre)
    short_x, short_z = _crossing(_either(is_upper, top, middle, xp), _either(is_upper, middle, bottom, xp), centre)
    span, column = _cover(xp.minimum(long_x, short_x), xp.maximum(long_x, short_x), width, backend)
    slope = (short_z - long_z) / xp.where(short_x == long_x, 1.0, short_x - long_x)
    depth = take(long_z, span) + take(slope, span) * (backend.real(column, x) - take(long_x - 0.5, span))

    # Depth and triangle in one integer, so that a single maximum settles both.
    key = ((backend.whole(depth * _DEPTH_STEPS) + _DEPTH_OFFSET) << _TRIANGLE_BITS) + take(triangle, span)
    pixel = take((take(image, triangle) * height + row) * width, span) + column
    nearest = backend.greatest_at(pixel, key, count * height * width)
    return xp.where(nearest < 0, nearest, nearest & (2**_TRIANGLE_BITS - 1))


def barycentric(dx: AnyArray, dy: AnyArray) -> list[AnyArray]:
    """The three weights of a point, given the (3, N) offsets from it to its triangle's corners."""
    areas = [dx[a] * dy[b] - dx[b] * dy[a] for a, b in ((1, 2), (2, 0), (0, 1))]
    total = areas[0] + areas[1] + areas[2]
    total = total + (total == 0)
    return [area / total for area in areas]


def _either(condition: AnyArray, chosen: Corner, otherwise: Corner, xp: ModuleType) -> Corner:
    return [xp.where(condition, chosen[axis], otherwise[axis]) for axis in range(3)]


def _from_top_down(corners: list[Corner], xp: ModuleType) -> list[Corner]:
    for first, second in ((0, 1), (1, 2), (0, 1)):
        upper, lower = corners[first], corners[second]
        in_order = upper[1] <= lower[1]
        corners[first], corners[second] = _either(in_order, upper, lower, xp), _either(in_order, lower, upper, xp)
    return corners


def _crossing(upper: Corner, lower: Corner, y: AnyArray) -> tuple[AnyArray, AnyArray]:
    """The x and z at which an edge passes y."""
    share = (y - upper[1]) / (lower[1] - upper[1])
    return upper[0] + share * (lower[0] - upper[0]), upper[2] + share * (lower[2] - upper[2])


def _cover(start: AnyArray, end: AnyArray, size: int, backend: Backend) -> tuple[AnyArray, AnyArray]:
    """Each of `size` pixels whose centre is in one of the intervals [start, end): its interval, and itself."""
    xp = backend.xp
    first, stop = (backend.whole(xp.clip(xp.ceil(edge - 0.5), 0, size)) for edge in (start, end))
    counts = stop - first
    interval = backend.owners(counts)
    return interval, backend.count_to(interval) + backend.take(stop - xp.cumsum(counts, 0), interval)


def unoccluded(view: Array, triangles: Array, size: int = 128, slack: float = 2.0) -> Array:
    """Which vertices no surface hides, judged on a grid of `size` cells over the mesh, within `slack` cells."""
    low = view.min(0)
    cells = (view - low) * ((size - 1) / np.ptp(view[:, :2], axis=0).max())
    fragments = rasterise(cells, triangles, size, size)
    depth = fragments.image(fragments.interpolate(cells[:, 2:]), -np.inf)[..., 0]
    column, row = cells[:, :2].astype(int).T
    return cells[:, 2] + slack >= depth[row, column]
