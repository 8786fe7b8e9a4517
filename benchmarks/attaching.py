"""Times attaching both ears to heads of two sizes, and a slider on the joined head.

python -m benchmarks.attaching DATA
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripts import extension

from .textured_head import write_head

_STEPS = 40
_LEVELS = (1, 3)  # of subdivision, which give 89,000 and 1.4 million triangles


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """The time on the clock and on the processors of some work, and of the scene's update after it."""
    import bpy

    started = time.perf_counter(), time.process_time()
    work()
    bpy.context.view_layer.update()  # type: ignore[union-attr]
    return time.perf_counter() - started[0], time.process_time() - started[1]


def time_slider(head: Any) -> tuple[float, float]:
    times = [seconds(lambda step=step: setattr(head.hera, "lobe_size", step / _STEPS)) for step in range(_STEPS)]  # type: ignore[misc]
    clock, processor = (1000 * statistics.median(each) for each in zip(*times, strict=True))
    return clock, processor


def time_head(head_file: Path, levels: int) -> None:
    import bpy

    hera: Any = bpy.ops.hera  # type: ignore[attr-defined]
    context: Any = bpy.context
    bpy.ops.wm.open_mainfile(filepath=str(head_file))
    head: Any = bpy.data.objects["Head"]
    head.modifiers.new("Finer", "SUBSURF").levels = levels
    head.data = bpy.data.meshes.new_from_object(head.evaluated_get(context.evaluated_depsgraph_get()))
    head.modifiers.clear()
    hera.reconstruct(filepath=str(extension.ROOT / "docs" / "sample.jpg"))
    ear = context.object

    def report(name: str, times: tuple[float, float], unit: str = "s") -> None:
        print(f"{len(head.data.loop_triangles):,} triangles, {name}: {times[0]:.1f} {unit}, CPU {times[1]:.1f} {unit}")

    for name in ("attaching both ears", "attaching again"):
        context.view_layer.objects.active = ear
        report(name, seconds(lambda: hera.attach(head="Head", mirror=True)))
    joined = context.view_layer.objects.active
    name = f"a slider on the joined head of {len(joined.data.loop_triangles):,}"
    report(name, time_slider(joined), "ms")
    for seed, side in enumerate(("BOTH", "LEFT")):
        joined.hera.side = side
        hera.randomise(seed=seed)
        report(f"{name}, after Randomise on {side.lower()}", time_slider(joined), "ms")


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["BLENDER_USER_RESOURCES"] = name  # so that the zip is not installed among the user's own
        import bpy

        folder = Path(name)
        write_head(data, folder / "head.blend")
        archive = extension.build_zip(extension.this_machine(Path(sys.executable)), folder)
        bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
        for levels in _LEVELS:
            time_head(folder / "head.blend", levels)
        bpy.ops.preferences.addon_disable(module="bl_ext.user_default.hera")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
