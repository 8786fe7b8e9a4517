"""Projects one photo onto the texture grid, and weighs how far each cell can be trusted to show bare skin.

Colours are logarithms, as in `grid`. A pair of constants is the (start, end) of a `smoothstep`: the weight is
0 at the first value and 1 at the second.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...ear.bumps import bump_heights
from ...ear.ear import Ear
from ...ear.window import CROP_SIZE, Window
from ...geometry.arrays import Array, ramp, single, smoothstep
from ...geometry.camera import to_view, view_axes
from ...geometry.images import blurred, dilated, sampled, stacked
from ...geometry.mesh import vertex_normals
from ...geometry.raster import rasterise
from ...inputs.cropping import cut_crop
from .foreign import likeness_to_skin
from .grid import GREEN, GRID_SIZE, TextureGrid, to_log

_OVERSAMPLING = 1.5  # crop pixels for each of the photo's
_COLOUR_CROP_SIZE = 320  # pixels, each about as large as a cell
_FACING = (0.15, 0.5)  # the cosine between the normal and the line of sight
_PHOTO_BORDER = 2  # pixels
_EROSION_SIGMA = 1.5  # cells
_EROSION = (0.5, 1)  # of the blurred weights

# Occlusion, from a depth map of G x G pixels.
_OUTLINE_MARGIN = 2  # of its pixels, kept clear on both sides of each outline in case the fit is a little off
_BACKGROUND_DEPTH = -1e3
_DEPTH_GAP_MM = (2.6, 1.4)
_GAP_BEHIND_DISCOUNT = 3  # A gap to what lies behind counts this many times less than one to what lies in front.

# Where hair is unlikely. The cheek is placed in the model frame.
_CHEEK_FROM_X_MM = (0, 5)
_CHEEK_TO_X_MM = (13, 8)
_CHEEK_TO_Y_MM = (12, 4)
_BACK_WEIGHT = 0.5
_FROM_BEHIND = (-15, -35)  # degrees of azimuth, over which the back comes clear of the outline
_NEAR_COVERED = (0.75, 0.5)  # the height of a bump on the nearest covered vertex


@dataclass(frozen=True)
class Projection:
    """One photo, as the cells of the grid see it."""

    crop: Array  # (S, S, 1) the green bytes of the ear's surroundings, with all the detail that the texture can hold
    places: Array  # (G, G, 2) in that crop's pixels
    colours: Array  # (G, G, 3)
    weights: Array  # (G, G, 1) from 0 to 1
    facing: Array  # (G, G, 1) the cosine between the normal and the line of sight, kept above 0
    pixels_per_mm: float  # in the photo


def project_photo(photo: Image.Image, ear: Ear, grid: TextureGrid, texture_size: int) -> Projection:
    window = Window.around(ear.landmarks, ear.side)
    crop_size = int(np.clip(_OVERSAMPLING * CROP_SIZE * window.zoom, GRID_SIZE, max(GRID_SIZE, texture_size)))
    crop = cut_crop(photo, window, crop_size)

    # From here on, the view frame is that of the crop at G x G pixels.
    pose = window.pose_to_crop(ear.pose)
    in_view = to_view(ear.surface, pose) * np.float32(GRID_SIZE / CROP_SIZE)
    pixels_per_mesh_mm = pose.scale * ear.size * GRID_SIZE / CROP_SIZE
    facing = vertex_normals(ear.surface, ear.mesh.triangles) @ view_axes(pose.azimuth, pose.elevation)[2]
    at_vertices = single(np.c_[in_view, _vertex_weights(ear, facing, photo.size), facing])
    places, depths, weights, facing = np.split(grid.at_cells(at_vertices), [2, 3, 4], axis=2)

    gaps = _depth_gaps(in_view, ear.mesh.triangles, places, depths)
    weights = grid.on_ear * weights * smoothstep(*_DEPTH_GAP_MM, gaps / pixels_per_mesh_mm)
    small_crop = Image.fromarray(crop).resize((_COLOUR_CROP_SIZE,) * 2, Image.Resampling.BILINEAR)
    colours = to_log(stacked(sampled(np.asarray(small_crop), places * (_COLOUR_CROP_SIZE / GRID_SIZE))) / 255)
    weights = weights * likeness_to_skin(colours, grid.model_colours, weights)
    # The weights fade inwards from each border, and never outwards.
    weights = np.minimum(weights, smoothstep(*_EROSION, blurred(weights, _EROSION_SIGMA)))
    return Projection(
        crop=crop[..., GREEN, None],
        places=places * (crop_size / GRID_SIZE),
        colours=colours,
        weights=single(weights),
        facing=np.maximum(facing, _FACING[0]),
        pixels_per_mm=ear.pose.scale,
    )


def _vertex_weights(ear: Ear, facing: Array, photo_size: tuple[int, int]) -> Array:
    """Return (V,) weights that are 1 where a vertex faces the camera, lies in the photo and is likely to be bare."""
    is_in_photo = ((ear.pixels > _PHOTO_BORDER) & (ear.pixels < np.array(photo_size) - _PHOTO_BORDER)).all(1)
    return np.where(is_in_photo, smoothstep(*_FACING, facing), 0) * _bareness(ear)


def _bareness(ear: Ear) -> Array:
    """Return (V,) weights that are 1 where a vertex is likely to show skin. Of the collar, only the cheek is."""
    bareness = np.ones(len(ear.surface))
    collar = ear.mesh.parts["Collar"]
    x, y, _ = (ear.surface[collar] / ear.size).T
    bareness[collar] = (
        smoothstep(*_CHEEK_FROM_X_MM, x) * smoothstep(*_CHEEK_TO_X_MM, x) * smoothstep(*_CHEEK_TO_Y_MM, y)
    )
    bareness[ear.mesh.parts["Back"]] *= _BACK_WEIGHT + (1 - _BACK_WEIGHT) * ramp(*_FROM_BEHIND, ear.pose.azimuth)
    if ear.covered:
        nearness = bump_heights(ear.surface, ear.surface[list(ear.covered)]).max(1)
        bareness *= smoothstep(*_NEAR_COVERED, nearness)
    return bareness


def _depth_gaps(in_view: Array, triangles: Array, places: Array, depths: Array) -> Array:
    """Return (G, G, 1) gaps in pixels, between each cell's depth and those that the photo shows round its place.

    A gap is large where the cell is hidden, and also next to an outline, where the photo may show the wrong surface.
    """
    fragments = rasterise(in_view, triangles, GRID_SIZE, GRID_SIZE)
    depth_map = fragments.image(fragments.interpolate(in_view[:, 2:]), _BACKGROUND_DEPTH)  # Larger is nearer.
    nearest = sampled(dilated(depth_map, _OUTLINE_MARGIN), places)
    farthest = sampled(-dilated(-depth_map, _OUTLINE_MARGIN), places)
    return np.maximum(nearest - depths, (depths - farthest) / _GAP_BEHIND_DISCOUNT)
