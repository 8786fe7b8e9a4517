"""Transfers a scan's colours to the ear that was fitted to it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.spatial import cKDTree

from ..ear.ear_model import EarModel
from ..ear.scanned_ear import ScannedEar
from ..fitting.colour import ColourSample, fit_colour
from ..geometry.arrays import Array, single
from ..geometry.mesh import face_normals, scatter_weights
from ..geometry.transforms import transformed
from ..inputs.scan import Coat
from .baking.grid import TextureGrid, coverage, padded, to_picture
from .baking.thickness import thickness_map
from .skin import Skin

_SAMPLE_COUNT = 200_000  # about 0.2 mm apart
_NEAR_MM = 2.0  # how far beyond the ear's bounding box the scan is sampled
_LARGEST_GRID = 512  # texels, each about as wide as the samples' spacing
_SEARCH_SLACK = 0.5  # A sample may be this share farther than the nearest, which is much faster to find.


class _Patch(NamedTuple):
    """The N triangles of a coat that lie near the ear."""

    coat: Coat
    triangles: Array  # (N,) their numbers in the coat
    corners: Array  # (N, 3, 3) mm, in the head frame
    areas: Array  # (N,) in proportion to the true ones


class _ColouredPoints:
    """Points that are spread evenly over some patches. Any place takes the colour of the nearest."""

    def __init__(self, patches: list[_Patch]) -> None:
        total_area = sum(patch.areas.sum() for patch in patches)
        points = []
        colours = []
        for patch in patches:
            count = int(_SAMPLE_COUNT * patch.areas.sum() / total_area) + 1
            chosen, barycentric = scatter_weights(np.random.default_rng(0), patch.areas, count)
            points.append(np.einsum("nk,nkc->nc", barycentric, patch.corners[chosen]))
            colours.append(patch.coat.colours_at(patch.triangles[chosen], barycentric))
        self._tree = cKDTree(np.concatenate(points), balanced_tree=False)
        self._colours = single(np.concatenate(colours))

    def colours_at(self, places: Array) -> Array:
        _, nearest = self._tree.query(places, eps=_SEARCH_SLACK)
        return self._colours[nearest]


def painted(ear: ScannedEar, model: EarModel, coats: list[Coat], texture_size: int) -> tuple[ScannedEar, Skin | None]:
    """Return the ear in its scan's colours, and its skin unless the size is 0. A bare scan changes nothing."""
    patches = _patches_near(ear, coats)
    if not patches:
        return ear, None
    samples = _ColouredPoints(patches)
    colours = samples.colours_at(ear.vertices)
    model_values = fit_colour(model.colour, [ColourSample(colours, np.ones(len(colours)))], start=ear.colour)
    skin = _skin(ear, samples, texture_size) if texture_size else None
    return replace(ear, colour=model_values, colours=colours), skin


def _patches_near(ear: ScannedEar, coats: list[Coat]) -> list[_Patch]:
    to_ear = np.linalg.inv(ear.to_scan)
    low = ear.vertices.min(0) - _NEAR_MM
    high = ear.vertices.max(0) + _NEAR_MM
    patches = []
    for coat in coats:
        corners = transformed(coat.corners, to_ear)
        near = np.flatnonzero(((corners.max(1) > low) & (corners.min(1) < high)).all(1))
        corners = corners[near]
        unjoined_triangles = np.arange(3 * len(near)).reshape(-1, 3)
        areas = np.linalg.norm(face_normals(corners.reshape(-1, 3), unjoined_triangles), axis=1)
        if areas.sum() > 0:
            patches.append(_Patch(coat, near, corners, areas))
    return patches


def _skin(ear: ScannedEar, samples: _ColouredPoints, size: int) -> Skin:
    texels = ear.mesh.texels(min(size, _LARGEST_GRID))
    colours = texels.image(samples.colours_at(texels.interpolate(ear.vertices)))
    colour = to_picture(padded(colours, coverage(texels))).resize((size, size), Image.Resampling.BICUBIC)
    return Skin(colour, thickness=thickness_map(TextureGrid.of(ear)))
