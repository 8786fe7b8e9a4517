"""Heights along z over a regular grid. A height map is an (X, Y) array, with a value for each of the grid's nodes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial import Delaunay

from .arrays import Array
from .mesh import face_normals
from .raster import all_fragments

_STRIDES = (8, 4, 2, 1)  # in cells, between the vertices of a surface
_LEAST_DOUBLE_AREA = 1e-9
_FILLING_SIGMAS = (16, 8, 8, 4, 4, 2, 2, 1, 1)  # in cells, one for each round


@dataclass(frozen=True, eq=False)
class Grid:
    low: Array  # (2,) the place of the first node
    shape: tuple[int, int]
    cell: float

    @classmethod
    def round(cls, points: Array, border: float, cell: float) -> "Grid":
        """The grid that reaches at least `border` beyond (N, 2 or 3) points."""
        low = points[:, :2].min(0) - border
        count_x, count_y = np.ceil((points[:, :2].max(0) + border - low) / cell).astype(int) + 1
        return cls(low, (int(count_x), int(count_y)), cell)

    @cached_property
    def nodes(self) -> Array:
        """The (X, Y, 2) places."""
        return self.low + self.cell * np.moveaxis(np.indices(self.shape), 0, -1)

    @property
    def high(self) -> Array:
        return self.nodes[-1, -1]

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """The index of the node nearest to each of (N, 2 or 3) points."""
        steps = np.rint((points[:, :2] - self.low) / self.cell).astype(int)
        along_x, along_y = steps.clip(0, np.subtract(self.shape, 1)).T
        return along_x, along_y

    def read(self, heights: Array, points: Array) -> Array:
        """Interpolate a height map at (..., 2 or 3) points."""
        steps = np.moveaxis((points[..., :2] - self.low) / self.cell, -1, 0)
        return ndimage.map_coordinates(heights, steps, order=1, mode="nearest")

    def blurred(self, heights: Array, sigma: float) -> Array:
        """A slope stays as it is, right up to the grid's edges."""
        reach = int(4 * sigma / self.cell) + 1
        continued = np.pad(heights, reach, mode="reflect", reflect_type="odd")
        return ndimage.gaussian_filter(continued, sigma / self.cell)[reach:-reach, reach:-reach]

    def slopes(self, heights: Array) -> Array:
        """The (X, Y, 2) gradient."""
        return np.stack(np.gradient(heights, self.cell), axis=-1)

    def rolled_over(self, heights: Array, radius: float) -> Array:
        """The heights of the centre of a ball that rolls over a height map."""
        reach = int(radius / self.cell)
        offsets = self.cell * np.arange(-reach, reach + 1)
        squared_rises = radius**2 - offsets[:, None] ** 2 - offsets**2
        rises = np.sqrt(np.maximum(squared_rises, 0))
        return ndimage.grey_dilation(heights, footprint=squared_rises >= 0, structure=rises, mode="nearest")

    def opened(self, heights: Array, width: float) -> Array:
        """A height map without the bumps and ridges that are narrower than `width`."""
        radius = width / 2
        offsets = np.arange(-radius, radius + self.cell / 2, self.cell)
        return ndimage.grey_opening(heights, footprint=np.hypot(offsets[:, None], offsets) <= radius, mode="nearest")

    def distance_to(self, is_marked: Array) -> Array:
        """How far each node is from the nearest marked one."""
        if not is_marked.any():
            return np.full(self.shape, np.inf)
        return self.cell * ndimage.distance_transform_edt(~is_marked)

    def telling_nodes(self, heights: Array, tolerance: float) -> Array:
        """Mark enough nodes for triangles between them to follow a height map to about a tolerance.

        A chord across n cells misses by n^2 / 8 times the second difference. So flat parts keep only every 8th node.
        """
        kernels = ([[1, -2, 1]], [[1], [-2], [1]], [[1, -1], [-1, 1]])
        bends = sum(np.abs(ndimage.correlate(heights, kernel, mode="nearest")) for kernel in kernels)
        along_x, along_y = np.indices(self.shape)

        def lattice(stride: int) -> Array:
            is_in_x = (along_x % stride == 0) | (along_x == along_x.max())
            return is_in_x & ((along_y % stride == 0) | (along_y == along_y.max()))

        is_kept = lattice(_STRIDES[0])
        for coarse, fine in pairwise(_STRIDES):
            misses = ndimage.uniform_filter(bends, coarse) * coarse**2 / 8
            is_kept |= lattice(fine) & ndimage.maximum_filter(misses > tolerance, coarse + 1)
        return is_kept

    def surface(self, heights: Array, tolerance: float) -> tuple[Array, Array]:
        """The vertices and triangles of a height map, facing up."""
        return terrain(np.dstack([self.nodes, heights])[self.telling_nodes(heights, tolerance)])

    def crossings(self, vertices: Array, triangles: Array) -> "Crossings":
        """Find where the vertical line through each node passes through a mesh."""
        rows, columns = ((vertices[:, :2] - self.low) / self.cell + 0.5).T  # A node is a pixel's centre.
        x, y, z = (axis.take(triangles.T) for axis in (columns, rows, vertices[:, 2].astype(float)))
        node, triangle, height = all_fragments(x, y, z, image=np.zeros(len(triangles), int), size=(1, *self.shape))
        order = np.lexsort([height, node])
        node = node[order]
        layer = np.arange(len(node)) - np.searchsorted(node, node)
        shape = (*self.shape, layer.max(initial=0) + 1)
        index = (*np.divmod(node, self.shape[1]), layer)
        heights = np.full(shape, np.inf)
        heights[index] = height[order]
        facing = np.zeros(shape, np.int8)
        facing[index] = np.sign(face_normals(vertices, triangles)[triangle[order], 2])
        return Crossings(heights, facing)


