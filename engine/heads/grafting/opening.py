"""Cuts the opening for an ear in a head. Both are in the ear's model frame, in mm."""

from dataclasses import dataclass

import numpy as np

from ...errors import HeraError
from ...geometry.arrays import Array
from ...geometry.loops import bearings, swept_areas
from .half_edges import HalfEdges
from .outlines import distance_outside
from .polygons import Polygons
from .side import HeadSide

DEEPEST_CUT_MM = 28.0  # below the skull's surface
_MARGIN_ROUND_RIM_MM = 4.0
_MARGIN_ROUND_OLD_EAR_MM = 5.0
_NEAR_MM = 60  # from the ear's middle, within which a hole that the head already has may serve as the opening
_LONGEST_STEP_BACK_MM = 0.6  # A fine mesh's border is rough, and to widen the opening would not smooth it.
_MOST_ROUNDS = 60


@dataclass(frozen=True)
class Opening:
    side: HeadSide
    removed: Array  # the polygons that go
    border: Array  # (B,) the welded vertices round the opening, anticlockwise
    border_polygons: Array  # (B,) the remaining polygon along each of its edges
    is_inside_out: bool  # whether most of those are wound clockwise, seen from outside
    welded: Array  # (V,) for each vertex, the one that stands for all in its place


def cut(head: Polygons, rim: Array) -> Opening:
    """Remove the old ear, and all that lies under a new ear with this (L, 3) rim.

    The opening is then widened until its border is one star-shaped loop: all of it can be seen from the middle.
    The polygons may be wound either way.
    """
    side = HeadSide.of(head)
    is_removed = _is_under_an_ear(head, side, rim)
    search = _BorderSearch(head, middle=rim[:, :2].mean(0))
    edges = search.half_edges
    for _ in range(_MOST_ROUNDS):
        is_removed |= search.is_cut_loose(is_removed)
        border = search.border(is_removed)
        obstacles = search.pinching(border)
        if not len(obstacles):
            border, vertices = search.in_order(border)
            obstacles = search.overhanging(border, vertices)
        if not len(obstacles):
            # Seen from outside, the faces round a hole run clockwise along it.
            is_inside_out = bool(np.mean(edges.start[border] == vertices) > 0.5)
            removed = np.flatnonzero(is_removed)
            return Opening(side, removed, vertices, edges.polygon[border], is_inside_out, edges.welded)
        is_removed[obstacles] = True
    raise HeraError("The head's surface round the ear is too tangled to join to. Move the ear, or remesh the head.")


def _is_under_an_ear(head: Polygons, side: HeadSide, rim: Array) -> Array:
    """Mark the (P,) polygons that reach into the outline of the new ear or of the old one."""
    points = side.samples.points
    is_within = distance_outside(rim, points) < _MARGIN_ROUND_RIM_MM
    if len(side.old_ear):
        is_within |= distance_outside(side.old_ear, points) < _MARGIN_ROUND_OLD_EAR_MM
    is_shallow = points[:, 2] > side.skull_height(points) - DEEPEST_CUT_MM
    is_under = np.zeros(len(head.sizes), bool)
    is_under[side.samples.polygons[is_within & is_shallow]] = True
    return is_under


