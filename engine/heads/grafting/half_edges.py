"""The connectivity of a head, as if the vertices that lie in one place were welded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...geometry.arrays import Array
from .polygons import Polygons

_WELD_MM = 1e-3
_HASH_FACTORS = np.array([0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F])  # large and odd


@dataclass(frozen=True)
class HalfEdges:
    """Each of a head's C corners starts a half-edge, which runs to its polygon's next corner and has its number."""

    welded: Array  # (V,) for each vertex, the one that stands for all in its place
    start: Array  # (C,) welded vertices
    end: Array  # (C,)
    polygon: Array  # (C,)
    edge: Array  # (C,) a number that is shared by the half-edges between the same two vertices

    @classmethod
    def of(cls, head: Polygons) -> "HalfEdges":
        welded = welded_vertices(head.vertices)
        start = welded[head.corners]
        end = welded[head.corners[head.next_corner]]
        vertex_pair = np.minimum(start, end) * len(welded) + np.maximum(start, end)
        _, edge = np.unique(vertex_pair, return_inverse=True)
        edge[start == end] = edge.max() + 1  # Those that the weld shrank to a point share a spare number.
        return cls(welded, start, end, head.polygon_of_corner, edge)

    @cached_property
    def edge_count(self) -> int:
        return int(self.edge.max()) + 1

    def count_on_edge(self, is_counted: Array) -> Array:
        """For each half-edge, count the marked half-edges along its edge, itself included."""
        return np.bincount(self.edge[is_counted], minlength=self.edge_count)[self.edge]

    def is_open(self, is_kept: Array) -> Array:
        """Mark the (C,) half-edges that have no partner, if only some of the (P,) polygons are kept."""
        is_present = is_kept[self.polygon] & (self.start != self.end)
        return is_present & (self.count_on_edge(is_present) == 1)

    def pieces(self, is_kept: Array) -> Array:
        """Label the (P,) polygons, so that kept ones which hang together by their edges share a label."""
        polygon_count = len(is_kept)
        is_present = is_kept[self.polygon]
        # The graph's nodes are the polygons and then the edges.
        edge_nodes = polygon_count + self.edge[is_present]
        labels = components(self.polygon[is_present], edge_nodes, node_count=polygon_count + self.edge_count)
        return labels[:polygon_count]

    def chains(self, chosen: Array) -> Array:
        """Label some half-edges, so that those which hang together by their vertices share a label."""
        labels = components(self.start[chosen], self.end[chosen], node_count=len(self.welded))
        return labels[self.start[chosen]]


def welded_vertices(vertices: Array) -> Array:
    """For each of (V, 3) vertices, the first that lies in its place."""
    places = np.round(vertices / _WELD_MM).astype(np.int64) @ _HASH_FACTORS  # One integer sorts faster than three.
    _, first_in_place, place = np.unique(places, return_index=True, return_inverse=True)
    return first_in_place[place]


def components(first: Array, second: Array, node_count: int) -> Array:
    """Label the nodes of the graph that links each first[i] to second[i], by connected component."""
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(node_count, node_count))
    return connected_components(links, directed=False)[1]
