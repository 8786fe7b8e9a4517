"""Uses the installed extension as a person would, with real clicks and keys, in a Blender window under Xvfb.

    blender --python drive_gui.py -- PHOTO BLANK_PHOTO FOLDER

It writes what it saw to FOLDER/seen.json, and pictures of the screen beside it. Xvfb needs `-fbdir FOLDER`.
"""

import json
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
from bl_ext.user_default.hera import session  # type: ignore[import-not-found]
from PIL import Image

PHOTO, BLANK_PHOTO, FOLDER = map(Path, sys.argv[sys.argv.index("--") + 1 :])
# From the top of the sidebar, in pixels.
RECONSTRUCT_BUTTON, MARK_BUTTON = 78, 157
seen: dict[str, Any] = {}
Steps = Iterator[float]


def viewport() -> bpy.types.Area:
    return next(area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == "VIEW_3D")


def sidebar() -> bpy.types.Region:
    return next(region for region in viewport().regions if region.type == "UI")


def xdotool(*words: object) -> Steps:
    subprocess.run(["xdotool", *map(str, words)], check=True)
    yield 0.3


def point_at(x: float, y: float) -> Steps:
    """In the window's coordinates, which run upwards."""
    window = bpy.context.window_manager.windows[0]
    for nudge in (2, 0):
        yield from xdotool("mousemove", int(x) + nudge, int(window.height - y))


def press(button: int) -> Steps:
    yield from point_at(sidebar().x + sidebar().width / 2, sidebar().y + sidebar().height - button)
    yield from xdotool("click", 1)


def until(condition: Callable[[], object]) -> Steps:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting. The panel says: {session.status}")
        yield 0.02


def screenshot(name: str) -> Steps:
    yield 1.5
    dump = (FOLDER / "Xvfb_screen0").read_bytes()
    width, height = (int.from_bytes(dump[start : start + 4], "big") for start in (16, 20))
    Image.frombytes("RGB", (width, height), dump[-4 * width * height :], "raw", "BGRX").save(FOLDER / f"{name}.png")


def counts() -> list[int]:
    return [
        len(each)
        for each in (bpy.data.objects, bpy.data.meshes, bpy.data.materials, bpy.data.collections, bpy.data.images)
    ]


def choose(photo: Path) -> Steps:
    bpy.ops.hera.choose_photo("EXEC_DEFAULT", True, filepath=str(photo))  # type: ignore[attr-defined]
    yield 0.5


def steps() -> Steps:
    bpy.data.batch_remove(list(bpy.data.objects))
    viewport().spaces.active.show_region_ui = True  # type: ignore[attr-defined]
    yield 1
    sidebar().active_panel_category = "HERA"  # type: ignore[assignment]
    yield from choose(PHOTO)
    seen["before"] = counts()

    yield from point_at(sidebar().x + sidebar().width / 2, sidebar().y + sidebar().height - RECONSTRUCT_BUTTON)
    yield from xdotool("click", 1, "key", "Escape")
    yield from until(lambda: session.status.message)
    seen["cancelled"] = {"message": session.status.message, "counts": counts()}

    yield from press(RECONSTRUCT_BUTTON)
    seen["ticks_while_busy"] = 0
    for pause in until(lambda: "Ran on" in session.status.message):
        seen["ticks_while_busy"] += session.status.busy
        yield pause
    ear = bpy.context.view_layer.objects.active
    view = viewport().spaces.active
    seen["ear"] = {
        "name": ear.name,
        "keys": len(ear.data.shape_keys.key_blocks),  # type: ignore[union-attr]
        "colours_shown": view.shading.color_type,  # type: ignore[attr-defined]
        "view_distance": view.region_3d.view_distance,  # type: ignore[attr-defined]
    }
    middle = ((viewport().x + sidebar().x) / 2, viewport().y + viewport().height / 2)
    yield from point_at(*middle)
    yield from screenshot("ear")
    yield from xdotool("key", "ctrl+z")
    yield 1
    seen["undone"] = counts()

    yield from choose(BLANK_PHOTO)
    yield from press(RECONSTRUCT_BUTTON)
    yield from until(lambda: session.status.is_problem)
    seen["no_ear"] = {"message": session.status.message, "counts": counts()}
    yield from screenshot("no_ear")
    yield from press(MARK_BUTTON)
    yield from point_at(middle[0] - 60, middle[1] + 100)
    yield from xdotool("mousedown", 1)
    yield from point_at(middle[0] + 60, middle[1] - 100)
    yield from screenshot("marking")
    yield from xdotool("mouseup", 1)
    yield from until(lambda: "Ran on" in session.status.message)
    seen["marked"] = counts()


def advance(remaining: Steps = steps()) -> float | None:  # noqa: B008 (one generator serves every call)
    try:
        return next(remaining)
    except StopIteration:
        pass
    except Exception:
        seen["failure"] = traceback.format_exc()
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    bpy.ops.wm.quit_blender()
    return None


bpy.context.preferences.view.show_splash = bpy.context.preferences.view.use_save_prompt = False
bpy.app.timers.register(advance, first_interval=2, persistent=True)
