"""Says which place on the head's skin each vertex of a graft shows. Places are x and y in the model frame, in mm."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_closing, maximum_filter1d
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, unit
from ...geometry.loops import interpolate_by_bearing
from .outlines import along_edges, hull, radii_at

_MIRRORED_DEPTH_MM = 6.0  # of the pinna, that shows the skin round its root
_FOOT_MARGIN_MM = 1.0
_MOST_PUSH = 0.2  # of the way from the root to the border. More would draw the pores out into streaks.
_BEARINGS = 120
_NOTCH_WIDTH = 15  # bearings
_PUSH_SMOOTHING = 3  # bearings
_ROOT_SMOOTHING = 4  # vertices


def clear_of_old_ear(places: Array, root: Array, border: Array, foot: Array, middle: Array) -> Array:
    """Push (N, 2) places outwards where the old ear's foot lay outside the new root. The border stays where it is.

    The skin that ran up to the old ear then runs up to the new one, and nothing shows that was painted on the old.
    """
    if not len(foot):
        return places
    angles = np.linspace(-np.pi, np.pi, _BEARINGS, endpoint=False)
    compass = middle + np.c_[np.cos(angles), np.sin(angles)]
    round_middle = middle + (compass - middle) * _FOOT_MARGIN_MM
    foot_radii = radii_at(hull(np.vstack([foot, round_middle])), compass, middle) + _FOOT_MARGIN_MM
    # The root's notch above the tragus is no part of its outline.
    root_radii = grey_closing(radii_at(root, compass, middle), _NOTCH_WIDTH, mode="wrap")
    widths = np.maximum(radii_at(border, compass, middle) - root_radii, 0)
    pushes = maximum_filter1d(np.clip(foot_radii - root_radii, 0, _MOST_PUSH * widths), _PUSH_SMOOTHING, mode="wrap")
    pushes = gaussian_filter1d(pushes, _PUSH_SMOOTHING, mode="wrap")

    pushes, root_radii = interpolate_by_bearing(np.c_[pushes, root_radii], compass, places, middle).T
    border_radii = radii_at(border, places, middle)
    to_border = border_radii - np.linalg.norm(places - middle, axis=1)
    shares = np.clip(to_border / np.maximum(border_radii - root_radii, _FOOT_MARGIN_MM), 0, 1)
    return places + (shares * pushes)[:, None] * unit(places - middle)


def mirrored_in_root(points: Array, root: Array) -> Array:
    """For (N, 3) points of the pinna, the (N, 2) places that lie as far outside its (R, 3) root as they lie inside."""
    tangents = np.roll(root, -1, 0) - np.roll(root, 1, 0)
    outwards = unit(gaussian_filter1d(unit(tangents[:, [1, 0]] * [1, -1]), _ROOT_SMOOTHING, axis=0, mode="wrap"))
    on_root = along_edges(root)
    distances, nearest = cKDTree(on_root).query(points)
    return on_root[nearest, :2] + np.minimum(distances, _MIRRORED_DEPTH_MM)[:, None] * along_edges(outwards)[nearest]
