"""Baking the active ear's skin again."""

import bpy

from ..properties import settings
from ..scene import viewport
from ..scene.ear_state import EarState
from .on_ear import OnActiveEar
from .outcome import tell


class HERA_OT_bake(OnActiveEar):
    """Bake the texture again, from the photos as the ear now lies over them"""

    bl_idname = "hera.bake"
    bl_label = "Bake Again"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.textures import bake_again

        tell(self, bake_again(obj, state, settings(context).finish()))
        viewport.show_colours(context, textured=True)
