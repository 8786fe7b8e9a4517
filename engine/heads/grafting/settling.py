"""Lays an ear on a head's skin. It moves only in z, so from the side it looks as it did."""

import numpy as np
from scipy.interpolate import RBFInterpolator

from ...geometry.arrays import Array, smoothstep
from ...geometry.planes import fit_height_plane, plane_terms
from .bare_skin import Heights
from .root import Root

_FILLET_MM = (1.0, 5.0)  # from the root, over which the collar gives up its own shape for the head's
_FLAT_BEYOND_MM = 2.5  # from the root, where the collar no longer rises to the ear
_BENDING_DEPTH_MM = 22.0  # beyond which the pinna keeps its shape
_MOST_ANCHORS = 200
_SMOOTHING = 20  # of the thin-plate spline


def settled(surface: Array, root: Root, rim: Array, skin_heights: Heights) -> Array:
    """The (V, 3) surface with its collar on the skin. The pinna bends near its root, and beyond that only tilts."""
    gaps = skin_heights(surface) - surface[:, 2]
    flat = np.union1d(np.flatnonzero(root.depths < -_FLAT_BEYOND_MM), rim)
    anchors = np.random.default_rng(0).permutation(flat)[:_MOST_ANCHORS]
    bending = RBFInterpolator(surface[anchors, :2], gaps[anchors], smoothing=_SMOOTHING)(surface[:, :2])
    tilting = plane_terms(surface) @ fit_height_plane(surface[root.loop], bending[root.loop])

    lifts = bending + smoothstep(0, _BENDING_DEPTH_MM, root.depths) * (tilting - bending)
    lifts += smoothstep(*_FILLET_MM, -root.depths) * (gaps - lifts)
    lifts[rim] = gaps[rim]
    return surface + lifts[:, None] * [0, 0, 1]
