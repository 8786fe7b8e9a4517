"""The operators. They call the engine and the scene builders, and hold no geometry."""

import bpy

from . import attach, choose_photo, correct, edit_ear, export, fit_scan, mark_box, reconstruct, true_size

register, unregister = bpy.utils.register_classes_factory(  # type: ignore[attr-defined]
    [
        kind
        for module in (choose_photo, reconstruct, fit_scan, mark_box, edit_ear, correct, true_size, export, attach)
        for name, kind in vars(module).items()
        if name.startswith("HERA_")
    ]
)
