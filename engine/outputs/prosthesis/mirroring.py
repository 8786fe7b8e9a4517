"""Finds a prosthesis's place: the healthy ear's, mirrored in the face's plane of symmetry.

A placement is the 4 x 4 matrix from an ear's model frame, in true mm, to the head's coordinates.
"""

import numpy as np

from ...ear.ear import Ear
from ...errors import HeraError
from ...geometry.alignment import rigid_fit
from ...geometry.arrays import Array, unit
from ...geometry.camera import other_side
from ...geometry.facets import Facets
from ...geometry.outlines import inset
from ...geometry.transforms import transformed
from ...heads.face_finding.finder import Face
from ...heads.grafting.placement import mirrored
from ...heads.true_size import is_on_head, place_at_true_size
from ...inputs.scan import Scan
from ..hrtf.bare_head import as_polygons
from .skin import NO_SKIN, Skin

_GUESSED = "The scan does not show the healthy ear, so the place is an estimate. Move the prosthesis, and refit it."

# Of laying an ear on the scan's own.
_REACH_MM = 60.0  # from the canal
_FACET_MM = 1.0
_FITTED_POINTS = 1500
_ALIGNING_TOLERANCES_MM = np.geomspace(8, 1, 20)
# How near three quarters of a pinna lie to a scan that it was fitted to, and to a scan of the same ear.
_FITTED_MM = 0.15
_SAME_EAR_MM = 2.0

# Of the skin that is compared between the two sides.
_RING_MM = (3.0, 25.0)  # beyond the ear
_RING_STRIDE = 7
_LEAST_RING_SHARE = 0.3  # that both sides of the scan must have
_AGREEING_SHARE = 0.4
_SYMMETRIC_MM = 0.15
_NORMAL_SMOOTHING_MM = 1.5
_SEATING_TOLERANCES_MM = (8, 4, 3, 2, 2, 1.5, 1.5, 1.5, 1.5, 1.5)
# Skin is smooth, and says more of how far out an ear stands than of its turn or of its slide along the head.
_SEATING_STIFFNESS = np.array([90, 90, 90, 0.005, 0.005, 0])


def prosthesis_placement(ear: Ear, shown: Array, head: Scan, face: Face, per_mm: float) -> tuple[Array, list[str]]:
    """`shown` is where the user has the healthy ear, and `per_mm` is the head's units in one mm. Also return notes.

    An ear that is not on the head goes where an average head has it. Either way, it is then laid on the scan's own.
    """
    polygons = as_polygons(head)
    is_placed = is_on_head(ear, shown, polygons, face, per_mm)
    try:
        start = shown if is_placed else place_at_true_size(ear, ear.side, polygons, face, per_mm)
    except HeraError:  # The scan leaves the healthy side out.
        try:
            return place_at_true_size(ear, other_side(ear.side), polygons, face, per_mm), [_GUESSED]
        except HeraError as error:
            raise HeraError(NO_SKIN) from error
    healthy = _on_scanned_ear(ear, start, head)
    if healthy is None:
        return mirrored_placement(ear, start, head, face), [] if is_placed else [_GUESSED]
    return mirrored_placement(ear, healthy, head, face), []


def mirrored_placement(ear: Ear, healthy: Array, head: Scan, face: Face) -> Array:
    """Mirror the healthy ear's placement, and seat it on the skin as the healthy ear is seated.

    No head is quite symmetric. An ear is seen against the skin round it, so it must stand as far out from that.
    """
    placement = mirrored(healthy, face.centre, face.frame.axes[0])
    skins = [Skin.round(ear.surface, head.moved(np.linalg.inv(each))) for each in (healthy, placement)]
    return placement @ _seating(ear, *skins)


def _on_scanned_ear(ear: Ear, placement: Array, head: Scan) -> Array | None:
    """Move a placement until the pinna lies on the scan's, if the scan has one like it."""
    near = head.moved(np.linalg.inv(placement)).within(np.zeros(3), _REACH_MM)
    if not len(near.triangles):
        return None
    facets = Facets.of(near.vertices, near.triangles, _FACET_MM)
    pinna = ear.surface[ear.mesh.pinna]
    pinna = pinna[:: max(1, len(pinna) // _FITTED_POINTS)]

    def matches(points: Array) -> tuple[Array, Array]:
        _, nearest = facets.tree.query(points)
        return facets.centres[nearest], facets.normals[nearest]

    def miss(points: Array) -> float:
        distances, nearest = facets.tree.query(points)
        off_facet = np.maximum(np.abs(facets.heights(points, nearest)), distances - _FACET_MM)
        return float(np.quantile(off_facet, 0.75))

    if miss(pinna) < _FITTED_MM:
        return placement
    move = rigid_fit(pinna, matches, _ALIGNING_TOLERANCES_MM)
    return placement @ move if miss(transformed(pinna, move)) < _SAME_EAR_MM else None


def _seating(ear: Ear, healthy: Skin, other: Skin) -> Array:
    """The small rigid move that lays the skin round the healthy ear on the skin round the prosthesis."""
    grid = healthy.grid
    beyond_ear = -inset(grid.nodes, ear.surface)
    ring = (beyond_ear > _RING_MM[0]) & (beyond_ear < _RING_MM[1])
    is_compared = ring & np.isfinite(healthy.seen) & np.isfinite(other.seen)
    if is_compared.sum() < _LEAST_RING_SHARE * ring.sum():
        return np.eye(4)
    points = np.dstack([grid.nodes, healthy.seen])[is_compared][::_RING_STRIDE]
    # Surgery or a remnant changes only part of the ring. If the rest agrees, the head is symmetric.
    if np.quantile(np.abs(other.height_at(points) - points[:, 2]), _AGREEING_SHARE) < _SYMMETRIC_MM:
        return np.eye(4)
    slopes = grid.slopes(grid.blurred(other.heights, _NORMAL_SMOOTHING_MM))

    def matches(moved: Array) -> tuple[Array, Array]:
        under = np.c_[moved[:, :2], other.height_at(moved)]
        return under, unit(np.c_[-slopes[grid.nearest(moved)], np.ones(len(moved))])

    return rigid_fit(points, matches, _SEATING_TOLERANCES_MM, _SEATING_STIFFNESS)
