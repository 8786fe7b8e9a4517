"""Real clicks and keys for a Blender window under Xvfb. Each step yields the seconds to wait after it."""

import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import bpy
from bl_ext.user_default.hera import session  # type: ignore[import-not-found]
from PIL import Image

Steps = Iterator[float]


def viewport() -> bpy.types.Area:
    return next(area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == "VIEW_3D")


def sidebar() -> bpy.types.Region:
    return next(region for region in viewport().regions if region.type == "UI")


def xdotool(*words: object) -> Steps:
    subprocess.run(["xdotool", *map(str, words)], check=True)
    yield 0.2


def point_at(x: float, y: float) -> Steps:
    """In the window's coordinates, which run upwards."""
    window = bpy.context.window_manager.windows[0]
    for nudge in (2, 0):
        yield from xdotool("mousemove", int(x) + nudge, int(window.height - y))


def press(button: int, across: float = 0.5) -> Steps:
    """A button, by its pixels from the top of the sidebar and its share of the way across."""
    yield from point_at(sidebar().x + across * (sidebar().width - 20), sidebar().y + sidebar().height - button)
    yield from xdotool("click", 1)


def until(condition: Callable[[], object]) -> Steps:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting. The panel says: {session.status}")
        yield 0.02


def drag(start: tuple[float, float], end: tuple[float, float]) -> Steps:
    yield from point_at(*start)
    yield from xdotool("mousedown", 1)
    yield from point_at(*end)
    yield from xdotool("mouseup", 1)


def screenshot(path: Path) -> Steps:
    yield 0.8
    dump = path.with_name("Xvfb_screen0").read_bytes()
    width, height = (int.from_bytes(dump[start : start + 4], "big") for start in (16, 20))
    Image.frombytes("RGB", (width, height), dump[-4 * width * height :], "raw", "BGRX").save(path)
