"""The side of a head as it would be with no ear on it, in the new ear's model frame, in mm."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RBFInterpolator, RectBivariateSpline
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, unit
from ...geometry.mesh import face_normals
from .opening import DEEPEST_CUT_MM, Opening
from .outlines import distance_outside, hull
from .polygons import Polygons, Samples

Heights = Callable[[Array], Array]  # gives the (N,) heights over (N, 2 or 3) places

_BAND_MM = 7  # of skin round the opening, which sets the slope at its border
_BOX_MARGIN_MM = 14
_ANCHOR_SPACING_MM = 3.0
_WIDEST_GAP_MM = 25  # between anchors
_GRID_SIZE = 48
_ROUGH_SMOOTHING = 30  # of the thin-plate splines
_SMOOTHING = 1
_MOST_RISE_MM = 6.0  # of skin, above or below what the band alone suggests
_MOST_RISE_BY_EAR_MM = 2.0  # where a lobe may lie flat on it
_MOST_MISS_MM = 3.0  # of skin, from the final surface
_STEEP = 0.6  # the z of a unit normal
_OVERHANG_MM = 2.0  # by which an old ear's foot may lie outside the part that stands out
_FOOT_MM = 4.0  # from an old ear's foot, over which the skin still rises to it
_LEAST_FOOT_SAMPLES = 30


@dataclass(frozen=True)
class BareSkin:
    heights: Heights
    samples: Samples  # of the head's own skin, in and round the opening
    foot: Array  # (H, 2) the convex outline on which the old ear stood, or none

    @classmethod
    def of(cls, head: Polygons, opening: Opening) -> "BareSkin":
        border = head.vertices[opening.border]
        low = border.min(0) - _BOX_MARGIN_MM
        high = border.max(0) + _BOX_MARGIN_MM
        samples = head.samples(low, high)
        points = samples.points
        is_removed = np.isin(samples.polygons, opening.removed)
        is_steep = np.abs(unit(face_normals(head.vertices, head.triangles[samples.triangles]))[:, 2]) < _STEEP

        band = _thinned(_band(head, opening), _ANCHOR_SPACING_MM)
        first_guess = _surface_through(band, low, high, _ROUGH_SMOOTHING)
        is_low = np.abs(points[:, 2] - first_guess(points)) < _MOST_RISE_MM
        foot = _foot(opening.side.old_ear, points[is_removed & is_steep & is_low])
        is_clear = is_removed & is_low & ~is_steep

        # Vertices are on the smooth surface that a coarse head stands for, and the middles of its faces are not.
        inner = head.vertices[np.unique(head.triangles[samples.triangles[is_clear]])]
        if len(foot):
            is_sunk = inner[:, 2] < first_guess(inner) + _MOST_RISE_BY_EAR_MM
            inner = inner[is_sunk & (distance_outside(foot, inner) > _FOOT_MM)]
        anchors = np.vstack([band, _thinned(inner, _ANCHOR_SPACING_MM)])
        spare = _thinned(points[is_clear], _WIDEST_GAP_MM)
        anchors = np.vstack([anchors, spare[cKDTree(anchors).query(spare)[0] > _WIDEST_GAP_MM]])
        # What was taken for skin may yet be a scrap of the old ear.
        smoothing = np.full(len(anchors), _ROUGH_SMOOTHING if len(foot) else _SMOOTHING)
        smoothing[: len(band)] = _SMOOTHING
        heights = _surface_through(anchors, low, high, smoothing)

        from_foot = distance_outside(foot, points) if len(foot) else np.inf
        is_skin = (np.abs(points[:, 2] - heights(points)) < _MOST_MISS_MM) & (from_foot > 0)
        is_skin |= np.isin(samples.polygons, opening.border_polygons)
        return cls(heights, Samples(*(each[is_skin] for each in samples)), foot)


def _band(head: Polygons, opening: Opening) -> Array:
    """The (N, 3) vertices of the border, and those of the remaining skin near it."""
    border = head.vertices[opening.border]
    is_kept = ~np.isin(head.polygon_of_corner, opening.removed)
    kept = np.flatnonzero(np.bincount(head.corners[is_kept]))
    distances, _ = cKDTree(border).query(head.vertices[kept], distance_upper_bound=_BAND_MM)
    # A coarse head's vertices may lie farther apart than the band is wide.
    on_border_polygons = head.corners[np.isin(head.polygon_of_corner, opening.border_polygons)]
    points = head.vertices[np.union1d(kept[np.isfinite(distances)], on_border_polygons)]
    is_shallow = points[:, 2] > opening.side.skull_height(points) - DEEPEST_CUT_MM
    return np.vstack([border, points[is_shallow]])


def _foot(old_ear: Array, walls: Array) -> Array:
    """The outline of those of the (N, 3) points, where the surface rises steeply from the skull, that are the ear's."""
    if len(old_ear):
        walls = walls[distance_outside(old_ear, walls) < _OVERHANG_MM]
    return hull(walls) if len(old_ear) and len(walls) >= _LEAST_FOOT_SAMPLES else np.zeros((0, 2))


def _thinned(points: Array, spacing: float) -> Array:
    """Of the (N, 3) points in each square cell, keep the one nearest to its middle."""
    cells, within = np.divmod(points[:, :2] / spacing, 1)
    order = np.argsort(np.square(within - 0.5).sum(1))
    return points[order[np.unique(cells[order] @ [1, 2**24], return_index=True)[1]]]


def _surface_through(anchors: Array, low: Array, high: Array, smoothing: Array | float) -> Heights:
    """A thin-plate spline through (N, 3) anchors. It is slow to evaluate, so it is read from a grid over a box."""
    spline = RBFInterpolator(anchors[:, :2], anchors[:, 2], smoothing=smoothing)
    x, y = np.linspace(low[:2], high[:2], _GRID_SIZE).T
    places = np.stack(np.meshgrid(x, y, indexing="ij"), -1).reshape(-1, 2)
    grid = RectBivariateSpline(x, y, spline(places).reshape(_GRID_SIZE, _GRID_SIZE))
    return lambda points: grid.ev(points[:, 0], points[:, 1])
