"""The HERA tab of the 3D viewport's sidebar. Panels only draw."""

import bpy

from ..registration import classes_in
from . import acoustics, attached, coverage, ear, look, measure, photo, printing

register, unregister = bpy.utils.register_classes_factory(  # type: ignore[attr-defined]
    classes_in(photo, ear, look, attached, measure, printing, acoustics, coverage)
)
