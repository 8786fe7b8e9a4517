"""Turns what the user pointed at into a photo that the engine can read."""

import io
from dataclasses import dataclass
from pathlib import Path

import bpy

from .engine.errors import HeraError


@dataclass(frozen=True)
class Photo:
    name: str
    source: Path | bytes


def selected_reference(context: bpy.types.Context) -> bpy.types.Object | None:
    active = context.view_layer.objects.active
    return active if active and active.select_get() and isinstance(active.data, bpy.types.Image) else None


def chosen_photo(context: bpy.types.Context, given: str, in_panel: str) -> Photo:
    """A path given to the operator, else the selected reference image, else the panel's path."""
    reference = None if given else selected_reference(context)
    if reference and isinstance(reference.data, bpy.types.Image):
        return Photo(reference.data.name, _image_source(reference.data))
    if not (given or in_panel):
        raise HeraError("Choose a photo first, or select a reference image.")
    path = Path(bpy.path.abspath(given or in_panel))
    return Photo(path.name, path)


def _image_source(image: bpy.types.Image) -> Path | bytes:
    """The file itself where there is one, for its orientation and colour profile. Nothing is written to disk."""
    if (
        image.source == "FILE"
        and not image.is_dirty
        and image.file_format not in ("OPEN_EXR", "OPEN_EXR_MULTILAYER", "HDR")
    ):
        if image.packed_file:
            return bytes(image.packed_file.data)  # type: ignore[arg-type]
        return Path(bpy.path.abspath(image.filepath, library=image.library))

    import numpy as np
    from PIL import Image

    from .engine.geometry.arrays import linear_to_srgb

    width, height = image.size
    if not width * height:
        raise HeraError(f"The image {image.name} has no pixels.")
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())  # type: ignore[attr-defined]
    if image.is_float:
        pixels[..., :3] = linear_to_srgb(pixels[..., :3])
    file = io.BytesIO()
    Image.fromarray(np.round(255 * pixels[::-1].clip(0, 1)).astype(np.uint8).squeeze()).save(file, "TIFF")
    return file.getvalue()
