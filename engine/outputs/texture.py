"""Bakes an ear's skin maps from its photos, by the steps in `baking`.

All that is smooth is worked out on a coarse grid. Only the grain, which has one channel, is at the texture's full size.
"""

from collections.abc import Sequence

from PIL import Image

from ..ear.ear import Ear
from ..geometry.blas_threads import one_blas_thread
from ..geometry.images import from_planes, resized
from .baking.grain import grain_of
from .baking.grid import GRID_SIZE, TextureGrid, from_log, to_picture
from .baking.mosaic import mosaic_of
from .baking.pigment import pigment_of
from .baking.relief import heights_of, normal_map, roughness_map
from .baking.shading import shading_of
from .baking.thickness import thickness_map
from .finish import Finish
from .skin import Skin


@one_blas_thread()
def bake(
    views: Sequence[tuple[Image.Image, Ear]], size: int = Finish.texture_size, evenness: float = Finish.evenness
) -> Skin:
    """`views` are photos, each with the ear as it lies there. `evenness` is the share of light and shade taken out."""
    _, ear = views[0]
    grid = TextureGrid.of(ear)
    mosaic = mosaic_of(views, grid, max(size, GRID_SIZE))
    shading = shading_of(grid, mosaic)
    pigment = pigment_of(mosaic, shading)
    grain, hairs = grain_of(mosaic, pigment, grid)
    heights = heights_of(grain, pigment, hairs)

    # In logarithms, the colour is  evenness * (the skin's own)  +  (1 - evenness) * (the photos').
    broad = evenness * pigment.broad + (1 - evenness) * mosaic.colours  # (G, G, 3)
    coloured_grain = from_planes([evenness * channel * grain[..., 0] for channel in pigment.spot_colour])  # (S, S, 3)
    colours = resized(broad, len(grain)) + coloured_grain
    if evenness < 1:
        colours = colours + (1 - evenness) * mosaic.fine
    return Skin(
        colour=_at_most(size, to_picture(from_log(colours))),
        normal=_at_most(size, normal_map(heights)),
        roughness=_at_most(size, roughness_map(heights, pigment, shading.openness)),
        thickness=_at_most(size, thickness_map(grid)),
    )


def model_texture(ear: Ear) -> Image.Image:
    """Make a texture of the colour model's colours alone."""
    return to_picture(from_log(TextureGrid.of(ear).model_colours))


def _at_most(size: int, picture: Image.Image) -> Image.Image:
    return picture if picture.width <= size else picture.resize((size, size), Image.Resampling.BOX)
