"""A z-buffer rasteriser over whole arrays. The centre of pixel (row, column) is at (column + 0.5, row + 0.5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from .arrays import Array, single
from .backend import NUMPY, AnyArray, Backend

Corner = Sequence[AnyArray]  # the x, y and z of one corner of every triangle

# A z-buffer key holds a depth above a triangle's number, so that a single maximum settles both.
_TRIANGLE_BITS = 28
_DEPTH_STEPS = 4096  # per pixel of depth
_DEPTH_OFFSET = 2**33  # in steps; it keeps keys positive


@dataclass(frozen=True)
class Fragments:
    """What each of the N covered pixels shows."""

    height: int
    width: int
    pixels: Array  # (N,) row * width + column
    corners: Array  # (N, 3) vertices of the nearest triangle
    weights: Array  # (N, 3) barycentric coordinates

    def interpolate(self, values: Array) -> Array:
        """Interpolate (V, C) values of the vertices to (N, C) values of the covered pixels."""
        return np.einsum("nk,nkc->nc", self.weights, values.take(self.corners, axis=0))

    def image(self, covered: Array, background: float = 0.0) -> Array:
        """Lay (N, C) pixel values out as a (height, width, C) image."""
        image = np.full((self.height * self.width, covered.shape[1]), background, np.float32)
        image[self.pixels] = covered
        return image.reshape(self.height, self.width, -1)


def rasterise(in_view: Array, triangles: Array, height: int, width: int) -> Fragments:
    """Find what each pixel shows of (V, 3) vertices in the view frame."""
    x, y, z = (np.ascontiguousarray(axis, np.float32).take(triangles.T) for axis in in_view.T)  # (3, T) each
    nearest = nearest_triangles(x, y, z, image=np.zeros(len(triangles), int), size=(1, height, width))
    pixels = np.flatnonzero(nearest >= 0)
    shown = nearest[pixels]
    row, column = np.divmod(pixels, width)
    weights = barycentric(x.take(shown, 1) - single(column + 0.5), y.take(shown, 1) - single(row + 0.5))
    return Fragments(height, width, pixels, triangles.take(shown, 0), np.stack(weights, 1))


def facing_viewer(in_view: Array, triangles: Array) -> Array:
    """The triangles of a right ear or a head whose outside shows, given its (V, 3) vertices in the view frame."""
    x, y = (np.ascontiguousarray(axis).take(triangles.T) for axis in in_view.T[:2])
    return triangles[is_anticlockwise(x, y)]


def is_anticlockwise(x: AnyArray, y: AnyArray) -> AnyArray:
    """Whether each triangle is, given its (3, T) corners in the view frame, where y runs down."""
    return (x[1] - x[0]) * (y[2] - y[0]) < (y[1] - y[0]) * (x[2] - x[0])


def nearest_triangles(
    x: AnyArray, y: AnyArray, z: AnyArray, image: AnyArray, size: tuple[int, int, int], backend: Backend = NUMPY
) -> AnyArray:
    """The triangle that each pixel shows, or -1, flattened from `size` = (images, height, width). Both faces are drawn.

    x, y and z are the (3, T) corners, and `image` says in which image each triangle lies.
    """
    count, height, width = size
    pixel, triangle, depth = all_fragments(x, y, z, image, size, backend)
    key = ((backend.whole(depth * _DEPTH_STEPS) + _DEPTH_OFFSET) << _TRIANGLE_BITS) + triangle
    z_buffer = backend.greatest_at(pixel, key, count * height * width)
    return backend.xp.where(z_buffer < 0, z_buffer, z_buffer & (2**_TRIANGLE_BITS - 1))


def all_fragments(
    x: AnyArray, y: AnyArray, z: AnyArray, image: AnyArray, size: tuple[int, int, int], backend: Backend = NUMPY
) -> tuple[AnyArray, AnyArray, AnyArray]:
    """The pixel, the triangle and the depth wherever a triangle covers a pixel. The arguments are `nearest_triangles`'.

    This is scanline conversion: triangles are cut into spans, one for each row, and spans into pixels. So the work
    grows with the area covered.
    """
    xp = backend.xp
    take = backend.take
    _, height, width = size
    top, middle, bottom = _from_top_down([(x[corner], y[corner], z[corner]) for corner in range(3)], xp)

    # From here on, arrays have an item for each span.
    triangle, row = _covered_pixels(top[1], bottom[1], height, backend)
    top = [take(axis, triangle) for axis in top]
    middle = [take(axis, triangle) for axis in middle]
    bottom = [take(axis, triangle) for axis in bottom]
    row_y = backend.real(row, x) + 0.5
    # A span runs from the long edge, which joins top and bottom, to one of the two short edges.
    # Both triangles of an edge walk it from its upper end, so they agree to the last bit and leave no crack.
    is_upper = row_y < middle[1]
    long_x, long_z = _crossing(top, bottom, row_y)
    short_x, short_z = _crossing(_either(is_upper, top, middle, xp), _either(is_upper, middle, bottom, xp), row_y)
    slope = (short_z - long_z) / xp.where(short_x == long_x, 1.0, short_x - long_x)
    row_start = (take(image, triangle) * height + row) * width

    # From here on, arrays have an item for each pixel of each span.
    span, column = _covered_pixels(xp.minimum(long_x, short_x), xp.maximum(long_x, short_x), width, backend)
    depth = take(long_z, span) + take(slope, span) * (backend.real(column, x) - take(long_x - 0.5, span))
    return take(row_start, span) + column, take(triangle, span), depth


def barycentric(dx: AnyArray, dy: AnyArray) -> list[AnyArray]:
    """The three (N,) weights of N points, given the (3, N) offsets from each to its triangle's corners."""
    areas = [dx[a] * dy[b] - dx[b] * dy[a] for a, b in ((1, 2), (2, 0), (0, 1))]
    total = areas[0] + areas[1] + areas[2]
    # A triangle of no area divides by 1. NumPy and torch can both add a mask, but share no `where` method.
    total = total + (total == 0)
    return [area / total for area in areas]


