"""Gives a closed surface even triangles of a size that varies over it, after Botsch and Kobbelt (2004).

Each round splits long edges, collapses short ones, flips those of thin triangles, and slides the vertices over the
original surface. An edit is made at many edges at once, which are chosen so that no two share a triangle.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from .arrays import Array, group_sums, row_dots, unit
from .facets import Facets
from .hinges import Hinges, corner_cosines, edge_keys
from .mesh import face_normals, vertex_normals, without_loose_vertices

# In sizes.
_LONGEST_EDGE = 4 / 3
_SHORTEST_EDGE = 4 / 5
_LONGEST_FACET = 0.7
_TURN_COST = 0.5
_FOCUS_RADIUS = 4.0

_MOST_PASSES = 6  # of one kind of edit, in a round
_POLISHING_ROUNDS = 2
_FOCUS_GROWTH = 0.25  # of the size, with distance
_FEW_EDITS = 0.004  # for each vertex. A pass that makes fewer is its round's last.
_CHOOSING_ROUNDS = 3
_MOST_TURN = 0.3  # the cosine by which a collapse may turn a triangle
_MOST_FOLD = 0.3  # the cosine to which a flip may fold a flatter hinge
_LEAST_GAIN = 1e-3  # of a flip, in the cosine of the smallest angle


class Remesher:
    """`vertices` and `triangles` are the mesh so far. It stays closed and manifold, but may come to cross itself."""

    def __init__(self, vertices: Array, triangles: Array, sizes: Array) -> None:
        """`sizes` has the length that is wanted of the edges at each vertex."""
        self.vertices = vertices.astype(float)
        self.triangles = triangles.astype(np.int64)
        self._sizes = sizes.astype(float)
        self._is_free = np.ones(len(vertices), bool)
        triangle_sizes = sizes[triangles].mean(1)
        self._original = Facets.of(self.vertices, triangles, _LONGEST_FACET * triangle_sizes)
        self._original_sizes = triangle_sizes[self._original.triangles]
        self._rng = np.random.default_rng(0)

    def run(self, rounds: int) -> None:
        for _ in range(rounds):
            self._split()
            self._repeat(self._collapse)
            self._repeat(self._flip)
            self._slide()
        for _ in range(_POLISHING_ROUNDS):
            self._repeat(self._flip)
            self._slide()

    def focus_on(self, vertices: Array, share: float, least: float) -> None:
        """Ask for edges `share` as long round some vertices, though none under `least`. The rest is left as it is."""
        sizes = np.maximum(share * self._sizes[vertices], least)
        self._is_free[:] = False
        tree = cKDTree(self.vertices)
        for point, size in zip(self.vertices[vertices], sizes, strict=True):
            self._is_free[tree.query_ball_point(point, _FOCUS_RADIUS * size)] = True
            near = self._original.tree.query_ball_point(point, _FOCUS_RADIUS * size)
            distances = np.linalg.norm(self._original.centres[near] - point, axis=1)
            self._original_sizes[near] = np.minimum(self._original_sizes[near], size + _FOCUS_GROWTH * distances)
        self._slide()

    def _repeat(self, edit: Callable[[], int]) -> None:
        for _ in range(_MOST_PASSES):
            if edit() <= _FEW_EDITS * self._is_free.sum():
                return

    def _split(self) -> None:
        """Halve every long edge."""
        hinges = Hinges.of(self.triangles)
        is_long = (self._stretches(hinges) > _LONGEST_EDGE) & self._free_edges(hinges)
        start = hinges.start[is_long]
        end = hinges.end[is_long]
        middle_of_edge = np.where(is_long, len(self.vertices) + np.cumsum(is_long) - 1, -1)
        self.vertices = np.vstack([self.vertices, (self.vertices[start] + self.vertices[end]) / 2])
        self._sizes = np.r_[self._sizes, (self._sizes[start] + self._sizes[end]) / 2]
        self._is_free = np.r_[self._is_free, np.ones(len(start), bool)]
        sides = np.searchsorted(hinges.keys, edge_keys(self.triangles, np.roll(self.triangles, -1, axis=1)))
        self.triangles = _cut_at_middles(self.triangles, middle_of_edge[sides])

    def _free_edges(self, hinges: Hinges) -> Array:
        return self._is_free[hinges.start] & self._is_free[hinges.end]

    def _stretches(self, hinges: Hinges) -> Array:
        """Each edge's length, in sizes."""
        return 2 * hinges.lengths(self.vertices) / (self._sizes[hinges.start] + self._sizes[hinges.end])

    def _collapse(self) -> int:
        """Merge the ends of some short edges at their middles. Return how many."""
        hinges = Hinges.of(self.triangles)
        short = np.flatnonzero((self._stretches(hinges) < _SHORTEST_EDGE) & self._free_edges(hinges))
        adjacency = _adjacency(hinges, len(self.vertices))
        chosen = _far_apart(self._rng.permutation(short), hinges, adjacency)
        ends = np.c_[hinges.start[chosen], hinges.end[chosen]]
        # The link condition: with a third neighbour in common, the merged surface would be pinched.
        common_neighbours = adjacency[ends[:, 0]].multiply(adjacency[ends[:, 1]]).sum(axis=1)
        is_in_tetrahedron = (np.diff(adjacency.indptr)[ends] == 3).all(1)
        ends = ends[(common_neighbours == 2) & ~is_in_tetrahedron]
        ends = ends[self._collapses_cleanly(ends)]

        kept, dropped = ends.T
        self.vertices[kept] = self.vertices[ends].mean(1)
        self._sizes[kept] = self._sizes[ends].mean(1)
        merged = np.arange(len(self.vertices))
        merged[dropped] = kept
        triangles = merged[self.triangles]
        has_area = (triangles != np.roll(triangles, 1, axis=1)).all(1)
        used, self.triangles = without_loose_vertices(triangles[has_area])
        self.vertices = self.vertices[used]
        self._sizes = self._sizes[used]
        self._is_free = self._is_free[used]
        return len(ends)

    def _collapses_cleanly(self, ends: Array) -> Array:
        """Mark those of (N, 2) edges whose collapse would neither turn a triangle over nor make a long edge."""
        edge_of_vertex = np.full(len(self.vertices), -1)
        edge_of_vertex[ends] = np.arange(len(ends))[:, None]
        moves = edge_of_vertex[self.triangles] >= 0  # (T, 3)
        is_bent = moves.sum(1) == 1  # A triangle with two such corners vanishes.
        bent = self.triangles[is_bent]
        edge_of_bent = edge_of_vertex[bent].max(1)

        middles = self.vertices[ends].mean(1)
        moved = self.vertices.copy()
        moved[ends] = middles[:, None]
        turns = row_dots(unit(face_normals(self.vertices, bent)), unit(face_normals(moved, bent)))
        reaches = np.linalg.norm(moved[bent] - middles[edge_of_bent, None], axis=2).max(1)
        is_spoilt = (turns < _MOST_TURN) | (reaches > _LONGEST_EDGE * self._sizes[bent].mean(1))
        return np.bincount(edge_of_bent[is_spoilt], minlength=len(ends)) == 0

    def _flip(self) -> int:
        """Turn some edges to the other diagonal, where that widens the smallest angle. Return how many."""
        hinges = Hinges.of(self.triangles)
        sharpness = corner_cosines(self.vertices[self.triangles]).max(1)
        diagonals = self.vertices[hinges.left_apex] - self.vertices[hinges.right_apex]
        new_keys = edge_keys(hinges.left_apex, hinges.right_apex)
        # Only a diagonal that is not much longer can help, and this saves looking at most.
        may_help = np.sqrt(row_dots(diagonals, diagonals)) < _LONGEST_EDGE * hinges.lengths(self.vertices)
        edges = np.flatnonzero(may_help & self._free_edges(hinges))
        edges = edges[~np.isin(new_keys[edges], hinges.keys)]

        pairs = np.c_[hinges.left, hinges.right][edges]
        new_left = np.c_[hinges.start, hinges.right_apex, hinges.left_apex][edges]
        new_right = np.c_[hinges.end, hinges.left_apex, hinges.right_apex][edges]
        new_sharpness = np.maximum(*(corner_cosines(self.vertices[each]).max(1) for each in (new_left, new_right)))
        gains = sharpness[pairs].max(1) - new_sharpness
        folds = self._fold_cosines(self.triangles[pairs[:, 0]], self.triangles[pairs[:, 1]])
        is_wanted = (gains > _LEAST_GAIN) & (self._fold_cosines(new_left, new_right) > np.minimum(folds, _MOST_FOLD))

        gains = np.where(is_wanted, gains + 1e-9 * self._rng.random(len(gains)), -1)  # The noise breaks ties.
        best = np.zeros(len(self.triangles))
        np.maximum.at(best, pairs.ravel(), gains.repeat(2))
        chosen = np.flatnonzero((best[pairs] == gains[:, None]).all(1))
        chosen = chosen[np.unique(new_keys[edges[chosen]], return_index=True)[1]]  # Two flips may want one edge.
        self.triangles[pairs[chosen, 0]] = new_left[chosen]
        self.triangles[pairs[chosen, 1]] = new_right[chosen]
        return len(chosen)

    def _fold_cosines(self, first: Array, second: Array) -> Array:
        return row_dots(unit(face_normals(self.vertices, first)), unit(face_normals(self.vertices, second)))

    def _slide(self) -> None:
        """Move each vertex sideways to the middle of its triangles, and then onto the original surface."""
        areas = np.linalg.norm(face_normals(self.vertices, self.triangles), axis=1)
        weights = areas / np.square(self._sizes[self.triangles].mean(1)) + 1e-12
        weighted = weights[:, None] * np.c_[self.vertices[self.triangles].mean(1), np.ones(len(weights))]
        sums = group_sums(weighted.repeat(3, axis=0), self.triangles.ravel(), len(self.vertices))
        moves = sums[:, :3] / sums[:, 3:] - self.vertices
        normals = vertex_normals(self.vertices, self.triangles)
        points = self.vertices + moves - row_dots(moves, normals)[:, None] * normals

        free = np.flatnonzero(self._is_free)
        facets = self._original.nearest(points[free], normals[free], _TURN_COST * self._sizes[free])
        heights = self._original.heights(points[free], facets)
        self.vertices[free] = points[free] - heights[:, None] * self._original.normals[facets]
        self._sizes[free] = self._original_sizes[facets]


