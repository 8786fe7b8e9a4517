"""Calls the operators as a script would. The argument is JSON: files, modules, and any zip to install."""

import importlib
import json
import os
import sys
import time
import traceback
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import helpers

options = json.loads(sys.argv[-1])
helpers.FILES.update(options["files"])
if "archive" in options:
    bpy.ops.extensions.package_install_files(filepath=options["archive"], repo="user_default", enable_on_install=True)
assert {"PIL", "scipy", "trimesh"}.isdisjoint(sys.modules), "enabling loads no heavy library"
failed = []
for module in map(importlib.import_module, options["modules"]):
    for name in [name for name in vars(module) if name.startswith(options.get("only", "check_"))]:
        bpy.ops.wm.read_homefile(use_empty=True)
        started = time.monotonic()
        try:
            getattr(module, name)()
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"{name}: {time.monotonic() - started:.1f} s", flush=True)
assert "onnxruntime" not in sys.modules, "the networks run in the worker"
assert not failed, failed
assert "extensions" not in Path(sys.modules["numpy"].__file__).parts, "NumPy is Blender's own"
if "archive" in options:
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.hera")
    os._exit(0)  # bpy 4.2 crashes as it exits, after any add-on has registered a property group.
