"""Dropping a photo on the sidebar."""

import bpy
from bpy.props import StringProperty

from ..properties import settings
from .outcome import Outcome, redraw


class HERA_OT_choose_photo(bpy.types.Operator):
    """Make this file the photo to reconstruct"""

    bl_idname = "hera.choose_photo"
    bl_label = "Use as Ear Photo"
    bl_options = {"UNDO", "INTERNAL"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    def execute(self, context: bpy.types.Context) -> Outcome:
        settings(context).photo = self.filepath
        redraw(context)
        return {"FINISHED"}


class HERA_FH_photo(bpy.types.FileHandler):
    bl_idname = "HERA_FH_photo"
    bl_label = "Ear Photo"
    bl_import_operator = HERA_OT_choose_photo.bl_idname
    bl_file_extensions = ".jpg;.jpeg;.png;.webp;.tif;.tiff;.bmp;.avif"

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        # On the viewport itself, Blender makes a selected reference image, which serves as well.
        area, region = context.area, context.region
        return bool(
            area
            and region
            and area.type == "VIEW_3D"
            and region.type == "UI"
            and region.active_panel_category == "HERA"
        )
