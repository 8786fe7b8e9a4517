"""An ear's skin as a set of maps in its UV layout."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from PIL import Image

MapName = Literal["colour", "normal", "roughness", "thickness"]

THICKEST_MM = 10.0  # the thickness that white stands for
PLAIN_ROUGHNESS = 0.5  # of skin that has no map of it
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class Skin:
    """Only the colour is sRGB. Release 0.1's ears have no other map, and a user may have unlinked any."""

    colour: Image.Image
    normal: Image.Image | None = None  # in tangent space, with green towards +v as in OpenGL, glTF and Blender
    roughness: Image.Image | None = None  # grey
    thickness: Image.Image | None = None  # grey, in proportion up to `THICKEST_MM`

    @property
    def maps(self) -> dict[MapName, Image.Image]:
        every: dict[MapName, Image.Image | None] = {
            "colour": self.colour,
            "normal": self.normal,
            "roughness": self.roughness,
            "thickness": self.thickness,
        }
        return {name: picture for name, picture in every.items() if picture}

    @cached_property
    def jpegs(self) -> dict[MapName, bytes]:
        return {
            name: encoded(picture, "JPEG", quality=_JPEG_QUALITY, subsampling=0) for name, picture in self.maps.items()
        }


def encoded(image: Image.Image, kind: str, **options: int) -> bytes:
    """The bytes of an image file. `kind` and `options` are Pillow's."""
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
