"""The loose pieces that come with heads, drawn at random in a `FaceFrame`'s mm."""

from functools import cache

import numpy as np
import numpy.typing as npt
import trimesh
from numpy.random import Generator

from ...geometry.arrays import Array, single
from ...geometry.mesh import triangulate
from .face_styles import LEFT_EYE_MM, MOUTH_MM, SKULL_CENTRE_MM

Mesh = tuple[Array, Array]  # (V, 3) vertices, and their faces

_SIDES = single([[1, 1, 1], [-1, 1, 1]])
_EYEBALL_RADIUS_MM = 13
_HAIR_RADII_MM = single([88, 112, 108])  # of an ellipsoid just outside the scalp


def joined(meshes: list[Mesh]) -> Mesh:
    vertices, triangles = trimesh.util.append_faces(*zip(*meshes, strict=True))
    return single(vertices), triangles


def ellipsoid(centre: npt.ArrayLike, radii: npt.ArrayLike) -> Mesh:
    vertices, triangles = _ball()
    return vertices * single(radii) + single(centre), triangles


def eyeballs(corners: Array) -> Mesh:
    """Fill both sockets, given (2, N, 3) points on their lids."""
    centres = corners.mean(1) - [0, 0, 0.75 * _EYEBALL_RADIUS_MM]
    return joined([ellipsoid(centre, _EYEBALL_RADIUS_MM) for centre in centres])


def mouth_bag(rng: Generator) -> Mesh:
    return ellipsoid(MOUTH_MM - [0, 0, rng.uniform(36, 45)], radii=(26, rng.uniform(8, 20), 30))


def glasses(rng: Generator) -> Mesh:
    """Draw two rims, which are empty or hold lenses."""
    angles = np.linspace(0, 2 * np.pi, 17)
    outline = np.c_[np.cos(angles), np.sin(angles)] * [rng.uniform(24, 31), rng.uniform(13, 24)]
    opening = rng.choice([0, 0.8])
    x, y = np.moveaxis(np.stack([opening * outline, outline]) + LEFT_EYE_MM[:2], -1, 0)
    z = rng.uniform(-16, -8) - x**2 / 300
    return joined([_sheet(np.stack([x, y, z], -1) * side) for side in _SIDES])


def hat(rng: Generator) -> Mesh:
    """Draw a crown of any height, with a brim of any width."""
    base = SKULL_CENTRE_MM + np.array([0, rng.uniform(35, 65), 0])
    angles = np.linspace(0, 2 * np.pi, 25)
    outline = np.c_[np.cos(angles), np.zeros_like(angles), np.sin(angles)] * _HAIR_RADII_MM
    height = rng.uniform(70, 200)
    widths_and_heights = [(rng.uniform(1, 1.7), rng.normal(0, 8)), (1, 0), (rng.uniform(0.7, 1.3), height), (0, height)]
    return _sheet(np.array([base + width * outline + [0, y, 0] for width, y in widths_and_heights]))


def hair_cards(rng: Generator) -> Mesh:
    """Draw strips that run from the crown over the scalp, and then hang. Those in front stop at the eyes or above."""
    length = rng.uniform(0, 220)  # below the skull's centre
    fringe = rng.uniform(-60, -10)
    cards = []
    for bearing in rng.uniform(-np.pi, np.pi, 40):  # from straight ahead
        lowest = -(fringe if abs(bearing) < 0.6 else length) + rng.normal(0, 8)
        heights = np.linspace(_HAIR_RADII_MM[1], lowest, 9)
        widths = rng.uniform(1, 1.15) * np.sqrt(1 - np.clip(heights / _HAIR_RADII_MM[1], 0, 1) ** 2)
        edges = bearing + np.array([[-0.1], [0.1]])
        x = _HAIR_RADII_MM[0] * widths * np.sin(edges)
        z = _HAIR_RADII_MM[2] * widths * np.cos(edges)
        cards.append(_sheet(SKULL_CENTRE_MM + np.stack([x, np.broadcast_to(heights, x.shape), z], -1)))
    return joined(cards)


def plinth(rng: Generator, top: float) -> Mesh:
    """Draw a square or round pedestal under the neck, whose top is at y = `top`."""
    angles = np.linspace(0, 2 * np.pi, rng.choice([5, 25])) + np.pi / 4
    outline = np.c_[np.cos(angles), np.zeros_like(angles), np.sin(angles)]
    radii = np.r_[0, rng.uniform(60, 170, 3).repeat(2), 0]
    heights = top - np.r_[0, np.cumsum(rng.uniform(15, 110, 3))].repeat(2)
    rings = [radius * outline + [0, y, SKULL_CENTRE_MM[2]] for radius, y in zip(radii, heights, strict=True)]
    return _sheet(np.array(rings))


def _sheet(grid: Array) -> Mesh:
    """The surface through a (rows, columns, 3) grid of points."""
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], -1)
    return single(grid.reshape(-1, 3)), triangulate(quads.reshape(-1, 4))


@cache
def _ball() -> Mesh:
    sphere = trimesh.creation.icosphere(subdivisions=2)
    return single(sphere.vertices), np.asarray(sphere.faces)
