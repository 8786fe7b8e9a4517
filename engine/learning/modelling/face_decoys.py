"""Things that have no face, for the face finder to learn from. Each is about as big as a head or a bust, in mm."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ...geometry.arrays import single, unit
from ...inputs.mesh_files import read_mesh
from ..synthetic.noise import waves
from .face_props import Mesh, ellipsoid, joined, plinth

# The others in the folder are left out, to measure false alarms on.
OBJECTS = ("boat.obj", "cat-low-resolution.obj", "hammer.obj", "spot_low_resolution.obj")
_LENGTH_MM = 500


def decoys(rng: Generator, data: Path) -> Iterator[Mesh]:
    """Yield objects and made-up shapes without end. Each object comes first as it is, and later deformed."""
    objects = [read_mesh(data / "meshes" / "not_faces" / name) for name in OBJECTS]
    for cycle in count():
        for number, mesh in enumerate(objects):
            yield _deformed(rng, _resized(mesh)) if cycle else _resized(mesh)
            yield _deformed(rng, _resized(_assembly(rng) if number % 2 else _blob(rng)))


def _resized(mesh: Mesh) -> Mesh:
    vertices, triangles = mesh
    return single((vertices - vertices.mean(0)) * _LENGTH_MM / np.ptp(vertices, axis=0).max()), triangles


def _deformed(rng: Generator, mesh: Mesh) -> Mesh:
    """Stretch a mesh, and bend it in a way that keeps any symmetry in x."""
    vertices, triangles = mesh
    bend = waves(rng, vertices * single([0, 1, 1]), wavelength=0.5 * _LENGTH_MM, channels=3) * [0, 1, 1]
    stretch = np.exp(rng.normal(0, 0.25, 3))
    return (vertices + 0.03 * _LENGTH_MM * rng.random() * bend) * stretch, triangles


def _blob(rng: Generator) -> Mesh:
    """Draw a lumpy, symmetric ball, with snouts and ridges of any size on its plane of symmetry."""
    directions = unit(rng.normal(size=(5000, 3)))
    folded = single(np.c_[np.abs(directions[:, 0]), directions[:, 1:]])
    broad_lumps = 0.12 * rng.random() * waves(rng, folded, wavelength=1.5)
    fine_lumps = 0.05 * rng.random() * waves(rng, folded, wavelength=0.5)
    radii = 1 + broad_lumps + fine_lumps
    for bearing in rng.uniform(0, 2 * np.pi, 5):
        widths = rng.uniform(0.1, 0.35, 3)
        length = rng.uniform(0, 0.45)
        offsets = (directions - [0, np.cos(bearing), np.sin(bearing)]) / widths
        radii += length * np.exp(-np.square(offsets).sum(1, keepdims=True))
    return directions * radii, ConvexHull(directions).simplices


def _assembly(rng: Generator) -> Mesh:
    """Draw a symmetric heap of rounded and stepped parts, such as toys and machines are made of."""
    parts = []
    for _ in range(12):
        vertices, triangles = plinth(rng, top=0) if rng.random() < 0.4 else ellipsoid(0, radii=120)
        vertices = (vertices - vertices.mean(0)) * np.exp(rng.uniform(-1.8, 0, 3))
        tilt = Rotation.from_euler("x", rng.uniform(0, 2 * np.pi)).as_matrix()
        is_paired = rng.random() < 0.5
        vertices = vertices @ tilt + rng.normal(0, [60 * is_paired, 70, 70])
        parts.append((vertices, triangles))
        if is_paired:
            parts.append((vertices * [-1, 1, 1], triangles))
    return joined(parts)
