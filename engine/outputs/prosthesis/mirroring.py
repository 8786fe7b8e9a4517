"""Finds a prosthesis's place: the healthy ear's, mirrored in the face's plane of symmetry.

A placement is the 4 x 4 matrix from an ear's model frame, in true mm, to the head's coordinates.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ...ear.ear import Ear
from ...geometry.alignment import rigid_fit
from ...geometry.arrays import Array, unit
from ...geometry.mesh import face_normals, scatter
from ...geometry.outlines import inset
from ...geometry.transforms import affine, transformed
from ...heads.face_finding.finder import Face
from ...heads.grafting.placement import mirrored, place
from ...heads.grafting.polygons import Polygons
from ...inputs.scan import Scan
from .skin import Skin

_SAMPLE_COUNT = 60_000
_REACH_MM = 60.0  # from the canal
_FITTED_POINTS = 1500

# An ear is on its side of a head if its canal is this near to an average head's, and its rim this near to the skin.
_FARTHEST_CANAL_MM = 35.0
_FARTHEST_RIM_MM = 4.0
# The pinna's median distance from a scan that it was fitted to, and from a scan of the same ear.
_FITTED_MM = 0.3
_SAME_EAR_MM = 2.0
_ALIGNING_TOLERANCES_MM = np.geomspace(8, 1, 20)

# The skin that is compared between the two sides.
_RING_MM = (3.0, 25.0)  # beyond the ear
_RING_STRIDE = 7
_LEAST_RING_SHARE = 0.3  # that both sides of the scan must have
_AGREEING_SHARE = 0.4
_SYMMETRIC_MM = 0.15
_NORMAL_SMOOTHING_MM = 1.5
_SEATING_TOLERANCES_MM = (8, 4, 3, 2, 2, 1.5, 1.5, 1.5, 1.5, 1.5)
# Skin is smooth, and says more of how far out an ear stands than of its turn or of its slide along the head.
_SEATING_STIFFNESS = np.array([90, 90, 90, 0.005, 0.005, 0])


def healthy_placement(ear: Ear, shown: Array, head: Scan, face: Face, per_mm: float) -> Array:
    """Where the healthy ear is on the head. `shown` is where the user has it, and `per_mm` is the head's unit.

    An ear from photos is laid over the scan's own ear. If the scan has none, an ear that the user has put on the
    head stays there, and any other goes where an average head has it.
    """
    pinna = ear.surface[ear.mesh.pinna]
    pinna = pinna[:: max(1, len(pinna) // _FITTED_POINTS)]
    if _is_on_head(ear, shown, head, face, per_mm):
        start = shown
    else:
        face_size = face.frame.per_mm / per_mm  # `place` works in the mm of an average face.
        start = place(replace(ear, size=ear.size / face_size), ear.side, _as_polygons(head), face)
        start = start @ affine(np.eye(3) / face_size)
    samples = _Samples(head.moved(np.linalg.inv(start)))
    if samples.median_distance(pinna) < _FITTED_MM:
        return start
    aligning = samples.aligning(pinna)
    shows_ear = np.quantile(samples.distances(transformed(pinna, aligning)), 0.75) < _SAME_EAR_MM
    return start @ aligning if shows_ear else start


def mirrored_placement(ear: Ear, healthy: Array, head: Scan, face: Face) -> Array:
    """Mirror the healthy ear's placement, and seat it on the skin as the healthy ear is seated.

    No head is quite symmetric. An ear is seen against the skin round it, so it must stand as far out from that.
    """
    placement = mirrored(healthy, face.centre, face.frame.axes[0])
    skins = [Skin.round(ear.surface, head.moved(np.linalg.inv(each))) for each in (healthy, placement)]
    return placement @ _seating(ear, *skins)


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


def _is_on_head(ear: Ear, shown: Array, head: Scan, face: Face, per_mm: float) -> bool:
    leftward = 1 if ear.side == "left" else -1
    from_average = np.linalg.norm(face.frame.local(shown[:3, 3]) - face.left_canal * [leftward, 1, 1])
    is_in_heads_unit = np.isclose(np.linalg.norm(shown[:3, 0]), per_mm, rtol=1e-3)
    faces_outwards = leftward * unit(shown[:3, 2]) @ face.frame.axes[0] > np.cos(np.pi / 4)
    if not (is_in_heads_unit and faces_outwards and from_average < _FARTHEST_CANAL_MM):
        return False
    rim = ear.surface[ear.mesh.parts["Rim"]]
    return _Samples(head.moved(np.linalg.inv(shown))).median_distance(rim) < _FARTHEST_RIM_MM


def _as_polygons(head: Scan) -> Polygons:
    count = len(head.triangles)
    return Polygons(head.vertices, head.triangles.ravel(), np.full(count, 3), head.triangles, np.arange(count))


class _Samples:
    """Points on a head, round the origin of an ear's model frame."""

    def __init__(self, head: Scan) -> None:
        near = head.within(np.zeros(3), _REACH_MM)
        if not len(near.triangles):
            near = head
        normals = face_normals(near.vertices, near.triangles)
        areas = np.linalg.norm(normals, axis=1)
        self.points, chosen = scatter(np.random.default_rng(0), near.vertices, near.triangles, areas, _SAMPLE_COUNT)
        self.normals = unit(normals[chosen])
        self.tree = cKDTree(self.points)

    def distances(self, points: Array) -> Array:
        return self.tree.query(points)[0]

    def median_distance(self, points: Array) -> float:
        return float(np.median(self.distances(points)))

    def aligning(self, points: Array) -> Array:
        """The rigid 4 x 4 move that lays (N, 3) points on the head, by robust point-to-plane ICP."""

        def matches(moved: Array) -> tuple[Array, Array]:
            _, nearest = self.tree.query(moved)
            return self.points[nearest], self.normals[nearest]

        return rigid_fit(points, matches, _ALIGNING_TOLERANCES_MM)
