"""A head as Blender holds it: polygons of any size, perhaps not welded."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.mesh import face_normals, scatter
from ...geometry.transforms import transformed

_SAMPLES_PER_MM2 = 2
_MOST_SAMPLES = 400_000


class Samples(NamedTuple):
    points: Array  # (N, 3) mm
    triangles: Array  # (N,) the triangle on which each lies
    polygons: Array  # (N,) and the polygon


@dataclass(frozen=True)
class Polygons:
    vertices: Array  # (V, 3)
    corners: Array  # (C,) the vertex of each corner, polygon after polygon
    sizes: Array  # (P,) how many corners each polygon has
    triangles: Array  # (T, 3) vertices
    polygon_of_triangle: Array  # (T,)

    def transformed(self, matrix: Array) -> "Polygons":
        return replace(self, vertices=transformed(self.vertices, matrix))

    @cached_property
    def polygon_of_corner(self) -> Array:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached_property
    def next_corner(self) -> Array:
        """The (C,) corner that follows each corner round its polygon."""
        following = np.arange(len(self.corners)) + 1
        ends = np.cumsum(self.sizes)
        following[ends - 1] = ends - self.sizes
        return following

    @cached_property
    def triangle_corners(self) -> Array:
        """The (T, 3) corners of the triangles."""
        vertex_count = np.int64(len(self.vertices))
        keys = self.polygon_of_corner * vertex_count + self.corners
        order = np.argsort(keys, kind="stable")
        return order[np.searchsorted(keys[order], self.polygon_of_triangle[:, None] * vertex_count + self.triangles)]

    def samples(self, low: Array, high: Array) -> Samples:
        """Sample the surface within the box from `low` to `high`. The head must be in mm."""
        near = self.triangles_near(low, high)
        triangles = self.triangles[near]
        areas = np.linalg.norm(face_normals(self.vertices, triangles), axis=1) / 2
        if not areas.sum() > 0:
            return Samples(np.zeros((0, 3)), np.zeros(0, int), np.zeros(0, int))
        count = int(min(_MOST_SAMPLES, _SAMPLES_PER_MM2 * areas.sum())) + 1
        scattered, chosen = scatter(np.random.default_rng(0), self.vertices, triangles, areas, count)
        # Every triangle's centre is added, so that even the smallest is sampled.
        points = np.vstack([scattered, self.vertices[triangles].mean(1)])
        triangle_of_point = np.r_[near[chosen], near]
        is_inside = ((points > low) & (points < high)).all(1)
        triangle_of_point = triangle_of_point[is_inside]
        return Samples(points[is_inside], triangle_of_point, self.polygon_of_triangle[triangle_of_point])

    def triangles_near(self, low: Array, high: Array) -> Array:
        """The triangles that do not lie wholly beyond any one face of a box."""
        # Cohen and Sutherland's outcodes have a bit for each face of the box that a vertex lies beyond.
        outcodes = np.packbits(np.hstack([self.vertices < low, self.vertices > high]), axis=1)[:, 0]
        first, second, third = outcodes[self.triangles].T
        return np.flatnonzero(first & second & third == 0)
