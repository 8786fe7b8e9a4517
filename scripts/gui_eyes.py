"""Reads the screen of a Blender window under Xvfb, so that buttons are found by their labels wherever they lie."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from mathutils import Matrix
from PIL import Image
from scipy.signal import fftconvolve

# Xvfb keeps its screen in an XWD file, whose header has these two 32-bit numbers.
_XWD_WIDTH = slice(16, 20)
_XWD_HEIGHT = slice(20, 24)
_FONT = 0
_LINE_HEIGHT = 14  # pixels
_BASELINE = 3
_MARGIN = 7  # wider than a space, so that a part of a longer label does not match
_LEAST_LIKENESS = 0.85
_LIKENESS_OF_COPIES = 0.05  # by how much a copy may fall short of the best match


def screen(folder: Path) -> Image.Image:
    """Grab the X display, since Blender's own screenshot is black there. `folder` is Xvfb's `-fbdir`."""
    dump = (folder / "Xvfb_screen0").read_bytes()
    width = int.from_bytes(dump[_XWD_WIDTH], "big")
    height = int.from_bytes(dump[_XWD_HEIGHT], "big")
    return Image.frombytes("RGB", (width, height), dump[-4 * width * height :], "raw", "BGRX")


def places_of(label: str, picture: Image.Image) -> list[tuple[int, int]]:
    """Find the middle of each copy of a label, from the top down, by normalised cross-correlation."""
    seen = np.asarray(picture.convert("L"), float)
    text = _drawn(label)
    box = np.ones_like(text)
    sums = fftconvolve(seen, box, "same")
    spreads = np.sqrt(np.maximum(fftconvolve(seen**2, box, "same") - sums**2 / box.size, 1))
    pattern = text - text.mean()
    likeness = fftconvolve(seen, pattern[::-1, ::-1], "same") / (spreads * np.linalg.norm(pattern))
    rows = np.flatnonzero(likeness.max(1) > max(_LEAST_LIKENESS, likeness.max() - _LIKENESS_OF_COPIES))
    distinct = rows[np.diff(rows, prepend=-_LINE_HEIGHT) >= _LINE_HEIGHT]
    return [(int(likeness[row].argmax()), int(row)) for row in distinct]


@cache
def _drawn(label: str) -> Any:
    """Draw a label as Blender's buttons do, white on black."""
    preferences: Any = bpy.context.preferences
    blf.size(_FONT, preferences.ui_styles[0].widget.points * preferences.system.ui_scale)
    width = math.ceil(blf.dimensions(_FONT, label)[0]) + 2 * _MARGIN  # type: ignore[func-returns-value,index]
    canvas: Any = gpu.types.GPUOffScreen(width, _LINE_HEIGHT)  # type: ignore[call-arg]
    with canvas.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():  # type: ignore[func-returns-value,attr-defined]
        pixels: Any = gpu.state.active_framebuffer_get()  # type: ignore[attr-defined]
        pixels.clear(color=(0, 0, 0, 1))
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(Matrix.LocRotScale((-1, -1, 0), None, (2 / width, 2 / _LINE_HEIGHT, 1)))
        blf.color(_FONT, 1, 1, 1, 1)
        blf.position(_FONT, _MARGIN, _BASELINE, 0)
        blf.draw(_FONT, label)
        bottom_up = np.array(pixels.read_color(0, 0, width, _LINE_HEIGHT, 4, 0, "UBYTE").to_list(), float)
    canvas.free()
    return bottom_up[::-1, :, 0]
