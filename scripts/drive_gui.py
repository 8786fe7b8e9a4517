"""Uses the installed extension as a person would, with real clicks and keys, in a Blender window under Xvfb.

    blender --python drive_gui.py -- PHOTO BLANK_PHOTO HEAD_PLY FOLDER

It writes what it saw to FOLDER/seen.json, and pictures of the screen beside it. Xvfb needs `-fbdir FOLDER`.
"""

import json
import shutil
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bl_ext.user_default.hera import session  # type: ignore[import-not-found]
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

if TYPE_CHECKING:
    from .gui_hands import Steps, drag, point_at, press, screenshot, sidebar, until, viewport, xdotool
else:
    sys.path.append(str(Path(__file__).parent))
    from gui_hands import Steps, drag, point_at, press, screenshot, sidebar, until, viewport, xdotool

PHOTO, BLANK_PHOTO, HEAD, FOLDER = map(Path, sys.argv[sys.argv.index("--") + 1 :])
# From the top of the sidebar, in pixels, with a status of one line and every sub-panel closed.
RECONSTRUCT_BUTTON, MARK_BUTTON, SCAN = 78, 151, 176
CORRECT, SHAPE, TEXTURE, ATTACH, MEASURE, PRINT = range(258, 406, 26)
seen: dict[str, Any] = {}


def counts() -> list[int]:
    return [
        len(each)
        for each in (bpy.data.objects, bpy.data.meshes, bpy.data.materials, bpy.data.collections, bpy.data.images)
    ]


def choose(photo: Path) -> Steps:
    bpy.ops.hera.choose_photo("EXEC_DEFAULT", True, filepath=f"//{Path(shutil.copy(photo, FOLDER)).name}")  # type: ignore[attr-defined]
    yield 0.5


def middle() -> tuple[float, float]:
    return (viewport().x + sidebar().x) / 2, viewport().y + viewport().height / 2


def active() -> Any:
    return bpy.context.view_layer.objects.active


def record() -> Any:
    return json.loads(active().data["hera"])


def on_screen(landmark: int) -> tuple[float, float]:
    region = next(region for region in viewport().regions if region.type == "WINDOW")
    empty = next(child for child in active().children_recursive if child.name.startswith(f"{landmark:02} "))
    place = location_3d_to_region_2d(region, region.data, empty.matrix_world.translation)
    return region.x + place.x, region.y + place.y


def undo() -> Steps:
    yield from point_at(*middle())
    yield from xdotool("key", "ctrl+z")
    yield 0.6


def save(button: int, across: float, name: str) -> Steps:
    """Accept the name that the file browser offers."""
    yield from press(button, across)
    yield 1
    yield from point_at(700, 450)
    yield from xdotool("key", "Return")
    yield from until((FOLDER / f"{PHOTO.stem}_{name}").exists)
    yield 0.5


def type_in(text: str) -> Steps:
    yield 0.5
    yield from xdotool("type", text)
    for _ in range(2):
        yield from xdotool("key", "Return")


def making() -> Steps:
    yield from choose(BLANK_PHOTO)
    seen["before"] = counts()
    yield from press(RECONSTRUCT_BUTTON)
    yield from until(lambda: session.status.is_problem)
    seen["no_ear"] = {"message": session.status.message, "counts": counts()}
    yield from press(MARK_BUTTON)
    yield from drag((middle()[0] - 60, middle()[1] + 100), (middle()[0] + 60, middle()[1] - 100))
    yield from until(lambda: "Ran on" in session.status.message)
    seen["marked"] = counts()
    yield from undo()
    seen["undone"] = counts()

    yield from choose(PHOTO)
    session.close()
    yield from point_at(sidebar().x + sidebar().width / 2, sidebar().y + sidebar().height - RECONSTRUCT_BUTTON)
    yield from xdotool("click", 1, "key", "Escape")
    yield from until(lambda: session.status.message)
    seen["cancelled"] = {"message": session.status.message, "counts": counts()}

    yield from press(RECONSTRUCT_BUTTON)
    seen["ticks_while_busy"] = 0
    for pause in until(lambda: "Ran on" in session.status.message):
        seen["ticks_while_busy"] += session.status.busy
        yield pause
    view: Any = viewport().spaces.active
    seen["ear"] = {
        "name": active().name,
        "keys": len(active().data.shape_keys.key_blocks),
        "colours_shown": view.shading.color_type,
        "view_distance": view.region_3d.view_distance,
    }
    yield from point_at(*middle())
    yield from screenshot(FOLDER / "ear.png")