@dataclass(frozen=True, eq=False)
class Crossings:
    """The layers of a mesh over each node, from the lowest up."""

    heights: Array  # (X, Y, L), which is +inf after a node's last layer
    facing: Array  # (X, Y, L) 1 where the surface faces up, -1 where it faces down, and 0 after the last layer

    @property
    def lowest(self) -> Array:
        """The height map of the mesh from below, which is +inf beside it."""
        return self.heights[..., 0]

    @property
    def highest(self) -> Array:
        """The height map of the mesh from above, which is -inf beside it."""
        return np.where(np.isfinite(self.heights), self.heights, -np.inf).max(2)

    def first_above(self, floor: Array, facing: int) -> Array:
        """The height map of the lowest layer that lies above another height map and faces up (1) or down (-1)."""
        is_wanted = (self.facing == facing) & (self.heights > floor[..., None])
        return np.where(is_wanted, self.heights, np.inf).min(2)


def terrain(points: Array) -> tuple[Array, Array]:
    """The vertices and triangles of the surface through (N, 3) points, facing up. Its outline is convex."""
    triangles = Delaunay(points[:, :2]).simplices
    # Rounding can put a triangle on three points of a straight border.
    return points, triangles[face_normals(points, triangles)[:, 2] > _LEAST_DOUBLE_AREA]


def spread(heights: Array) -> Array:
    """Give each node whose height is not finite that of the nearest node which has one."""
    nearest = ndimage.distance_transform_edt(~np.isfinite(heights), return_distances=False, return_indices=True)
    return heights[tuple(nearest)]


def filled(heights: Array) -> Array:
    """Span the nodes whose height is not finite with a smooth membrane."""
    is_known = np.isfinite(heights)
    if is_known.all():
        return heights
    guess = spread(heights)
    for sigma in _FILLING_SIGMAS:
        guess = np.where(is_known, heights, ndimage.gaussian_filter(guess, sigma, mode="nearest"))
    return guess
