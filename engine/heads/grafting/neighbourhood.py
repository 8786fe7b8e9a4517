"""The part of a head that an ear has to do with. Working on this alone keeps a large head quick."""

from dataclasses import dataclass

import numpy as np

from ...errors import HeraError
from ...geometry.arrays import Array
from .half_edges import components, welded_vertices
from .polygons import Polygons
from .side import HIGH_MM, LOW_MM, HeadSide

_MOST_LAYERS = 8  # that are looked at, the widest first
_EAR_REACH_MM = 55  # from the canal. A loose piece within it is an old ear, or a part of one.


@dataclass(frozen=True)
class Neighbourhood:
    """Some of a head's polygons, numbered afresh. One of more than four corners is split into its triangles."""

    polygons: Polygons
    # The head's number for each vertex, corner and polygon.
    vertices: Array
    corners: Array
    sources: Array

    @classmethod
    def of(cls, head: Polygons, margin: float) -> "Neighbourhood":
        """Take the skin within `margin` mm of what `HeadSide` looks at, from a head in an ear's model frame."""
        is_near = np.zeros(len(head.vertices), bool)
        is_near[head.triangles[head.triangles_near(LOW_MM - margin, HIGH_MM + margin)]] = True
        # A coarse head's opening may reach past the box, so the polygons that touch those within it come too.
        is_taken = np.zeros(len(head.sizes), bool)
        is_taken[head.polygon_of_corner[is_near[head.corners]]] = True
        near = _excerpt(head, is_taken)
        is_skin = _is_skin(near.polygons)
        if is_skin.all():
            return near
        is_taken[near.sources[~is_skin]] = False
        return _excerpt(head, is_taken)


def _excerpt(head: Polygons, is_taken: Array) -> Neighbourhood:
    corners = np.flatnonzero(is_taken[head.polygon_of_corner])
    triangles = np.flatnonzero(is_taken[head.polygon_of_triangle])
    is_used = np.zeros(len(head.vertices), bool)
    is_used[head.corners[corners]] = True
    new_vertex = np.cumsum(is_used) - 1
    taken = Polygons(
        vertices=head.vertices[is_used],
        corners=new_vertex[head.corners[corners]],
        sizes=head.sizes[is_taken],
        triangles=new_vertex[head.triangles[triangles]],
        polygon_of_triangle=(np.cumsum(is_taken) - 1)[head.polygon_of_triangle[triangles]],
    )
    split, own_corners, own_polygons = _with_ngons_split(taken)
    return Neighbourhood(split, np.flatnonzero(is_used), corners[own_corners], np.flatnonzero(is_taken)[own_polygons])


def _with_ngons_split(head: Polygons) -> tuple[Polygons, Array, Array]:
    """An n-gon may be long, and wrap round others. Also return the source of each corner and of each polygon."""
    is_whole = head.sizes <= 4
    is_piece = ~is_whole[head.polygon_of_triangle]
    corners = np.flatnonzero(is_whole[head.polygon_of_corner])
    if is_piece.any():
        corners = np.r_[corners, head.triangle_corners[is_piece].ravel()]
    polygon_of_triangle = (np.cumsum(is_whole) - 1)[head.polygon_of_triangle]
    polygon_of_triangle[is_piece] = is_whole.sum() + np.arange(is_piece.sum())
    sizes = np.r_[head.sizes[is_whole], np.full(is_piece.sum(), 3)]
    split = Polygons(head.vertices, head.corners[corners], sizes, head.triangles, polygon_of_triangle)
    return split, corners, np.r_[np.flatnonzero(is_whole), head.polygon_of_triangle[is_piece]]


def _is_skin(head: Polygons) -> Array:
    """Mark the (P,) polygons of the skin, as against hair, glasses or a rig's helpers that lie over or under it.

    Of the connected pieces that cover the side of the head, the skin is the one with an ear on it, or else the nearest.
    """
    welded = welded_vertices(head.vertices)
    starts = welded[head.corners]
    piece_of_vertex = components(starts, starts[head.next_corner], len(welded))[welded]
    pieces = piece_of_vertex[head.corners[np.cumsum(head.sizes) - 1]]
    reaches = np.zeros(pieces.max(initial=0) + 1)
    np.maximum.at(reaches, piece_of_vertex, np.linalg.norm(head.vertices, axis=1))
    is_at_the_ear = reaches[pieces] < _EAR_REACH_MM
    everything = np.ones(len(pieces), bool)
    if len(np.unique(pieces[~is_at_the_ear])) < 2:
        return everything

    covers = np.bincount(pieces[head.samples(LOW_MM, HIGH_MM).polygons], minlength=len(reaches))
    ranks = {}
    for piece in np.argsort(-covers)[:_MOST_LAYERS]:
        try:
            side = HeadSide.of(_excerpt(head, pieces == piece).polygons)
        except HeraError:  # It covers too little.
            continue
        ranks[piece] = (len(side.old_ear) == 0, abs(float(side.skull_height(np.zeros(2)))))
    return is_at_the_ear | (pieces == min(ranks, key=ranks.__getitem__)) if ranks else everything
