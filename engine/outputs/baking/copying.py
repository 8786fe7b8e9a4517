"""Covers a texture with patches from the clearest parts of its own grain, each turned at random and true to size."""

import numpy as np

from ...geometry.arrays import Array, single, unit
from ...geometry.images import blurred
from .grid import GRID_SIZE, TextureGrid

_PATCH_CELLS = 16
_DONOR_SIGMA = 5.0  # cells
_CANDIDATES = 64  # cells, of which a patch copies the clearest
_SMALLEST_CELL = 1e-3  # square mm, so that a cell beside the layout has a size too


def copies_of(grain: Array, clarity: Array, grid: TextureGrid) -> Array:
    """Return a picture like the (S, S, 1) grain, given its (G, G, 1) clarity.

    Two grids of square patches overlap by half a patch, and each patch fades out at its border.
    """
    rng = np.random.default_rng(0)
    merits = blurred(clarity, _DONOR_SIGMA).ravel()
    steps = np.stack(np.gradient(blurred(grid.points, 1.5), axis=(0, 1)), 2).reshape(-1, 2, 3)  # mm down and across
    size = len(grain)
    texels_per_cell = size / GRID_SIZE
    width = 2 * round(_PATCH_CELLS * texels_per_cell / 2)
    count = int(np.ceil(size / width)) + 1  # patches along a side

    copies = np.zeros((size, size), np.float32)
    for shift in (0, width // 2):
        middles = np.clip(((np.arange(count) + 0.5) * width - shift) / texels_per_cell, 0, GRID_SIZE - 1).astype(int)
        cells = (middles[:, None] * GRID_SIZE + middles).ravel()
        candidates = rng.integers(GRID_SIZE**2, size=(len(cells), _CANDIDATES))
        donors = candidates[np.arange(len(cells)), merits[candidates].argmax(1)]

        to_donors = np.linalg.inv(_to_mm(steps[donors])) @ _random_turns(rng, len(cells)) @ _to_mm(steps[cells])
        centres = (np.stack(np.divmod(donors, GRID_SIZE), 1) + 0.5) * texels_per_cell
        patches = _patches(grain, single(centres), single(to_donors), width)
        tiled = patches.reshape(count, count, width, width).transpose(0, 2, 1, 3).reshape(count * width, -1)
        copies += tiled[shift : shift + size, shift : shift + size]
    return copies[..., None] - np.float32(copies.mean())


def _patches(grain: Array, centres: Array, to_donors: Array, width: int) -> Array:
    """Cut (P, width, width) patches round (P, 2) rows and columns. The (P, 2, 2) matrices turn and scale them."""
    offsets = single(np.arange(width) - (width - 1) / 2)

    def places(axis: int) -> Array:
        down_the_patch = centres[:, axis, None] + to_donors[:, axis, :1] * offsets
        across_the_patch = to_donors[:, axis, 1:] * offsets
        return (down_the_patch[:, :, None] + across_the_patch[:, None]).astype(np.int32)

    fade = np.cos(np.pi * offsets / width)
    window = np.outer(fade, fade)
    window /= np.hypot(window, np.roll(window, width // 2, (0, 1)))  # With the other grid's, its square sums to 1.
    return grain.take(places(0) * len(grain) + places(1), mode="wrap") * window


def _to_mm(steps: Array) -> Array:
    """The (N, 2, 2) matrices from cells to mm on the skin, given the (N, 2, 3) steps of one cell down and across."""
    metric = steps @ steps.transpose(0, 2, 1) + _SMALLEST_CELL * np.eye(2)
    return np.linalg.cholesky(metric).transpose(0, 2, 1)


def _random_turns(rng: np.random.Generator, count: int) -> Array:
    cosine, sine = unit(rng.normal(size=(count, 2))).T
    return np.stack([cosine, -sine, sine, cosine], 1).reshape(count, 2, 2)