def unoccluded(in_view: Array, triangles: Array, size: int = 128, slack: float = 2.0) -> Array:
    """Whether each of (V, 3) vertices in the view frame shows.

    It is judged on a depth map `size` cells across, and a vertex may lie `slack` cells behind that map.
    """
    cells_per_pixel = (size - 1) / np.ptp(in_view[:, :2], axis=0).max()
    in_cells = (in_view - in_view.min(0)) * cells_per_pixel
    fragments = rasterise(in_cells, triangles, size, size)
    depth_map = fragments.image(fragments.interpolate(in_cells[:, 2:]), background=-np.inf)[..., 0]
    column, row = in_cells[:, :2].astype(int).T
    return in_cells[:, 2] + slack >= depth_map[row, column]


def _either(condition: AnyArray, chosen: Corner, otherwise: Corner, xp: ModuleType) -> Corner:
    return [xp.where(condition, chosen[axis], otherwise[axis]) for axis in range(3)]


def _from_top_down(corners: list[Corner], xp: ModuleType) -> list[Corner]:
    """Sort each triangle's three corners by y, with three compare-and-swap steps."""
    for first, second in ((0, 1), (1, 2), (0, 1)):
        upper = corners[first]
        lower = corners[second]
        in_order = upper[1] <= lower[1]
        corners[first] = _either(in_order, upper, lower, xp)
        corners[second] = _either(in_order, lower, upper, xp)
    return corners


def _crossing(upper: Corner, lower: Corner, y: AnyArray) -> tuple[AnyArray, AnyArray]:
    """The x and z at which an edge passes y."""
    share = (y - upper[1]) / (lower[1] - upper[1])
    x = upper[0] + share * (lower[0] - upper[0])
    z = upper[2] + share * (lower[2] - upper[2])
    return x, z


def _covered_pixels(start: AnyArray, end: AnyArray, size: int, backend: Backend) -> tuple[AnyArray, AnyArray]:
    """List the pixels, in a line of `size`, whose centres lie in each interval [start, end).

    Return two vectors with an item for each find: the interval's number, and the pixel's.
    """
    xp = backend.xp
    first = backend.whole(xp.clip(xp.ceil(start - 0.5), 0, size))
    stop = backend.whole(xp.clip(xp.ceil(end - 0.5), 0, size))
    counts = stop - first
    interval = backend.owners(counts)
    list_to_line = stop - xp.cumsum(counts, 0)  # what to add to a place in the list to get its pixel
    return interval, backend.count_to(interval) + backend.take(list_to_line, interval)
