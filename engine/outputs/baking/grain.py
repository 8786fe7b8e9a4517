"""The skin's grain at the texture's full size: the photos' where they show it, and copies of it where they do not."""

import numpy as np

from ...geometry.arrays import Array, smoothstep
from ...geometry.images import blurred, resized, stacked
from .copying import copies_of
from .folds import structure_tensor
from .grid import GRID_SIZE, TextureGrid
from .mosaic import Mosaic
from .pigment import Pigment

_STREAK_SIGMA = 3.5  # cells
_STREAKINESS = (0.7, 2.2)  # the energy in one direction, over the skin's usual energy in all
_COHERENCE = (0.3, 0.55)  # and over its own in all
_BRIGHTEST = 1.2  # of the grain's usual size. Anything brighter is a glint.
_STRONGEST_COPY = 10  # of the usual size
_GLINT_KEPT = 0.25  # of what is brighter still
_BELIEVED = (0.1, 0.6)  # the clarity over which the photo's own grain takes over from copies
_CLEAR = 0.6  # of the best clarity or trust, from which a cell counts towards what is usual
_USUAL_PERCENTILE = 70


def grain_of(mosaic: Mosaic, pigment: Pigment, grid: TextureGrid) -> tuple[Array, Array]:
    """Return the (S, S, 1) grain as a change of green, and the (G, G, 1) weights that are 1 on a hair."""
    size = len(mosaic.fine)
    hairs = _streaks(mosaic.fine, mosaic.trust)
    clarity = pigment.clarity * (1 - hairs)
    seen = resized(pigment.spots, size) + mosaic.fine
    usual = _usual_size(seen, clarity)
    seen = np.minimum(seen, _BRIGHTEST * usual + _GLINT_KEPT * (seen - _BRIGHTEST * usual))
    kept = smoothstep(*_BELIEVED, np.maximum(pigment.clarity, pigment.prominence) * (1 - hairs))

    copies = copies_of(np.maximum(seen, -_STRONGEST_COPY * usual), clarity, grid)
    # The squares of the two shares sum to 1, so the grain is as strong at the border as on either side.
    shares = resized(stacked(kept, np.sqrt(np.maximum(1 - kept**2, 0))), size)
    return shares[..., :1] * seen + shares[..., 1:] * copies, hairs


def _usual_size(grain: Array, clarity: Array) -> float:
    stride = max(1, len(grain) // GRID_SIZE)
    thinned = np.abs(grain[::stride, ::stride])
    is_clear = resized(clarity, len(thinned)) >= _CLEAR * clarity.max()
    return float(np.percentile(thinned[is_clear], _USUAL_PERCENTILE)) + 1e-6


def _streaks(fine: Array, trust: Array) -> Array:
    """Return (G, G, 1) weights that are 1 where fine detail runs one way, as a hair does and pores do not."""
    pooled = blurred(resized(structure_tensor(resized(fine, 2 * GRID_SIZE)), GRID_SIZE), _STREAK_SIGMA)
    energy = pooled[..., :1]
    one_way = np.linalg.norm(pooled[..., 1:], axis=2, keepdims=True)
    usual = np.median(energy[trust >= _CLEAR * trust.max()]) + 1e-9
    return smoothstep(*_STREAKINESS, one_way / usual) * smoothstep(*_COHERENCE, one_way / (energy + 1e-12))
