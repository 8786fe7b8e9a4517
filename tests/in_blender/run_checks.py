"""Calls the operators as a script would. Arguments: a JSON object of photos, the modules to run, and any zip to install."""

import importlib
import json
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
        print(f"{name}: {time.monotonic() - started:.1f} s")
assert "onnxruntime" not in sys.modules, "the networks run in the worker"
assert not failed, failed