class _BorderSearch:
    """Finds and judges the border that is left when some polygons are removed. A border is an array of half-edges."""

    def __init__(self, head: Polygons, middle: Array) -> None:
        self._head = head
        self._middle = middle
        self.half_edges = HalfEdges.of(head)
        self._uncut_pieces = self.half_edges.pieces(is_kept=np.ones(len(head.sizes), bool))
        is_vertex_near = np.linalg.norm(head.vertices - np.r_[middle, 0], axis=1) < _NEAR_MM
        self._is_near = is_vertex_near[self.half_edges.start]

    def is_cut_loose(self, is_removed: Array) -> Array:
        """Mark the scraps that hung on nothing but what was removed, such as the end of the old canal.

        Each piece of the uncut head keeps the largest of the pieces that it has fallen into, and any that lead away.
        """
        pieces = self.half_edges.pieces(is_kept=~is_removed)
        piece_sizes = np.bincount(pieces)[pieces]  # (P,) of the piece that each polygon is in
        piece_sizes[is_removed] = 0
        largest = np.zeros(self._uncut_pieces.max() + 1, int)
        np.maximum.at(largest, self._uncut_pieces, piece_sizes)
        leads_away = np.bincount(pieces[self.half_edges.polygon], ~self._is_near) > 0
        return (piece_sizes < largest[self._uncut_pieces]) & ~leads_away[pieces]

    def border(self, is_removed: Array) -> Array:
        """Of the open borders that go round the ear, choose the one that lies farthest out of the head."""
        edges = self.half_edges
        open_edges = np.flatnonzero(edges.is_open(is_kept=~is_removed))
        was_cut = edges.count_on_edge(is_removed[edges.polygon]) > 0
        is_at_the_ear = (self._is_near | was_cut)[open_edges]

        # A loop goes round the middle if it crosses a ray from there an odd number of times.
        starts = self._head.vertices[edges.start[open_edges]]
        ends = self._head.vertices[edges.end[open_edges]]
        crosses_ray = np.abs(bearings(starts, self._middle) - bearings(ends, self._middle)) > np.pi
        chain_of_edge = edges.chains(open_edges)
        goes_round = np.bincount(chain_of_edge, crosses_ray) % 2 == 1
        chains = [chain for chain in np.unique(chain_of_edge[is_at_the_ear]) if goes_round[chain]]
        if not chains:
            raise HeraError(
                "The head's surface does not go all the way round the ear. Move the ear further onto the head."
            )
        outermost = max(chains, key=lambda chain: starts[chain_of_edge == chain, 2].mean())
        return open_edges[chain_of_edge == outermost]

    def pinching(self, border: Array) -> Array:
        """The polygons that make a border touch itself or jut in."""
        ends = np.c_[self.half_edges.start[border], self.half_edges.end[border]]
        is_pinched = (np.bincount(ends.ravel())[ends] != 2).any(1)
        polygons = self.half_edges.polygon[border]
        is_tooth = np.bincount(polygons)[polygons] >= self._head.sizes[polygons] - 1
        return polygons[is_pinched | is_tooth]

    def in_order(self, border: Array) -> tuple[Array, Array]:
        """Sort a simple border anticlockwise. Return it, and the vertex at which each of its edges then begins."""
        ends = np.c_[self.half_edges.start[border], self.half_edges.end[border]].ravel()
        # Each vertex is two of these ends. A walk leaves it by the one that it did not come by.
        pairs = np.argsort(ends, kind="stable").reshape(-1, 2)
        partner = np.empty(len(ends), int)
        partner[pairs] = pairs[:, ::-1]
        walk = np.zeros(len(border), int)
        for step in range(1, len(border)):
            walk[step] = partner[walk[step - 1] ^ 1]
        if swept_areas(self._head.vertices[ends[walk]], self._middle).sum() < 0:
            walk = walk[::-1] ^ 1
        return border[walk // 2], ends[walk]

    def overhanging(self, border: Array, vertices: Array) -> Array:
        """The polygons along which an ordered border doubles back, and so hides a part of itself from the middle."""
        twice_round = self._head.vertices[np.tile(vertices, 2)]
        angles = np.unwrap(bearings(twice_round, self._middle))
        radii = np.linalg.norm(twice_round[:, :2] - self._middle, axis=1)
        lags = (radii * (np.maximum.accumulate(angles) - angles))[len(vertices) :]  # mm, at each vertex
        is_too_far_back = np.roll(lags, -1) > np.maximum(lags, _LONGEST_STEP_BACK_MM)
        return self.half_edges.polygon[border[is_too_far_back]]
