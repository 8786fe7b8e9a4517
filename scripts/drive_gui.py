"""Uses the installed extension as a person would, with real clicks and keys, in a Blender window under Xvfb.

    blender --python drive_gui.py -- PHOTO BLANK_PHOTO HEAD_PLY VIDEO FOLDER

It writes what it saw to FOLDER/seen.json, and pictures of the screen beside it. Xvfb needs `-fbdir FOLDER`.
"""

import json
import shutil
import sys
import traceback
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import bpy
from bl_ext.user_default.hera import session  # type: ignore[import-not-found]
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

if TYPE_CHECKING:
    from . import gui_hands as hands
    from .gui_hands import Point, Steps, press, until
else:
    sys.path.append(str(Path(__file__).parent))
    import gui_hands as hands
    from gui_hands import Point, Steps, press, until

PHOTO, BLANK_PHOTO, HEAD, VIDEO, FOLDER = map(Path, sys.argv[sys.argv.index("--") + 1 :])

IN_FILE_BROWSER = (700, 450)

# Landmarks.
TOP = 4
BESIDE_TOP = 5
LOBE = 16
ANTITRAGUS = 42

seen: dict[str, Any] = {}


class Counts(NamedTuple):
    objects: int
    meshes: int
    materials: int
    collections: int
    images: int


def counts() -> Counts:
    return Counts(*(len(getattr(bpy.data, kind)) for kind in Counts._fields))


def choose(photo: Path) -> Steps:
    """Choose a copy of the photo, by a path that is relative to the .blend."""
    shutil.copy(photo, FOLDER)
    bpy.ops.hera.choose_photo("EXEC_DEFAULT", True, filepath=f"//{photo.name}")  # type: ignore[attr-defined]
    yield 0.5


def active() -> Any:
    return bpy.context.view_layer.objects.active


def state() -> Any:
    return json.loads(active().data["hera"])


def pinned() -> list[str]:
    return list(state()["views"][0]["pins"])


def on_screen(landmark: int) -> Point:
    region = next(region for region in hands.viewport().regions if region.type == "WINDOW")
    empty = next(child for child in active().children_recursive if child.name.startswith(f"{landmark:02} "))
    place = location_3d_to_region_2d(region, region.data, empty.matrix_world.translation)
    return region.x + place.x, region.y + place.y


def save(ending: str, button: str) -> Steps:
    """Press an export button, and accept the name that the file browser offers, which must have this ending."""
    path = FOLDER / f"{PHOTO.stem}_{state()['side']}{ending}"
    yield from press(button)
    yield 1
    yield from hands.point_at(IN_FILE_BROWSER)
    yield from hands.xdotool("key", "Return")
    yield from until(path.exists)
    yield 0.5


def import_head() -> None:
    bpy.ops.wm.ply_import(filepath=str(HEAD), global_scale=0.001)
    bpy.ops.object.shade_smooth()


def picture_of_viewport(name: str) -> Steps:
    """Move the mouse into a corner first, so that it hides nothing and no button is lit."""
    yield from hands.point_at((hands.viewport().x + 100, hands.viewport().y + 40))
    yield from hands.screenshot(name)


def marking_a_box() -> Steps:
    yield from choose(BLANK_PHOTO)
    seen["before"] = counts()
    yield from press("Reconstruct")
    yield from until(lambda: session.status.is_problem)
    seen["no_ear"] = {"message": session.status.message, "counts": counts()}
    yield from press("Mark the Ear")
    x, y = hands.middle()
    yield from hands.drag((x - 60, y + 100), (x + 60, y - 100))
    yield from until(lambda: "Ran on" in session.status.message)
    seen["marked"] = counts()
    yield from hands.undo()
    seen["undone"] = counts()


def cancelling() -> Steps:
    yield from choose(PHOTO)
    session.close()  # A worker that must start again leaves time for the Esc.
    yield from hands.point_at_label("Reconstruct")
    yield from hands.xdotool("click", 1, "key", "Escape")
    yield from until(lambda: session.status.message)
    seen["cancelled"] = {"message": session.status.message, "counts": counts()}


def dropping_a_video() -> Steps:
    yield from hands.point_at_label("Reconstruct")
    yield from hands.drop(VIDEO)
    yield from hands.xdotool("key", "Return")  # Blender asks whose the file is, and offers HERA under the pointer.
    yield from until(lambda: bpy.context.scene.hera.photo == str(VIDEO))  # type: ignore[attr-defined]
    yield from press("Reconstruct")
    yield from until(lambda: session.status.busy and session.worker().progress > 0)
    yield from hands.xdotool("key", "Escape")
    yield from until(lambda: not session.status.busy)
    seen["video_cancelled"] = {"message": session.status.message, "counts": counts()}
    yield from picture_of_viewport("video.png")


def reconstructing() -> Steps:
    yield from choose(PHOTO)
    yield from press("Reconstruct")
    seen["ticks_while_busy"] = 0
    for pause in until(lambda: "Ran on" in session.status.message):
        if session.status.busy:
            seen["ticks_while_busy"] += 1
        yield pause
    space: Any = hands.viewport().spaces.active
    seen["ear"] = {
        "name": active().name,
        "keys": len(active().data.shape_keys.key_blocks),
        "colours_shown": space.shading.color_type,
        "view_distance": space.region_3d.view_distance,
    }
    yield from picture_of_viewport("ear.png")


