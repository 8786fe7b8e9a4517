"""Lights a head: soft cast shadows, occlusion, and the red that skin scatters into its shade."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..geometry.arrays import Array, single, unit
from ..geometry.camera import Pose, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import unoccluded
from ..modelling.subdivision import neighbour_average
from .head import HeadRig
from .noise import log_uniform

_DIRECTION_COUNT = 160


@dataclass(frozen=True)
class Lighting:
    diffuse: Array  # (V, 3) linear
    shine: Array  # (V, 1) how much of the key light reaches each vertex
    halfway: Array  # between the key light and the viewer
    occlusion: Array  # (V,) from 0, hidden from every direction, to 1


class LightRig:
    """Shadows are traced once, on the mean head. They carry over to any other, whose vertices mean the same."""

    def __init__(self, rig: HeadRig) -> None:
        steps = np.arange(_DIRECTION_COUNT) + 0.5
        angles = np.c_[137.508 * steps, np.degrees(np.arcsin(1 - 2 * steps / _DIRECTION_COUNT))]
        self._directions = np.array([view_axes(*pair)[2] for pair in angles], np.float32)
        normals = vertex_normals(rig.mean, rig.triangles)
        views = (to_view(rig.mean, Pose(azimuth, elevation, 0, 0, 0, 1)) for azimuth, elevation in angles)
        reached = np.array([unoccluded(view, rig.triangles, 480, 1.8) for view in views], np.float32)
        self._blur = neighbour_average(rig.triangles).astype(np.float32)
        self._reached = np.ascontiguousarray(self._spread(reached.T, 2).T)
        facing = np.maximum(self._directions @ normals.T, 0)
        self._open = (self._reached * facing).sum(0) / np.maximum(facing.sum(0), 1e-6)

    def _spread(self, values: Array, rounds: int) -> Array:
        for _ in range(rounds):
            values = self._blur @ values
        return values

    def sample(self, rng: Generator, normals: Array, to_viewer: Array) -> Lighting:
        key = unit(to_viewer + rng.normal([0, 0.45, 0], 0.75) * rng.choice([0.25, 1, 1, 1.6])).astype(np.float32)
        shine = self._lamp(rng, key, normals)
        direct = shine[:, None] * _tint(rng, 0.08)
        for _ in range(rng.integers(3)):
            lamp = self._lamp(rng, unit(0.4 * to_viewer + rng.normal(size=3)).astype(np.float32), normals)
            direct += lamp[:, None] * _tint(rng, 0.15) * log_uniform(rng, 0.1, 1.0)
        scattered = single([0.8, 0.4, 0.3]) * rng.uniform(0.2, 1)
        direct += scattered * (self._spread(direct, 4) - direct)

        redness = rng.uniform(0.05, 0.55)
        depth = single([1 - redness, 1, 1 + redness / 4]) * rng.uniform(0.8, 2.3)
        sky = 1 + normals @ (0.6 * rng.random() * unit(rng.normal([0, 1, 0]))).astype(np.float32)
        ambient = (self._open[:, None] + 0.02) ** depth * sky[:, None] * _tint(rng, 0.08) * log_uniform(rng, 0.1, 2.0)
        # Light that bounces about in the hollows leaves them redder and darker, even where a lamp reaches.
        direct *= (self._open[:, None] + 0.1) ** (depth * rng.uniform(0.15, 1.0))
        return Lighting(direct + ambient, shine[:, None], unit(key + to_viewer).astype(np.float32), self._open)

    def _lamp(self, rng: Generator, direction: Array, normals: Array) -> Array:
        closeness = self._directions @ direction
        nearest = np.argsort(-closeness)[: rng.choice([2, 3, 5, 9, 18])]
        wrap = rng.uniform(0, 0.3)
        return self._reached[nearest].mean(0) * np.maximum((normals @ direction + wrap) / (1 + wrap), 0)


def _tint(rng: Generator, spread: float) -> Array:
    return np.exp(rng.normal(0, spread) * single([1, 0, -1.3]) + rng.normal(0, spread / 4, 3)).astype(np.float32)
