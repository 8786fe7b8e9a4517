"""Real clicks and keys for a Blender window under Xvfb. Each step yields the seconds to wait after it."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bl_ext.user_default.hera import session  # type: ignore[import-not-found]

if TYPE_CHECKING:
    from . import gui_eyes as eyes
else:
    import gui_eyes as eyes

Steps = Iterator[float]
Point = tuple[float, float]  # in the window's pixels, from its bottom left

_PATIENCE_SECONDS = 120
_LOOKS = 6  # for a label, before scrolling
_PAGES = 4
_NOTCHES_IN_A_PAGE = 12

FOLDER = Path(sys.argv[-1])  # Xvfb's `-fbdir`


def viewport() -> bpy.types.Area:
    return next(area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == "VIEW_3D")


def sidebar() -> bpy.types.Region:
    return next(region for region in viewport().regions if region.type == "UI")


def xdotool(*words: object) -> Steps:
    subprocess.run(["xdotool", *map(str, words)], check=True)
    yield 0.2


def point_at(point: Point) -> Steps:
    x, y = point
    window = bpy.context.window_manager.windows[0]
    # Two moves make sure of an event, even if the mouse is there already.
    for nudge in (2, 0):
        yield from xdotool("mousemove", int(x) + nudge, int(window.height - y))


def click(point: Point) -> Steps:
    yield from point_at(point)
    yield from xdotool("click", 1)


def in_sidebar() -> Point:
    """Find a place at the top of the sidebar where there is no text."""
    region = sidebar()
    return region.x + region.width * 0.7, region.y + region.height - 4


def _in_view(label: str) -> list[Point]:
    region = sidebar()
    whole = eyes.screen(FOLDER)
    top = whole.height - region.y - region.height
    picture = whole.crop((region.x, top, region.x + region.width, top + region.height))
    return [(region.x + x, region.y + region.height - y) for x, y in eyes.places_of(label, picture)]


def scroll(pages: int) -> Steps:
    """Scroll what is under the pointer down, or up."""
    yield from xdotool("click", "--repeat", abs(pages) * _NOTCHES_IN_A_PAGE, "--delay", 5, 5 if pages > 0 else 4)


def point_at_label(label: str, copy: int = 0) -> Steps:
    """Find a label in the sidebar, scrolling if need be. If it is there more than once, `copy` counts from the top."""
    yield from point_at(in_sidebar())  # The pointer could hide the label.
    for pages in (-_PAGES, *[1] * _PAGES):
        earlier: list[Point] = []
        for _ in range(_LOOKS):
            places = _in_view(label)
            if len(places) > copy and places == earlier:  # Panels slide as they open.
                yield from point_at(places[copy])
                return
            earlier = places
            yield 0.15
        yield from scroll(pages)
    raise LookupError(f"The sidebar has no {label!r}.")


def press(label: str, copy: int = 0) -> Steps:
    """Click a button of the sidebar, or a panel's header."""
    yield from point_at_label(label, copy)
    yield from xdotool("click", 1)


def drop(path: Path) -> Steps:
    """Drop a file where the pointer is."""
    source = subprocess.Popen([sys.executable, Path(__file__).with_name("drop_file.py"), path])
    yield from until(lambda: source.poll() is not None)
    yield 0.5


def until(condition: Callable[[], object]) -> Steps:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting. The panel says: {session.status}")
        yield 0.02


def drag(start: Point, end: Point) -> Steps:
    yield from point_at(start)
    yield from xdotool("mousedown", 1)
    yield from point_at(end)
    yield from xdotool("mouseup", 1)


def screenshot(name: str) -> Steps:
    yield 0.8
    eyes.screen(FOLDER).save(FOLDER / name)


def middle() -> Point:
    """Find the middle of the part of the viewport that the sidebar leaves free."""
    return (viewport().x + sidebar().x) / 2, viewport().y + viewport().height / 2


def undo() -> Steps:
    yield from point_at(middle())
    yield from xdotool("key", "ctrl+z")
    yield 0.6


def type_in(text: str) -> Steps:
    """Fill in a dialog. The first Return leaves the field, and the second confirms."""
    yield 0.5
    yield from xdotool("type", text)
    for _ in range(2):
        yield from xdotool("key", "Return")
