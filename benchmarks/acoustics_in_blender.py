"""Makes Mesh2HRTF projects as a user does, by HERA's operators and Mesh2HRTF's exporter. `acoustics` runs it.

Its argument is a JSON object: the extension's `archive`, the `mesh2hrtf` folder, the evaluation `grid`'s folder, and
the `cases` by their folders.
"""

import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy

operators: Any = bpy.ops
context: Any = bpy.context


def make_ear(case: dict[str, Any]) -> str:
    """Leave the case's ear active. Return the name of its head's scan, if it has one."""
    scene = context.scene
    scene.hera.side = case["side"].upper()
    scene.hera.texture_size = "0"
    if case["source"].endswith(".ply"):
        operators.wm.ply_import(filepath=case["source"])
        scan = context.view_layer.objects.active.name
        operators.hera.fit_scan(scan=scan)
        return scan if case["is_whole_head"] else ""
    operators.hera.reconstruct(filepath=case["source"])
    if case["is_mean"]:
        ear = context.view_layer.objects.active
        for key in ear.data.shape_keys.key_blocks:
            key.value = 0
    if case["height"]:
        operators.hera.set_size(millimetres=case["height"])
    return ""


def export(folder: str, case: dict[str, Any], mesh2hrtf: str, grid: str) -> None:
    operators.wm.read_homefile(use_empty=True)
    head = make_ear(case)
    started = time.process_time()
    operators.hera.hrtf_head(head=head, head_width=case["width"])
    print(f"{Path(folder).name}: the head took {time.process_time() - started:.1f} s of CPU", flush=True)
    operators.mesh2input.inp(
        filepath=folder,
        programPath=mesh2hrtf,
        sourceType=f"{case['side'].title()} ear",
        evaluationGrids=grid,
        pictures=False,
        minFrequency=1000,
        maxFrequency=16000,
        frequencyVectorValue=1000,
    )


def main(options: dict[str, Any]) -> None:
    operators.extensions.package_install_files(filepath=options["archive"], repo="user_default", enable_on_install=True)
    sys.path.append(str(Path(options["mesh2hrtf"]) / "Mesh2Input"))
    import_module("mesh2input").register()
    for folder, case in options["cases"].items():
        export(folder, case, options["mesh2hrtf"], options["grid"])
    operators.preferences.addon_disable(module="bl_ext.user_default.hera")
    os._exit(0)  # bpy can hang as it exits.


if __name__ == "__main__":
    main(json.loads(sys.argv[-1]))
