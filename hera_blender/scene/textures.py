"""An ear's skin maps, as images that are packed into the .blend."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
from PIL import Image

from ..engine.ear.ear import Ear
from ..engine.errors import HeraError
from ..engine.outputs.finish import Finish
from ..engine.outputs.skin import MapName, Skin, encoded
from ..engine.outputs.texture import bake
from ..photos import Photo, placeholder_image
from .ear_photos import read_photo
from .ear_state import EarState
from .map_nodes import set_maps
from .material import shader_of, shown_maps, skin_of
from .object_to_ear import read_ear
from .uv_maps import use_own_layout

_SIZE_IF_NONE_IS_CHOSEN = 1024  # pixels


def _packed(skin: Skin, name: MapName) -> bpy.types.Image:
    """Only the colour, which may be painted on, is kept without loss. PNG is slow at the other maps' noise."""
    is_colour = name == "colour"
    content = encoded(skin.colour, "PNG", compress_level=1) if is_colour else skin.jpegs[name]
    image = placeholder_image("Ear Texture" if is_colour else f"Ear {name.title()}")
    image.pack(data=content, data_len=len(content))  # type: ignore[arg-type]
    image.source = "FILE"
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}.{'png' if is_colour else 'jpg'}"
    return image


def set_skin(material: bpy.types.Material, skin: Skin, per_mm: float) -> None:
    """Pack the maps, and wire them into a material that has a Principled BSDF."""
    set_maps(material, {name: _packed(skin, name) for name in skin.maps}, per_mm)


def shown_skin(material: bpy.types.Material | None) -> Skin | None:
    """Read the maps that a material shows, with anything that was painted on them."""
    pictures: dict[str, Image.Image] = {name: Photo.of(image).picture for name, image in shown_maps(material).items()}
    return Skin(**pictures) if "colour" in pictures else None


def baked_skin(views: Sequence[tuple[Photo, Ear]], finish: Finish) -> Skin:
    """Each view is a photo and the ear as it lies there."""
    return bake([(photo.picture, ear) for photo, ear in views], finish.texture_size, finish.evenness)


def bake_again(obj: bpy.types.Object, state: EarState, finish: Finish) -> str:
    """Give the ear a new texture, and return what to tell the user, if anything.

    The old texture stays until the file is saved, in case it was painted on.
    """
    material = skin_of(obj)
    if not shader_of(material):
        raise HeraError("The ear's first material has no Principled BSDF to take the texture.")
    views = [(read_photo(obj, state, number), read_ear(obj, state, number)) for number in range(len(state.views))]
    note = use_own_layout(obj, state)
    skin = baked_skin(views, replace(finish, texture_size=finish.texture_size or _SIZE_IF_NONE_IS_CHOSEN))
    # A copy of this ear keeps its own look.
    if material.users > 1 or material.library:
        material = material.copy()
        obj.material_slots[0].material = material
    set_skin(material, skin, state.per_mm)
    return note
