"""Proposes where in a symmetric part a face could be: anything that stands out on its plane may be a nose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ...geometry.arrays import Array, single, squared_distances
from ...geometry.planes import within_plane
from .frame import FACE_HEIGHT_MM, FaceFrame, frame_at
from .surface import Surface
from .symmetry import SAME_PLANE_COSINE, SymmetricPart

_SCALE_STEP = 1.22  # Every height of face that is tried is a whole power of this.
_POINTS_PER_RADIUS = 30
_MOST_ON_PLANE = 400
_MOST_BESIDE_PLANE = 4000
_MOST_ON_FLANKS = 800

# In radii of the part.
_FACE_HEIGHT_RANGE = (0.75, 2.3)
_SAMPLED_RADIUS = 1.45
_FARTHEST_NOSE = 1.2
_FARTHEST_BESIDE_PLANE = 0.36

_NOSE_REACH_MM = 28  # the radius of the surroundings from which a nose stands out
_LEAST_NEIGHBOURS = 5
_FLANKS_MM = (24, 34)  # from the plane: just beside a nose
_MOST_CLEARANCE_MM = 45  # Anything that stands out farther is a limb or a fin.
_LEAST_SALIENCE_MM = 3
_PEAK_RADIUS_MM = 17
_NOSES_TRIED = 3  # for each part and scale

_SAME_NOSE_MM = 7


def candidates(surface: Surface, parts: Iterable[SymmetricPart]) -> Iterator[FaceFrame]:
    """Yield a frame for each possible nose at each scale, without repeats. Which way is up is left open."""
    tried: dict[float, list[tuple[Array, Array]]] = defaultdict(list)  # for each scale, the noses and their normals
    for part in sorted(parts, key=lambda part: -part.symmetry):
        for nose, per_mm in _noses(surface, part):
            is_repeat = any(
                np.square(nose - earlier_nose).sum() < (_SAME_NOSE_MM * per_mm) ** 2
                and abs(earlier_normal @ part.normal) > SAME_PLANE_COSINE
                for earlier_nose, earlier_normal in tried[per_mm]
            )
            if not is_repeat:
                tried[per_mm].append((nose, part.normal))
                yield frame_at(surface, nose, part.normal, per_mm)


def _noses(surface: Surface, part: SymmetricPart) -> Iterator[tuple[Array, float]]:
    """Yield each (3,) point of a part's plane that could be the tip of a nose, with the face's `per_mm`."""
    spacing = part.radius / _POINTS_PER_RADIUS
    points = surface.near(part.centre, _SAMPLED_RADIUS * part.radius, spacing) - single(part.centre)
    from_plane = np.abs(points @ part.normal)
    from_centre = np.linalg.norm(points, axis=1)
    on_plane = points[(from_plane < spacing) & (from_centre < _FARTHEST_NOSE * part.radius)][:_MOST_ON_PLANE]
    beside_plane = points[from_plane < _FARTHEST_BESIDE_PLANE * part.radius][:_MOST_BESIDE_PLANE]
    if not len(on_plane):
        return
    squared = squared_distances(on_plane, beside_plane)
    for per_mm in _scales(part.radius):
        # A chin, a fringe, a brim and an open neck are prominent too, but only a nose is narrow as well.
        reach = _NOSE_REACH_MM * per_mm
        prominence = _prominence(on_plane, beside_plane, squared < reach**2, reach)
        is_flank = (from_plane > _FLANKS_MM[0] * per_mm) & (from_plane < _FLANKS_MM[1] * per_mm)
        clearance_mm = _clearance(on_plane, points[is_flank][:_MOST_ON_FLANKS], part.normal) / per_mm
        salience_mm = prominence * np.where(clearance_mm < _MOST_CLEARANCE_MM, clearance_mm, 0)
        for tip in _peaks(on_plane, salience_mm, _PEAK_RADIUS_MM * per_mm):
            yield part.centre + tip - (tip @ part.normal) * part.normal, per_mm


def _scales(radius: float) -> list[float]:
    """The `per_mm` of each size of face that a part of this radius could hold."""
    least, most = np.log(np.multiply(_FACE_HEIGHT_RANGE, radius)) / np.log(_SCALE_STEP)
    powers = range(int(np.ceil(least)), int(np.floor(most)) + 1)
    return [_SCALE_STEP**power / FACE_HEIGHT_MM for power in powers]


def _prominence(points: Array, others: Array, is_neighbour: Array, reach: float) -> Array:
    """How far each of (N, 3) points lies from the centroid of its neighbours among (M, 3) others, in reaches."""
    # One product with the (N, M) mask both sums the neighbours and counts them.
    totals = single(is_neighbour) @ np.c_[others, np.ones(len(others), np.float32)]
    counts = totals[:, 3]
    centroids = totals[:, :3] / np.maximum(counts, 1)[:, None]
    prominence = np.linalg.norm(points - centroids, axis=1) / reach
    return np.where(counts >= _LEAST_NEIGHBOURS, prominence, 0)


def _clearance(points: Array, flanks: Array, normal: Array) -> Array:
    """How far each of (N, 3) points lies from the nearest of (M, 3) others, seen in profile along the normal."""
    across = single(normal)
    squared = squared_distances(within_plane(points, across), within_plane(flanks, across))
    return np.sqrt(np.abs(squared.min(1, initial=np.inf)))


def _peaks(points: Array, salience_mm: Array, radius: float) -> Array:
    """The most salient of the (N, 3) points that have none more salient within `radius`."""
    ranking = np.argsort(-salience_mm)[: np.count_nonzero(salience_mm > _LEAST_SALIENCE_MM)]
    ranked = points[ranking]
    is_outdone = np.tril(squared_distances(ranked, ranked) < radius**2, -1).any(1)
    return ranked[~is_outdone][:_NOSES_TRIED]
