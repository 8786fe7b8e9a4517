"""The side of a head, seen from outside in an ear's model frame: the skull's smooth surface, and any old ear on it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.interpolate import RBFInterpolator

from ...errors import HeraError
from ...geometry.arrays import Array
from ...geometry.least_squares import weighted_ridge
from .outlines import distance_outside
from .polygons import Polygons, Samples

LEAST_RISE_MM = 3.5  # above the skull, of what counts as standing out from it

# The box that is looked at, and the height map over it.
LOW_MM = np.array([-66.0, -60, -50])
HIGH_MM = np.array([46.0, 68, 60])
_CELL_MM = 2.0
_MAP_SHAPE = tuple(((HIGH_MM - LOW_MM)[:2] / _CELL_MM).astype(int))

# The ellipse in which an old ear is expected. A cell's *radius* is 0 at its middle and 1 on its outline.
_EAR_MIDDLE_MM = np.array([-9.0, 3])
_EAR_SEMI_AXES_MM = np.array([33.0, 45])

_SKULL_RADIUS = 1.25  # of the cells to which the skull is fitted
_LEAST_COVERAGE = 0.4  # the share of those cells that must hold some of the head
_DOUBTFUL_RADIUS = 0.7  # of the cells that more likely show an ear than the skull
_DOUBTFUL_WEIGHT = 0.15
_TOLERANCES_MM = (10, 6, 4, 3, 2.5)  # one for each round of the fit
_DAMPING = 1e-3
_QUADRIC_UNIT_MM = 40  # keeps the quadric's terms near 1

_CLEAR_OF_EAR_MM = 4
_MOST_SKIN_POINTS = 500
_DEEPEST_HOLLOW_MM = 12
_SKIN_SMOOTHING = 30  # of the thin-plate spline

_CENTRAL_RADIUS = 0.8  # within which most of an old ear must lie
_SMALLEST_EAR_MM2 = 250
_LARGEST_EAR_MM2 = 3200


@dataclass(frozen=True)
class HeadSide:
    samples: Samples
    outermost: Array  # (N, 3) mm: the head's outermost point over the middle of each cell
    skull: Array  # (6,) the coefficients of `_quadric_terms`
    old_ear: Array  # (N, 2) mm: the middles of the cells that it covers, or none if the head has no ear here

    @classmethod
    def of(cls, head: Polygons) -> "HeadSide":
        samples = head.samples(LOW_MM, HIGH_MM)
        heights = _height_map(samples.points)  # (X, Y)
        middles = (np.indices(_MAP_SHAPE).transpose(1, 2, 0) + 0.5) * _CELL_MM + LOW_MM[:2]  # (X, Y, 2)
        radii = np.linalg.norm((middles - _EAR_MIDDLE_MM) / _EAR_SEMI_AXES_MM, axis=2)

        is_wanted = radii < _SKULL_RADIUS
        is_fitted = is_wanted & np.isfinite(heights)
        if is_fitted.sum() < _LEAST_COVERAGE * is_wanted.sum():
            raise HeraError(
                "There is too little of the head under the ear. Move the ear onto the head, or make it smaller."
            )
        skull = _fit_skull(middles[is_fitted], heights[is_fitted], radii[is_fitted])
        rises: Array = heights - _quadric_terms(middles) @ skull
        return cls(
            samples, np.c_[middles[is_fitted], heights[is_fitted]], skull, old_ear=middles[_is_old_ear(rises, radii)]
        )

    def skull_height(self, places: Array) -> Array:
        """The (...) heights of the skull, in mm, under (..., 2 or 3) places."""
        return _quadric_terms(places) @ self.skull

    def skin_height(self, places: Array) -> Array:
        """As `skull_height` for (N, 2 or 3) places, but with the skin's own hollows, such as that behind the jaw."""
        points = self.outermost
        if len(self.old_ear):
            points = points[distance_outside(self.old_ear, points) > _CLEAR_OF_EAR_MM]
        points = np.random.default_rng(0).permutation(points)[:_MOST_SKIN_POINTS]
        rises = np.clip(points[:, 2] - self.skull_height(points), -_DEEPEST_HOLLOW_MM, LEAST_RISE_MM)
        spline = RBFInterpolator(points[:, :2], rises, smoothing=_SKIN_SMOOTHING)
        return self.skull_height(places) + spline(places[:, :2])


def _height_map(points: Array) -> Array:
    """The height of the outermost of (N, 3) points in each cell, or -inf in an empty cell."""
    heights = np.full(_MAP_SHAPE, -np.inf)
    cells = ((points - LOW_MM)[:, :2] / _CELL_MM).astype(int)
    np.maximum.at(heights, tuple(cells.T), points[:, 2])
    return heights


def _quadric_terms(places: Array) -> Array:
    """The (..., 6) terms 1, x, y, xx, xy and yy of (..., 2 or 3) places."""
    x, y = np.moveaxis((places[..., :2] - _EAR_MIDDLE_MM) / _QUADRIC_UNIT_MM, -1, 0)
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)


def _fit_skull(places: Array, heights: Array, radii: Array) -> Array:
    """Fit a quadric to (N,) heights by iteratively reweighted least squares, with Geman and McClure's weights.

    Whatever stands out or caves in counts for less with each round.
    """
    terms = _quadric_terms(places)
    prior_weights = np.where(radii < _DOUBTFUL_RADIUS, _DOUBTFUL_WEIGHT, 1)
    weights = prior_weights
    for tolerance in _TOLERANCES_MM:
        skull = weighted_ridge(terms, heights, weights, _DAMPING)
        residuals: Array = heights - terms @ skull
        weights = prior_weights / (1 + (residuals / tolerance) ** 2) ** 2
    return skull


def _is_old_ear(rises: Array, radii: Array) -> Array:
    """Mark the cells of the raised patch that covers most of the middle, if its place and size are an ear's."""
    patches, _ = ndimage.label(rises > LEAST_RISE_MM)  # 0 where nothing is raised
    central_cells = np.bincount(patches[radii < _CENTRAL_RADIUS], minlength=2)[1:]
    is_in_patch = patches == central_cells.argmax() + 1
    is_mostly_central = central_cells.max() > 0.5 * is_in_patch.sum()
    area = is_in_patch.sum() * _CELL_MM**2
    if is_mostly_central and _SMALLEST_EAR_MM2 < area < _LARGEST_EAR_MM2:
        return is_in_patch
    return np.zeros_like(is_in_patch)