def correcting() -> Steps:
    yield from press("Correct")
    yield from press("Show the Photo")
    yield 1
    x, y = on_screen(LOBE)
    target = (x - 8, y - 24)
    yield from hands.drag((x, y), target)
    seen["drag_missed_by"] = (Vector(on_screen(LOBE)) - Vector(target)).length
    yield from hands.click(on_screen(BESIDE_TOP))
    seen["pins"] = [pinned()]
    yield from hands.point_at(on_screen(ANTITRAGUS))
    yield from hands.screenshot("correct.png")
    yield from hands.undo()
    seen["pins"].append(pinned())
    yield from hands.click(on_screen(LOBE))
    seen["pins"].append(pinned())
    yield from press("Done")
    yield from press("Correct")


def shaping() -> Steps:
    ear = active()
    yield from press("Landmarks")
    yield from hands.click(on_screen(ANTITRAGUS))
    seen["selected_landmark"] = active().name
    yield from hands.screenshot("landmarks.png")
    yield from press("Landmarks")

    yield from press("Ear from a Photo")
    yield from press("Shape")
    yield from press("Randomise")
    yield from press("Pointed Tip")
    yield from hands.xdotool("key", "1", "Return")
    yield from until(lambda: ear.hera.pointed_tip)
    seen["sliders"] = {"width": ear.hera.width, "pointed_tip": ear.hera.pointed_tip}
    yield from picture_of_viewport("shape.png")
    yield from press("Back to the Fit")
    yield from press("Shape")


def measuring() -> Steps:
    yield from press("Measure")
    yield from press("Two Points")
    yield 1
    yield from hands.click(on_screen(TOP))
    yield from hands.click(on_screen(LOBE))
    yield from hands.type_in("66")
    seen["is_measured"] = state()["is_measured"]
    yield from picture_of_viewport("measure.png")
    yield from save(".csv", "Measures as CSV")
    yield from save(".stl", "STL for Acoustics")
    yield from press("Measure")


def showing_the_prints() -> Steps:
    """Import the two prints a metre away from the ear, take a picture of them, and delete them."""
    ear = active()
    prints = []
    for name, x in (("solid", 0.955), ("mould", 1.02)):
        bpy.ops.wm.stl_import(filepath=str(next(FOLDER.glob(f"*_{name}.stl"))), global_scale=0.001)
        active().location.x = x
        prints.append(active())
    bpy.context.view_layer.objects.active = ear
    eye: Any = hands.viewport().spaces.active.region_3d  # type: ignore[attr-defined]
    eye.view_perspective = "PERSP"
    eye.view_location = (1, 0, 0.01)
    eye.view_distance = 0.24
    eye.view_rotation = Vector((0, -0.7, 1)).to_track_quat("Z", "Y")
    yield from picture_of_viewport("print.png")
    bpy.data.batch_remove(prints)


def printing() -> Steps:
    yield from press("Print")
    yield from save("_solid.stl", "Solid")
    yield from save("_mould.stl", "Mould")
    yield from showing_the_prints()
    yield from press("Print")


def exporting_and_mirroring() -> Steps:
    yield from press("Texture and Export")
    yield from save(".glb", "glTF")
    yield from press("Mirror")
    yield from until(lambda: len(bpy.data.materials) == seen["marked"].materials + 1)
    seen["mirrored"] = active().name
    yield from picture_of_viewport("texture.png")
    yield from hands.undo()
    yield from press("Texture and Export")


def attaching() -> Steps:
    ear = active()
    import_head()
    bpy.context.view_layer.objects.active = ear
    yield from press("Attach to Head")
    yield from press("Attach to Head", copy=1)
    yield from until(lambda: "with Ears" in active().name)
    yield from picture_of_viewport("attach.png")


def from_a_scan() -> Steps:
    bpy.data.batch_remove(list(bpy.data.objects))
    import_head()
    session.status.clear()
    yield from press("Ear from a Photo")
    yield from press("From a Scan Instead")
    yield from press("Fit Scan")
    yield from until(lambda: "from the scan" in session.status.message)
    seen["scanned"] = sorted(mesh.name[: len("Ear.L")] for mesh in bpy.data.meshes if mesh.users and mesh.get("hera"))
    yield from picture_of_viewport("scan.png")
    yield from press("Acoustics")
    yield from press("Head for Mesh2HRTF")
    yield from until(lambda: active().name == "Reference")
    seen["reference"] = [material.name for material in active().data.materials]


def steps() -> Steps:
    bpy.data.batch_remove(list(bpy.data.objects))
    hands.viewport().spaces.active.show_region_ui = True  # type: ignore[attr-defined]
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "scene.blend"))
    yield 1
    hands.sidebar().active_panel_category = "HERA"  # type: ignore[assignment]
    yield from marking_a_box()
    yield from cancelling()
    yield from dropping_a_video()
    yield from reconstructing()
    yield from correcting()
    yield from shaping()
    yield from measuring()
    yield from printing()
    yield from exporting_and_mirroring()
    yield from attaching()
    yield from from_a_scan()


def advance(remaining: Steps) -> float | None:
    """Take one step, as a timer, and return the seconds until the next. After the last, quit Blender."""
    try:
        return next(remaining)
    except StopIteration:
        pass
    except Exception:
        seen["failure"] = traceback.format_exc()
        list(hands.screenshot("failure.png"))
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    bpy.ops.wm.quit_blender()
    return None


bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.view.use_save_prompt = False
bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
bpy.app.timers.register(partial(advance, steps()), first_interval=2, persistent=True)
