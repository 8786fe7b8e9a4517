"""A z-buffer rasteriser over whole arrays. The centre of pixel (row, column) is at (column + 0.5, row + 0.5)."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array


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
    """Find the nearest triangle at each pixel, for (V, 3) vertices in the view frame. Both faces are drawn."""
    x, y, z = (np.ascontiguousarray(axis, np.float32).take(triangles.T) for axis in view.T)
    left, columns = _pixel_span(x, width)
    top, rows = _pixel_span(y, height)
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    counts = np.where(np.abs(area) > 1e-9, columns * rows, 0)

    face = np.repeat(np.arange(len(triangles)), counts)
    row, column = np.divmod((np.arange(len(face)) - (np.cumsum(counts) - counts)[face]).astype(np.int32), columns[face])
    row += top[face]
    column += left[face]
    dx = x.take(face, axis=1) - (column.astype(np.float32) + 0.5)
    dy = y.take(face, axis=1) - (row.astype(np.float32) + 0.5)
    weights = np.stack([dx[a] * dy[b] - dx[b] * dy[a] for a, b in ((1, 2), (2, 0), (0, 1))]) / area[face]
    inside = np.flatnonzero(weights.min(0) >= 0)

    face, weights, pixel = face[inside], weights.take(inside, axis=1), (row * width + column)[inside]
    depth = (weights * z.take(face, axis=1)).sum(0)
    nearest = np.full(height * width, -np.inf, np.float32)
    np.maximum.at(nearest, pixel, depth)
    in_front = np.flatnonzero(depth == nearest[pixel])
    winner = np.full(height * width, -1)
    winner[pixel[in_front]] = in_front
    pixels = np.flatnonzero(winner >= 0)
    winner = winner[pixels]
    return Fragments(height, width, pixels, triangles.take(face[winner], axis=0), weights.T.take(winner, axis=0))


def _pixel_span(coordinates: Array, size: int) -> tuple[Array, Array]:
    """The first pixel, and the number of pixels, whose centres lie within each triangle's extent."""
    first = np.clip(np.ceil(coordinates.min(0) - 0.5), 0, size).astype(np.int32)
    end = np.clip(np.floor(coordinates.max(0) + 0.5), 0, size).astype(np.int32)
    return first, np.maximum(end - first, 0)


def unoccluded(view: Array, triangles: Array, size: int = 128, slack: float = 2.0) -> Array:
    """Which vertices no surface hides, judged on a grid of `size` cells over the mesh, within `slack` cells."""
    low = view.min(0)
    cells = (view - low) * ((size - 1) / np.ptp(view[:, :2], axis=0).max())
    fragments = rasterise(cells, triangles, size, size)
    depth = fragments.image(fragments.interpolate(cells[:, 2:]), -np.inf)[..., 0]
    column, row = cells[:, :2].astype(int).T
    return cells[:, 2] + slack >= depth[row, column]