def correcting() -> Steps:
    yield from press(CORRECT)
    yield from press(CORRECT + 30)
    yield 1
    x, y = on_screen(16)
    yield from drag((x, y), (x - 8, y - 24))
    seen["drag_missed_by"] = (Vector(on_screen(16)) - Vector((x - 8, y - 24))).length
    yield from point_at(*on_screen(5))
    yield from xdotool("click", 1)
    seen["pins"] = [list(record()["views"][0]["pins"])]
    yield from point_at(*middle())
    yield from screenshot(FOLDER / "correct.png")
    yield from undo()
    seen["pins"].append(list(record()["views"][0]["pins"]))
    yield from point_at(*on_screen(16))
    yield from xdotool("click", 1)
    seen["pins"].append(list(record()["views"][0]["pins"]))
    yield from press(CORRECT + 30)
    yield from press(CORRECT)


def acoustics() -> Steps:
    yield from press(MEASURE)
    yield from press(MEASURE + 30, 0.75)
    yield 1
    for landmark in (4, 16):
        yield from point_at(*on_screen(landmark))
        yield from xdotool("click", 1)
    yield from type_in("66")
    seen["is_measured"] = record()["is_measured"]
    yield from screenshot(FOLDER / "measure.png")
    yield from save(MEASURE + 55, 0.5, f"{record()['side']}.csv")
    yield from save(MEASURE + 80, 0.5, f"{record()['side']}.stl")
    yield from press(MEASURE)


def showing_the_prints() -> Steps:
    ear, prints = active(), []
    for name, place in (("solid", 0.955), ("mould", 1.02)):
        bpy.ops.wm.stl_import(filepath=str(next(FOLDER.glob(f"*_{name}.stl"))), global_scale=0.001)
        active().location.x = place
        prints.append(active())
    bpy.context.view_layer.objects.active = ear
    view: Any = viewport().spaces.active.region_3d  # type: ignore[attr-defined]
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (1, 0, 0.01), 0.24
    view.view_rotation = Vector((0, -0.7, 1)).to_track_quat("Z", "Y")
    yield from screenshot(FOLDER / "print.png")
    bpy.data.batch_remove(prints)


def printing() -> Steps:
    yield from press(PRINT)
    yield from save(PRINT + 30, 0.25, f"{record()['side']}_solid.stl")
    yield from save(PRINT + 30, 0.75, f"{record()['side']}_mould.stl")
    yield from showing_the_prints()
    yield from press(PRINT)


def art() -> Steps:
    yield from press(TEXTURE)
    yield from save(TEXTURE + 125, 0.15, f"{record()['side']}.glb")
    yield from press(TEXTURE + 100, 0.25)
    yield from until(lambda: len(bpy.data.materials) == seen["marked"][2] + 1)
    seen["mirrored"] = active().name
    yield from screenshot(FOLDER / "texture.png")
    yield from undo()
    yield from press(TEXTURE)

    ear = active()
    bpy.ops.wm.ply_import(filepath=str(HEAD), global_scale=0.001)
    bpy.ops.object.shade_smooth()
    bpy.context.view_layer.objects.active = ear
    yield from press(ATTACH)
    yield from press(ATTACH + 105)
    yield from until(lambda: "with Ears" in active().name)
    yield from point_at(*middle())
    yield from screenshot(FOLDER / "attach.png")


def from_a_scan() -> Steps:
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.ops.wm.ply_import(filepath=str(HEAD), global_scale=0.001)
    bpy.ops.object.shade_smooth()
    session.status.clear()
    yield from press(SCAN)
    yield from press(SCAN + 55)
    yield from until(lambda: "from the scan" in session.status.message)
    seen["scanned"] = sorted(each.name[:5] for each in bpy.data.meshes if each.users and each.get("hera"))
    yield from point_at(*middle())
    yield from screenshot(FOLDER / "scan.png")


def steps() -> Steps:
    bpy.data.batch_remove(list(bpy.data.objects))
    viewport().spaces.active.show_region_ui = True  # type: ignore[attr-defined]
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "scene.blend"))
    yield 1
    sidebar().active_panel_category = "HERA"  # type: ignore[assignment]
    for job in (making, correcting, acoustics, printing, art, from_a_scan):
        yield from job()


def advance(remaining: Steps = steps()) -> float | None:  # noqa: B008 (one generator serves every call)
    try:
        return next(remaining)
    except StopIteration:
        pass
    except Exception:
        seen["failure"] = traceback.format_exc()
        list(screenshot(FOLDER / "failure.png"))
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    bpy.ops.wm.quit_blender()
    return None


bpy.context.preferences.view.show_splash = bpy.context.preferences.view.use_save_prompt = False
bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
bpy.app.timers.register(advance, first_interval=2, persistent=True)
