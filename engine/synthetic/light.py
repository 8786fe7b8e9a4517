"""Lights a head: soft cast shadows, occlusion, and the red that skin scatters into its shade."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..geometry.arrays import Array, single, unit
from ..geometry.camera import Pose, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import unoccluded
from ..geometry.subdivision import neighbour_average
from .head import HeadRig
from .noise import log_uniform

_DIRECTION_COUNT = 160
_EAR_REACH_MM = 48
_SHADOW_CELL_MM, _SHADOW_CELLS = 1.25, 96


@dataclass(frozen=True)
class Lighting:
    diffuse: Array  # (V, 3) linear
    shine: Array  # (V, 1) how much of the key light reaches each vertex
    halfway: Array  # between the key light and the viewer


class LightRig:
    """The head's shadows are traced once, on the mean head. The right ear's tell its depth, so each casts its own."""

    def __init__(self, rig: HeadRig) -> None:
        steps = np.arange(_DIRECTION_COUNT) + 0.5
        angles = np.c_[137.508 * steps, np.degrees(np.arcsin(1 - 2 * steps / _DIRECTION_COUNT))]
        self._axes = single([view_axes(*pair) for pair in angles])
        self._directions = self._axes[:, 2]
        normals = vertex_normals(rig.mean, rig.triangles)
        views = (to_view(rig.mean, Pose(azimuth, elevation, 0, 0, 0, 1)) for azimuth, elevation in angles)
        reached = np.array([unoccluded(view, rig.triangles, 480, 1.8) for view in views], np.float32)
        self._blur = neighbour_average(rig.triangles).astype(np.float32)
        self._reached = np.ascontiguousarray(self._spread(reached.T, 2).T)
        facing = np.maximum(self._directions @ normals.T, 0)
        self._open = (self._reached * facing).sum(0) / np.maximum(facing.sum(0), 1e-6)
        self._ear = rig.ears["right"]
        self._shaded = np.flatnonzero(np.linalg.norm(rig.mean - [-7, 2, 3], axis=1) < _EAR_REACH_MM)
        self._is_outward = self._directions[:, 2] > -0.1

    def _spread(self, values: Array, rounds: int) -> Array:
        for _ in range(rounds):
            values = self._blur @ values
        return values

    def _past_ear(self, vertices: Array, normals: Array, directions: Array) -> Array:
        """(D, shaded) whether light reaches. The ear's vertices lie close enough to cast its shadow unaided."""
        axes = self._axes[directions] / _SHADOW_CELL_MM
        middle, lifted = vertices[self._ear].mean(0), vertices[self._shaded] + 1.1 * normals[self._shaded]
        casting, receiving = (axes @ (points - middle).T for points in (vertices[self._ear], lifted))

        def cells(view: Array) -> Array:
            column, row = np.clip(view[:, :2] + _SHADOW_CELLS / 2, 0, _SHADOW_CELLS - 1).astype(int).swapaxes(0, 1)
            return (np.arange(len(axes))[:, None] * _SHADOW_CELLS + row) * _SHADOW_CELLS + column

        nearest = np.full(len(axes) * _SHADOW_CELLS**2, -np.inf, np.float32)
        np.maximum.at(nearest, cells(casting).ravel(), casting[:, 2].ravel())
        reached = receiving[:, 2] + 0.7 >= nearest.take(cells(receiving))
        return reached & self._is_outward[directions, None]

    def _openness(self, rng: Generator, vertices: Array, normals: Array) -> Array:
        directions = np.flatnonzero(self._is_outward)[rng.integers(3) :: 3]
        facing = np.maximum(self._directions[directions] @ normals[self._shaded].T, 0)
        openness = self._open.copy()
        # Open sky would fill a quarter of all directions by this measure.
        openness[self._shaded] = (self._past_ear(vertices, normals, directions) * facing).sum(0) * 12 / _DIRECTION_COUNT
        return np.minimum(self._spread(openness, rng.integers(2, 7)), 1)

    def sample(self, rng: Generator, vertices: Array, normals: Array, to_viewer: Array) -> Lighting:
        openness = self._openness(rng, vertices, normals)
        key = unit(to_viewer + rng.normal([0, 0.45, 0], 0.75) * rng.choice([0.25, 1, 1, 1.6])).astype(np.float32)
        shine = self._lamp(rng, key, vertices, normals)
        direct = shine[:, None] * _tint(rng, 0.08)
        for _ in range(rng.integers(3)):
            lamp = self._lamp(rng, unit(0.4 * to_viewer + rng.normal(size=3)).astype(np.float32), vertices, normals)
            direct += lamp[:, None] * _tint(rng, 0.15) * log_uniform(rng, 0.1, 1.0)
        scattered = single([0.8, 0.4, 0.3]) * rng.uniform(0.2, 1)
        direct += scattered * (self._spread(direct, 4) - direct)

        redness = rng.uniform(0.05, 0.6)
        depth = single([1 - redness, 1, 1 + redness / 4]) * rng.uniform(0.5, 2.0)
        sky = 1 + normals @ (0.6 * rng.random() * unit(rng.normal([0, 1, 0]))).astype(np.float32)
        ambient = (openness[:, None] + 0.02) ** depth * sky[:, None] * _tint(rng, 0.08) * log_uniform(rng, 0.1, 2.0)
        # Light that bounces about in the hollows leaves them redder and darker, even where a lamp reaches.
        direct *= (openness[:, None] + 0.1) ** (depth * rng.uniform(0.05, 0.9))
        return Lighting(direct + ambient, shine[:, None], unit(key + to_viewer).astype(np.float32))

    def _lamp(self, rng: Generator, direction: Array, vertices: Array, normals: Array) -> Array:
        closeness = self._directions @ direction
        nearest = np.argsort(-closeness)[: rng.choice([2, 3, 5, 8, 14])]
        wrap = rng.uniform(0, 0.3)
        reached = self._reached[nearest].mean(0)
        reached[self._shaded] = self._past_ear(vertices, normals, nearest).mean(0)
        return self._spread(reached, 2) * np.maximum((normals @ direction + wrap) / (1 + wrap), 0)


def _tint(rng: Generator, spread: float) -> Array:
    return np.exp(rng.normal(0, spread) * single([1, 0, -1.3]) + rng.normal(0, spread / 4, 3)).astype(np.float32)
