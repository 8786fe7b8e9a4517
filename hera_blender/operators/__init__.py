"""The operators. Each checks its input, calls the engine or `scene`, and reports. They hold no geometry.

An operator's docstring is its tooltip, and Blender adds the last full stop.
"""

import bpy

from ..registration import classes_in
from . import (
    attach,
    bake,
    choose_photo,
    correct,
    edit_ear,
    export,
    fit_scan,
    hrtf_head,
    mark_box,
    prosthesis,
    reconstruct,
    retry_gpu,
    true_size,
)

register, unregister = bpy.utils.register_classes_factory(  # type: ignore[attr-defined]
    classes_in(
        choose_photo,
        reconstruct,
        fit_scan,
        mark_box,
        edit_ear,
        correct,
        true_size,
        bake,
        export,
        attach,
        hrtf_head,
        prosthesis,
        retry_gpu,
    )
)
