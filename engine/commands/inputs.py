"""Finds the photos that a command was pointed at."""

import os
from pathlib import Path

from ..errors import HeraError
from ..export.formats import PREVIEW_SUFFIX

# HEIC is listed so that such a photo gets an error, and is not passed over in silence.
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif", ".heic", ".heif"}


def find_photos(inputs: list[Path]) -> dict[Path, Path]:
    """Each photo once, with its path below the folder that was named. Hidden files and our previews are left out."""
    photos: dict[Path, Path] = {}
    for source in inputs:
        if not source.exists():
            raise HeraError(f"{source} does not exist.")
        if not source.is_dir():
            photos.setdefault(Path(os.path.abspath(source)), Path(source.name))  # noqa: PTH100 (keeps links' own names)
            continue
        for path in sorted(source.rglob("*")):
            relative = path.relative_to(source)
            is_hidden = any(part.startswith(".") for part in relative.parts)
            if path.suffix.lower() in PHOTO_SUFFIXES and not (
                is_hidden or path.name.endswith(PREVIEW_SUFFIX) or path.is_dir()
            ):
                photos.setdefault(Path(os.path.abspath(path)), relative)  # noqa: PTH100
    if not photos:
        raise HeraError(f"There are no photos in {', '.join(map(str, inputs))}.")
    return photos
