"""Reshapes a head at random: its proportions, its expression, and the beard and hair that are one surface with it.

Each function takes and returns (V, 3) vertices in a `FaceFrame`'s mm.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ...geometry.arrays import Array, single, smoothstep, unit
from ..synthetic.noise import waves

SKULL_CENTRE_MM = single([0, 25, -105])
LEFT_EYE_MM = single([31, 32, -36])
MOUTH_MM = single([0, -37, -17])
_NECK_MM = single([0, -110, -120])


class _Feature(NamedTuple):
    """A part of the left half of the face, and the standard deviations of its change in a strong caricature."""

    centre: tuple[float, float, float]
    radii: tuple[float, float, float]
    shift: tuple[float, float, float]  # mm
    growth: float  # as a share of its size


_FEATURES = {
    "nose": _Feature((0, 3, -3), (22, 24, 24), shift=(0, 3, 6), growth=0.3),
    "bridge of the nose": _Feature((0, 28, -16), (14, 20, 20), shift=(0, 0, 5), growth=0.1),
    "eye": _Feature((31, 32, -36), (24, 20, 30), shift=(3, 3, 5), growth=0.3),
    "brow": _Feature((22, 52, -22), (36, 14, 30), shift=(0, 2, 4), growth=0),
    "forehead": _Feature((0, 90, -35), (70, 40, 60), shift=(0, 0, 8), growth=0.1),
    "cheek": _Feature((48, -10, -45), (30, 34, 36), shift=(5, 2, 6), growth=0),
    "mouth": _Feature((0, -37, -17), (34, 20, 30), shift=(0, 4, 5), growth=0.25),
    "chin": _Feature((0, -75, -30), (42, 28, 50), shift=(0, 9, 8), growth=0.2),
}


def caricatured(rng: Generator, vertices: Array, strength: float) -> Array:
    """Move and resize each feature, and stretch the whole. A `strength` of 0.3 is a person's, and 1 a cartoon's."""
    # Warps are read at |x|, and their sideways part changes sign at the midline, so that they are symmetric.
    x, y, z = vertices.T
    folded = np.c_[np.abs(x), y, z]
    warp = 3 * strength * waves(rng, folded, wavelength=90, channels=3)
    for feature in _FEATURES.values():
        offsets = folded - single(feature.centre)
        weights = np.exp(-np.square(offsets) @ single(feature.radii) ** -2)
        shift = single(rng.normal(0, feature.shift))
        growth = rng.normal(0, feature.growth)
        warp += strength * weights[:, None] * (shift + growth * offsets)
    warp[:, 0] *= np.tanh(x / 8)
    lopsidedness = rng.random() * waves(rng, vertices, wavelength=110, channels=3)
    wrinkles = 0.7 * rng.random() * waves(rng, vertices, wavelength=25, channels=3)
    warp += lopsidedness + wrinkles

    nose = np.square(vertices).sum(1).argmin()
    stretch = single(np.exp(rng.normal(0, 0.03 + 0.07 * strength, 3)))
    return (vertices + warp - warp[nose]) * stretch


def with_open_mouth(rng: Generator, vertices: Array) -> Array:
    """Drop the jaw, and hollow the gap between the lips."""
    x, y, z = (vertices - MOUTH_MM).T
    gap = rng.uniform(4, 24)
    softness = 3 + 0.5 * np.abs(x)  # The lips part sharply, and the cheeks stretch.
    jaw = smoothstep(1, -1, y / softness) * smoothstep(-100, -40, z) * smoothstep(-90, -60, y)
    hollow = np.exp(-((x / 22) ** 2) - (y / 4) ** 2 - (z / 30) ** 2)
    return vertices - gap * np.c_[np.zeros_like(x), jaw, 0.4 * jaw + 1.5 * hollow]


def with_beard(rng: Generator, vertices: Array) -> Array:
    """Raise anything from a goatee to a full beard that hangs to the chest, with or without a moustache."""
    x, y, z = vertices.T
    half_width = rng.uniform(25, 130)
    top = rng.uniform(-50, -15)  # at the midline; it climbs the cheeks
    on_the_jaw = smoothstep(0, -22, y - top - 0.5 * np.abs(x)) * smoothstep(half_width, half_width - 20, np.abs(x))
    beard = on_the_jaw * smoothstep(-125, -90, y) * smoothstep(-125, -85, z)
    moustache = np.exp(-((x / 32) ** 4) - ((y + 25 + x**2 / 90) / 8) ** 2) * (z > -60)
    thickness = rng.uniform(3, 22) * beard + max(rng.uniform(-4, 12), 0) * moustache

    length = 90 * rng.random() ** 2
    hanging = length * beard * smoothstep(-45, -85, y)
    direction = single([0, -1, rng.uniform(-0.1, 0.4)])
    return _raised(rng, vertices, thickness) + hanging[:, None] * direction


def with_hair(rng: Generator, vertices: Array) -> Array:
    """Raise hair or a hood. It may be parted to one side, reach the brows, and cover the ears."""
    x, y, z = vertices.T
    hairline = rng.uniform(50, 100) + rng.normal(0, 0.15) * x - x**2 / rng.uniform(80, 300)
    on_top = smoothstep(0, 10, y - hairline)
    front_edge = rng.uniform(-150, -55)  # the z from which it covers the sides
    lowest = rng.uniform(-130, 0)
    at_the_sides = smoothstep(0, -12, z - front_edge) * smoothstep(-25, 0, y - lowest)
    return _raised(rng, vertices, rng.uniform(4, 32) * np.maximum(on_top, at_the_sides))


def with_turned_body(rng: Generator, vertices: Array) -> Array:
    """Turn and lean all that is below the neck, so that it does not share the face's plane."""
    _, y, z = vertices.T
    share = smoothstep(-70, -170, y + 0.5 * np.maximum(z + 110, 0) * smoothstep(-190, -150, y))  # The chin stays.
    turn = rng.normal(0, np.radians([10, 30, 8]))
    return single(Rotation.from_rotvec(share[:, None] * turn).apply(vertices - _NECK_MM)) + _NECK_MM


def _raised(rng: Generator, vertices: Array, thickness: Array) -> Array:
    """Move vertices away from the skull by a (V,) thickness, which is smooth, wavy or curly."""
    lumps = 1 + rng.uniform(0, 0.3) * waves(rng, vertices, wavelength=rng.uniform(14, 50))
    return vertices + thickness[:, None] * lumps * unit(vertices - SKULL_CENTRE_MM)
