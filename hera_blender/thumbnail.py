"""A small picture of the chosen photo or video, for the panel.

A photo is read as a reconstruction reads it, upright and in its own colours, on a thread so that Blender never waits.
Nothing is saved in the .blend.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
import bpy.utils.previews

from .engine.errors import HeraError
from .engine.inputs.suffixes import is_video
from .operators.outcome import redraw

if TYPE_CHECKING:
    from PIL import Image

_SIDE = 256  # pixels
_POLL_SECONDS = 0.05
_NAME = "photo"


@dataclass
class _Shown:
    previews: Any = None
    file: tuple[Path, int] | None = None  # with the time of its last change
    reading: "Future[Image.Image] | None" = None


_shown = _Shown()


def thumbnail_icon(path: Path) -> int | None:
    """Find the icon of a file's picture. It is 0 while that is being read, and None if it cannot be."""
    try:
        file = (path, path.stat().st_mtime_ns)
    except (OSError, ValueError):
        return None
    if file != _shown.file:
        _shown.file = file
        _start_reading(path)
    if _NAME in _shown.previews:
        return int(_shown.previews[_NAME].icon_id)
    return 0 if _shown.reading else None


def _start_reading(path: Path) -> None:
    _shown.previews.clear()
    _shown.reading = None
    if is_video(path.name):
        # PyAV's FFmpeg could clash with Blender's, so Blender reads this itself.
        _shown.previews.load(_NAME, str(path), "MOVIE", force_reload=True)
        return
    pool = ThreadPoolExecutor(1)
    _shown.reading = pool.submit(_small_picture, path)
    pool.shutdown(wait=False)
    if not bpy.app.timers.is_registered(_show_when_read):
        bpy.app.timers.register(_show_when_read, persistent=True)


def _small_picture(path: Path) -> "Image.Image":
    from .engine.inputs.photo import read_photo

    picture = read_photo(path)
    picture.thumbnail((_SIDE, _SIDE))
    return picture.convert("RGBA")


def _show_when_read() -> float | None:
    """As a timer, it returns the seconds until it is to be called again."""
    import numpy as np

    reading = _shown.reading
    if reading is None:
        return None
    if not reading.done():
        return _POLL_SECONDS
    _shown.reading = None
    redraw(bpy.context)
    try:
        picture = reading.result()
    except HeraError:
        return None  # Reconstruct says why.
    preview = _shown.previews.new(_NAME)
    preview.image_size = picture.size
    preview.image_pixels_float.foreach_set(np.asarray(picture, np.float32)[::-1].ravel() / 255)
    return None


def register() -> None:
    _shown.previews = bpy.utils.previews.new()


def unregister() -> None:
    if bpy.app.timers.is_registered(_show_when_read):
        bpy.app.timers.unregister(_show_when_read)
    bpy.utils.previews.remove(_shown.previews)
    _shown.file = _shown.reading = None
