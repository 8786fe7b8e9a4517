"""The operators. They call the engine and the scene builders, and hold no geometry."""

import bpy

from .choose_photo import HERA_FH_photo, HERA_OT_choose_photo
from .edit_ear import HERA_OT_add_other_ear, HERA_OT_reset_shape, HERA_OT_toggle_landmarks
from .mark_box import HERA_OT_mark_box
from .reconstruct import HERA_OT_reconstruct

register, unregister = bpy.utils.register_classes_factory(  # type: ignore[attr-defined]
    [
        HERA_OT_choose_photo,
        HERA_FH_photo,
        HERA_OT_reconstruct,
        HERA_OT_mark_box,
        HERA_OT_add_other_ear,
        HERA_OT_reset_shape,
        HERA_OT_toggle_landmarks,
    ]
)