def _cut_at_middles(triangles: Array, middles: Array) -> Array:
    """Cut (T, 3) triangles at the (T, 3) vertices on the sides that leave their corners. -1 stands for none."""
    whole = []
    while len(triangles):
        is_cut = (middles >= 0).any(1)
        whole.append(triangles[~is_cut])
        from_cut_side = (middles[is_cut].argmax(1)[:, None] + np.arange(3)) % 3
        start, end, apex = np.take_along_axis(triangles[is_cut], from_cut_side, 1).T
        middle, after_end, after_apex = np.take_along_axis(middles[is_cut], from_cut_side, 1).T
        none = np.full(len(start), -1)
        triangles = np.vstack([np.c_[start, middle, apex], np.c_[middle, end, apex]])
        middles = np.vstack([np.c_[none, none, after_apex], np.c_[none, after_end, none]])
    return np.vstack(whole)


def _adjacency(hinges: Hinges, vertex_count: int) -> sparse.csr_array:
    both_ways = (np.r_[hinges.start, hinges.end], np.r_[hinges.end, hinges.start])
    return sparse.csr_array((np.ones(2 * len(hinges.start)), both_ways), shape=(vertex_count, vertex_count))


def _far_apart(edges: Array, hinges: Hinges, adjacency: sparse.csr_array) -> Array:
    """Choose edges of which no two touch one triangle, by Luby's method. An earlier edge goes before a later one."""
    vertex_count = adjacency.shape[0]
    chosen = []
    for _ in range(_CHOOSING_ROUNDS):
        ends = np.c_[hinges.start[edges], hinges.end[edges]]
        ranks = np.arange(len(edges))
        first_at = np.full(vertex_count, len(edges))
        np.minimum.at(first_at, ends.ravel(), ranks.repeat(2))
        first_beside = np.minimum.reduceat(first_at[adjacency.indices], adjacency.indptr[:-1])
        wins = (first_beside[ends] == ranks[:, None]).all(1)
        chosen.append(edges[wins])
        is_blocked = adjacency @ np.bincount(ends[wins].ravel(), minlength=vertex_count) > 0
        edges = edges[~is_blocked[ends].any(1)]
    return np.concatenate(chosen)
