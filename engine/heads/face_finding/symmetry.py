"""Finds a model's mirror-symmetric parts: pairs of matching feature points vote for planes, and the votes cluster.

A turned head is not symmetric with its shoulders, so the vote is held in regions of several sizes. A plane is four
numbers: its unit normal, and its offset along that normal from the region's centre, in radii of the region.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, row_dots, squared_distances, unit
from ...geometry.least_squares import weighted_ridge
from ...geometry.planes import within_plane
from .cells import Cells
from .surface import Surface

SAME_PLANE_COSINE = 0.99  # between two normals

# Choosing regions, and feature points in them.
_REGION_COUNTS = {0.5: 1, 0.28: 5, 0.16: 8, 0.09: 10, 0.05: 12}  # by radius, as a share of the model's diagonal
_CELLS_PER_RADIUS = 11
_CENTRES_TRIED = 700
_CLAIMED_RADIUS = 0.7  # radii
_FEATURE_POINTS = 260

# Voting.
_LEAST_SQUARED_SPAN = 0.06  # of a pair, in radii squared; a closer pair gives no sure normal
_BEND_WEIGHT = 0.3  # in a pair's mismatch, beside their normals
_MOST_MISMATCH = 0.06
_MOST_VOTES = 450
_BANDWIDTH = 0.15  # of the kernel by which the votes' density is judged
_CLUSTER_RADIUS = 0.25
_PLANES_TRIED = 3

# Refining and judging the planes.
_TOLERANCES = (1.2, 0.8, 0.5, 0.35)  # in cells, one for each round
_FARTHEST_MATCH = 2  # cells
_DAMPING = 0.3
_LEAST_SYMMETRY = 0.4
_PLANES_KEPT = 2


@dataclass(frozen=True)
class SymmetricPart:
    centre: Array  # (3,) on the plane
    radius: float
    normal: Array  # (3,) of the plane
    symmetry: float  # the share of the part that its mirror image covers


def symmetric_parts(surface: Surface) -> Iterator[SymmetricPart]:
    rng = np.random.default_rng(0)
    for radius, count in _REGION_COUNTS.items():
        cells = Cells.of(surface, side=radius / _CELLS_PER_RADIUS)
        for centre in _region_centres(rng, cells, radius, count):
            region = Region(cells, centre, radius)
            features = region.feature_cells(rng)
            planes = _densest_planes(region.votes(features))
            yield from _best_distinct([region.refined(plane, features[::2]) for plane in planes])


def _region_centres(rng: np.random.Generator, cells: Cells, radius: float, count: int) -> Iterator[Array]:
    """Yield up to `count` places that between them cover as much of the sharply bent surface as they can."""
    chances = cells.bends**2 + 1e-9
    points = cells.points[rng.choice(len(chances), _CENTRES_TRIED, p=chances / chances.sum())]
    is_near = squared_distances(points, points) < (_CLAIMED_RADIUS * radius) ** 2
    is_unclaimed = np.ones(len(points), bool)
    for _ in range(count):
        if not is_unclaimed.any():
            return
        busiest = (is_near & is_unclaimed).sum(1).argmax()
        is_unclaimed &= ~is_near[busiest]
        yield points[is_near[busiest]].mean(0)


@dataclass(frozen=True)
class Region:
    """A ball in which a vote is held."""

    cells: Cells
    centre: Array
    radius: float

    def feature_cells(self, rng: np.random.Generator) -> Array:
        """Choose the most bent cells, with enough chance in the choice that smooth parts have a say too."""
        members = np.array(self.cells.tree.query_ball_point(self.centre, self.radius), int)
        priorities = (self.cells.bends[members] + 0.01) * rng.uniform(0.3, 1, len(members))
        return members[np.argsort(-priorities)][:_FEATURE_POINTS]

    def votes(self, features: Array) -> Array:
        """The (N, 4) planes half-way between the pairs of cells whose normals and bends mirror each other."""
        points = (self.cells.points[features] - self.centre) / self.radius
        normals = self.cells.normals[features]
        bends = self.cells.bends[features]

        # With d = p_i - p_j, the plane between a pair mirrors the normal n_i to n_i - 2 (n_i . d) d / |d|^2.
        squared_spans = np.maximum(squared_distances(points, points), 1e-9)  # |d|^2
        heights = normals @ points.T
        along_span = np.diag(heights)[:, None] - heights  # n_i . d, whose transpose is -n_j . d
        cosines = normals @ normals.T + 2 * along_span * along_span.T / squared_spans  # of that mirror image to n_j
        mismatch = 1 - np.abs(cosines) + _BEND_WEIGHT * np.abs(bends[:, None] - bends)

        is_match = (squared_spans > _LEAST_SQUARED_SPAN) & (mismatch < _MOST_MISMATCH)
        rows, columns = np.nonzero(np.triu(is_match))
        best = np.argsort(mismatch[rows, columns])[:_MOST_VOTES]
        first = points[rows[best]]
        second = points[columns[best]]
        plane_normals = unit(first - second)
        return np.c_[plane_normals, row_dots(plane_normals, first + second) / 2]

    def refined(self, plane: Array, features: Array, tolerances: Sequence[float] = _TOLERANCES) -> SymmetricPart:
        """Move a plane until it mirrors some cells onto the surface, by point-to-plane ICP."""
        cells = self.cells
        points = cells.points[features] - self.centre
        normal = plane[:3]
        offset = plane[3] * self.radius
        for tolerance in cells.side * np.array(tolerances):
            heights = points @ normal - offset
            mirrored = points - 2 * heights[:, None] * normal + self.centre
            distances, nearest = cells.tree.query(mirrored)
            match_normals = cells.normals[nearest]
            residuals = row_dots(mirrored - cells.points[nearest], match_normals)

            # A point on the plane is its own mirror image, and proves nothing.
            off_plane = np.minimum(np.abs(heights) / cells.side, 1)
            closeness = np.exp(-((residuals / tolerance) ** 2))
            weights = np.where(distances < _FARTHEST_MATCH * cells.side, closeness * off_plane, 0)

            # The residuals' derivatives. The normal can only turn, and its turn is scaled to a move at the radius.
            cosines = match_normals @ normal
            by_normal = -2 * (cosines[:, None] * points + heights[:, None] * match_normals)
            by_offset = 2 * cosines
            jacobian = np.c_[within_plane(by_normal, normal) / self.radius, by_offset]
            step = weighted_ridge(jacobian, -residuals, weights, _DAMPING)
            normal = unit(normal + step[:3] / self.radius)
            offset = offset + step[3]
        return SymmetricPart(self.centre + offset * normal, self.radius, normal, symmetry=float(weights.mean()))


def _densest_planes(votes: Array) -> Iterator[Array]:
    """Yield the (4,) means of the densest clusters among (N, 4) votes, the densest first."""
    # A plane and its negative are the same plane, so each pair is compared with its normals pointing alike.
    signs = np.sign(votes[:, :3] @ votes[:, :3].T)
    squared_lengths = np.square(votes).sum(1)
    squared_gaps = squared_lengths[:, None] + squared_lengths - 2 * signs * (votes @ votes.T)
    kernel = np.maximum(1 - squared_gaps / _BANDWIDTH**2, 0)  # Epanechnikov's
    is_unclaimed = np.ones(len(votes), bool)
    for _ in range(_PLANES_TRIED):
        if not is_unclaimed.any():
            return
        densities = kernel @ is_unclaimed
        peak = np.where(is_unclaimed, densities, 0).argmax()
        plane = (kernel[peak] * signs[peak]) @ votes
        is_unclaimed &= squared_gaps[peak] > _CLUSTER_RADIUS**2
        yield plane / np.linalg.norm(plane[:3])


def _best_distinct(parts: list[SymmetricPart]) -> list[SymmetricPart]:
    """Keep the most symmetric of a region's parts, leaving out any whose plane repeats a better one."""
    kept: list[SymmetricPart] = []
    for part in sorted(parts, key=lambda part: -part.symmetry):
        is_distinct = all(abs(part.normal @ better.normal) < SAME_PLANE_COSINE for better in kept)
        if is_distinct and part.symmetry > _LEAST_SYMMETRY:
            kept.append(part)
    return kept[:_PLANES_KEPT]
