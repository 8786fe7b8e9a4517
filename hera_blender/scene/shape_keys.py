"""A mesh object whose shape keys are the model's modes."""

import bpy
import numpy as np

from ..engine.geometry.arrays import Array
from ..engine.model.ear_model import SHAPE_NAMES
from ..engine.pipeline.fit import SHAPE_LIMIT


def morphable_object(
    name: str, mean: Array, modes: Array, values: Array, faces: Array | None = None
) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(mean.tolist(), [], [] if faces is None else faces.tolist())
    obj = bpy.data.objects.new(name, mesh)
    obj.shape_key_add(name="Basis")
    for key_name, mode, value in zip(SHAPE_NAMES, modes, values, strict=True):
        key = obj.shape_key_add(name=key_name, from_mix=False)
        key.data.foreach_set("co", (mean + mode).astype(np.float32).ravel())
        # Blender clamps a value to the slider's range as it is set.
        key.slider_min, key.slider_max = -SHAPE_LIMIT, SHAPE_LIMIT
        key.value = value
    return obj
