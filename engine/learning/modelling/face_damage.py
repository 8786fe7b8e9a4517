"""What cropping, scanning, simplifying and age do to a mesh, at random. Lengths are in a `FaceFrame`'s mm."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ...geometry.arrays import Array, single, smoothstep
from ...geometry.mesh import cluster_vertices
from .face_props import Mesh

_LEFT_EAR_MM = single([80, 5, -128])
_EAR_REACH_MM = 42
_SIDE_OF_SKULL_MM = 70  # x


def kept(mesh: Mesh, is_kept: Array) -> Mesh:
    """Keep the triangles all of whose corners are in a (V,) mask, and only their vertices."""
    vertices, triangles = mesh
    renumbered = np.cumsum(is_kept) - 1
    return vertices[is_kept], renumbered[triangles[is_kept[triangles].all(1)]]


def open_at_the_neck(rng: Generator, mesh: Mesh) -> Mesh:
    """Cut anywhere from the chin to the collar, along a plane that rises towards the nape."""
    _, y, z = mesh[0].T
    return kept(mesh, y > rng.uniform(-150, -85) - rng.uniform(0, 0.35) * z)


def front_only(rng: Generator, mesh: Mesh) -> Mesh:
    """Leave a mask, as a scanner that stands still does."""
    _, y, z = mesh[0].T
    return kept(mesh, (z > rng.uniform(-150, -65)) & (np.abs(y) < rng.uniform(80, 150)))


def without_an_ear(rng: Generator, mesh: Mesh) -> Mesh:
    """Press one ear into the skull."""
    vertices, triangles = mesh
    side = rng.choice([-1, 1])
    distances = np.linalg.norm(vertices - _LEFT_EAR_MM * [side, 1, 1], axis=1)
    rises = np.maximum(side * vertices[:, 0] - _SIDE_OF_SKULL_MM, 0)
    pressed = rises * smoothstep(1.3 * _EAR_REACH_MM, _EAR_REACH_MM, distances)
    return vertices - np.outer(pressed, [side, 0, 0]), triangles


def with_broken_nose(rng: Generator, mesh: Mesh) -> Mesh:
    """Knock the end of the nose off at a slant, as on many old busts."""
    vertices, triangles = mesh
    x, y, z = vertices.T
    fracture = rng.uniform(-15, -5) + rng.normal(0, 0.2) * x + rng.normal(0, 0.15) * y
    is_nose = (np.hypot(x, y - 5) < 28) & (z < 10)
    return np.c_[x, y, np.where(is_nose, np.minimum(z, fracture), z)], triangles


def coarse(rng: Generator, mesh: Mesh) -> Mesh:
    """Simplify to edges of 5 to 18 mm, on a grid that lies at any angle."""
    vertices, triangles = mesh
    turn = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    merged, triangles = cluster_vertices(vertices @ turn, triangles, cell=rng.uniform(5, 18))
    return merged @ turn.T, triangles


def noisy(rng: Generator, mesh: Mesh) -> Mesh:
    vertices, triangles = mesh
    return vertices + rng.normal(0, rng.uniform(0.2, 1.5), vertices.shape), triangles


def holed(rng: Generator, mesh: Mesh) -> Mesh:
    """Lose up to a fifth of the triangles, and some round patches."""
    vertices, triangles = mesh
    triangles = triangles[rng.random(len(triangles)) > 0.2 * rng.random()]
    is_kept = np.ones(len(vertices), bool)
    for centre in rng.choice(vertices, 4):
        is_kept &= np.linalg.norm(vertices - centre, axis=1) > rng.uniform(0, 20)
    return kept((vertices, triangles), is_kept)
