"""The HERA tab of the 3D viewport's sidebar. Panels only draw."""

import bpy

from . import ear, photo

register, unregister = bpy.utils.register_classes_factory(  # type: ignore[attr-defined]
    [kind for module in (photo, ear) for name, kind in vars(module).items() if name.startswith("HERA_")]
)
