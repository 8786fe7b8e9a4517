"""The 55 landmark empties.

Parented to the ear's own vertices they would jump under any modifier that renumbers them. So they ride on a hidden
55-vertex mesh whose keys copy the ear's, through drivers that need no Python.
"""

import bpy
import numpy as np

from ..engine.geometry.arrays import Array
from ..engine.model.ear_model import SHAPE_NAMES
from ..engine.model.landmarks import NAMES
from .shape_keys import morphable_object

_SIZE_MM = 0.45


def add_landmarks(
    ear: bpy.types.Object, mean: Array, modes: Array, per_mm: float, collection: bpy.types.Collection
) -> None:
    """`mean` is (55, 3) and `modes` is (40, 55, 3), in the ear's own space."""
    carrier = morphable_object(f"{ear.name} Landmarks", mean, modes, np.zeros(len(modes)))
    carrier.parent, carrier.hide_viewport, carrier.hide_render = ear, True, True
    collection.objects.link(carrier)
    ear_keys, carrier_keys = (obj.data.shape_keys for obj in (ear, carrier))  # type: ignore[union-attr]
    for name in SHAPE_NAMES:
        driver = carrier_keys.key_blocks[name].driver_add("value").driver
        driver.type = "AVERAGE"
        target = driver.variables.new().targets[0]
        target.id_type, target.id, target.data_path = "KEY", ear_keys, f'key_blocks["{name}"].value'
    for index, name in enumerate(NAMES):
        empty = bpy.data.objects.new(name, None)
        empty.empty_display_type, empty.empty_display_size = "SPHERE", _SIZE_MM * per_mm
        empty.parent, empty.parent_type, empty.parent_vertices = carrier, "VERTEX", (index, 0, 0)
        collection.objects.link(empty)
