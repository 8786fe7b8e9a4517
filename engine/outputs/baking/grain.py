"""The skin's grain at the texture's full size: the photos' where they show it, and copies of it where they do not."""

from collections.abc import Callable

import numpy as np

from ...geometry.arrays import Array, single, smoothstep, unit
from ...geometry.images import blurred, resized, stacked
from .folds import structure_tensor
from .grid import GRID_SIZE, TextureGrid
from .mosaic import Mosaic
from .pigment import Pigment

_STREAK_SIGMA = 3.5  # cells
_STREAKINESS = (0.7, 2.2)  # the energy in one direction, over the skin's usual energy in all
_BRIGHTEST = 1.2  # of the grain's usual size. Anything brighter is a glint.
_STRONGEST_COPY = 10  # of the usual size
_PATCH_CELLS = 16
_DONOR_SIGMA = 5.0  # cells
_CANDIDATES = 64  # cells, of which a patch copies the clearest


def grain_of(mosaic: Mosaic, pigment: Pigment, grid: TextureGrid) -> tuple[Array, Array]:
    """Return the (S, S, 1) grain as a change of green, and the (G, G, 1) weights that are 1 on a hair."""
    size = len(mosaic.fine)
    hairs = _streaks(mosaic.fine, mosaic.trust)
    clarity = pigment.clarity * (1 - hairs)
    seen = resized(pigment.spots, size) + mosaic.fine
    usual = _usual_size(seen, clarity)
    seen = np.minimum(seen, _BRIGHTEST * usual + 0.25 * (seen - _BRIGHTEST * usual))
    kept = smoothstep(0.1, 0.6, np.maximum(pigment.clarity, pigment.prominence) * (1 - hairs))

    copies = _copies(np.maximum(seen, -_STRONGEST_COPY * usual), clarity, grid)
    # The squares of the two shares sum to 1, so the grain is as strong at the border as on either side.
    shares = resized(stacked(kept, np.sqrt(np.maximum(1 - kept**2, 0))), size)
    return shares[..., :1] * seen + shares[..., 1:] * copies, hairs


def _usual_size(grain: Array, clarity: Array) -> float:
    stride = max(1, len(grain) // GRID_SIZE)
    thinned = np.abs(grain[::stride, ::stride])
    is_clear = resized(clarity, len(thinned)) >= 0.6 * clarity.max()
    return float(np.percentile(thinned[is_clear], 70)) + 1e-6


def _streaks(fine: Array, trust: Array) -> Array:
    """Return (G, G, 1) weights that are 1 where fine detail runs one way, as a hair does and pores do not."""
    pooled = blurred(resized(structure_tensor(resized(fine, 2 * GRID_SIZE)), GRID_SIZE), _STREAK_SIGMA)
    energy = pooled[..., :1]
    one_way = np.linalg.norm(pooled[..., 1:], axis=2, keepdims=True)
    usual = np.median(energy[trust >= 0.7 * trust.max()]) + 1e-9
    return smoothstep(*_STREAKINESS, one_way / usual) * smoothstep(0.3, 0.55, one_way / (energy + 1e-12))


def _copies(grain: Array, clarity: Array, grid: TextureGrid) -> Array:
    """Cover the texture with patches from the clearest parts of a (S, S, 1) grain, each turned at random.

    Two grids of square patches overlap, and each patch fades out at its border.
    """
    rng = np.random.default_rng(0)
    merits = blurred(clarity, _DONOR_SIGMA).ravel()
    to_mm = _to_mm(grid)
    size = len(grain)
    width = round(_PATCH_CELLS * size / GRID_SIZE / 2) * 2  # texels
    count = -(-size // width) + 1
    offsets = single(np.arange(width) - (width - 1) / 2)
    fade = np.cos(np.pi * offsets / width)
    window = np.outer(fade, fade)
    window /= np.hypot(window, np.roll(window, width // 2, (0, 1)))

    copies = np.zeros((size, size), np.float32)
    for shift in (0, width // 2):
        middles = np.clip(((np.arange(count) + 0.5) * width - shift) * GRID_SIZE / size, 0, GRID_SIZE - 1).astype(int)
        here = (middles[:, None] * GRID_SIZE + middles).ravel()
        candidates = rng.integers(GRID_SIZE**2, size=(len(here), _CANDIDATES))
        there = candidates[np.arange(len(here)), merits[candidates].argmax(1)]
        to_donor = single(np.linalg.inv(to_mm(there)) @ _random_turns(rng, len(here)) @ to_mm(here))  # (P, 2, 2)
        centres = single((np.c_[np.divmod(there, GRID_SIZE)] + 0.5) * size / GRID_SIZE)
        rows, columns = (
            (
                (centres[:, axis, None] + to_donor[:, axis, :1] * offsets)[:, :, None]
                + (to_donor[:, axis, 1:] * offsets)[:, None]
            ).astype(np.int32)
            for axis in range(2)
        )
        patches = grain.take(rows * size + columns, mode="wrap") * window  # (P, width, width)
        tiled = patches.reshape(count, count, width, width).transpose(0, 2, 1, 3).reshape(count * width, -1)
        copies += tiled[shift : shift + size, shift : shift + size]
    return copies[..., None] - np.float32(copies.mean())


def _to_mm(grid: TextureGrid) -> Callable[[Array], Array]:
    """Make the function that gives (N,) cells the (N, 2, 2) matrices from steps in the grid to mm on the skin."""
    down, across = (each.reshape(-1, 3) for each in np.gradient(blurred(grid.points, 1.5), axis=(0, 1)))

    def at(cells: Array) -> Array:
        metric = np.stack([down[cells], across[cells]], 1)
        return np.linalg.cholesky(metric @ metric.transpose(0, 2, 1) + 1e-3 * np.eye(2)).transpose(0, 2, 1)

    return at


def _random_turns(rng: np.random.Generator, count: int) -> Array:
    cosine, sine = unit(rng.normal(size=(count, 2))).T
    return np.stack([cosine, -sine, sine, cosine], 1).reshape(count, 2, 2)
