"""Times the panel's operators. `reconstruction` runs it: blender -b --python in_blender.py -- PHOTO..."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import addon_utils
import bpy

PACKAGE = "bl_ext.user_default.hera"
hera: Any = bpy.ops.hera  # type: ignore[attr-defined]


def milliseconds(work: Callable[[int], object], repeats: int) -> float:
    times = []
    for number in range(repeats):
        started = time.perf_counter()
        work(number)
        bpy.context.view_layer.update()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def main(photos: list[str]) -> None:
    addon_utils.disable(PACKAGE)
    for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
        del sys.modules[name]
    times = {"Enabling": milliseconds(lambda _: addon_utils.enable(PACKAGE), 1)}
    times["A click, worker cold"] = milliseconds(lambda _: hera.reconstruct(filepath=photos[0]), 1)
    times["A click, worker warm"] = milliseconds(lambda number: hera.reconstruct(filepath=photos[number]), len(photos))
    ear: Any = bpy.context.view_layer.objects.active
    key = ear.data.shape_keys.key_blocks["Shape 03"]
    times["A slider"] = milliseconds(lambda number: setattr(key, "value", number / 30), 30)
    times["A feature slider"] = milliseconds(lambda number: setattr(ear.hera, "width", number / 30), 30)
    x, y = sys.modules[f"{PACKAGE}.scene.record"].record_of(ear).ear["landmarks"][16]
    times["A pin's refit"] = milliseconds(lambda number: hera.pin(landmark=16, pixel=(x, y + number / 3)), 30)
    times["Baking again, at 1024 px"] = milliseconds(lambda _: hera.bake(), 3)
    for name, value in times.items():
        print(f"  {name:40}{value:7.1f} ms in Blender")


if __name__ == "__main__":
    main(sys.argv[sys.argv.index("--") + 1 :])
