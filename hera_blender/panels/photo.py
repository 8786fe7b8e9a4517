"""The panel that makes an ear."""

from pathlib import Path

import bpy

from .. import session
from ..engine.inputs.suffixes import is_video
from ..photos import Photo, selected_reference
from ..properties import settings
from ..thumbnail import thumbnail_icon
from .common import HeraPanel, paragraph

_MOST_LISTED = 8  # of the further photos
_THUMBNAIL_HEIGHT = 5  # in rows


def _draw_thumbnail(layout: bpy.types.UILayout, reference: bpy.types.Object | None, path: str) -> None:
    if reference:
        icon: int | None = reference.data.preview_ensure().icon_id
    else:
        icon = thumbnail_icon(Photo.at(path).source) if path else None  # type: ignore[arg-type]
    if icon is not None:
        layout.template_icon(icon, scale=_THUMBNAIL_HEIGHT)


class HERA_PT_photo(HeraPanel):
    bl_label = "Ear from a Photo"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        panel = settings(context)
        status = session.status
        reference = selected_reference(context)
        layout.prop(panel, "photo", text="", placeholder="Choose or drop a photo or video")
        _draw_thumbnail(layout, reference, panel.photo)
        if reference:
            layout.label(text=f"Using {reference.data.name}", icon="IMAGE_REFERENCE")
        else:
            for index, item in enumerate(panel.more_photos[:_MOST_LISTED]):
                row = layout.row()
                row.label(text=Path(item.name).name, icon="IMAGE_DATA")
                row.operator("hera.remove_photo", text="", icon="X", emboss=False).index = index
            if len(panel.more_photos) > _MOST_LISTED:
                layout.label(text=f"and {len(panel.more_photos) - _MOST_LISTED} more")

        button = layout.row()
        button.scale_y = 1.8
        button.operator("hera.reconstruct", icon="MESH_DATA")
        if status.busy:
            layout.progress(factor=session.worker().progress, text=session.worker().step)
            layout.label(text="Esc to cancel", icon="EVENT_ESC")
            return
        # There is always a line, so that the buttons below do not jump.
        paragraph(layout, context, status.message or "Ready.", status.is_problem)
        if status.is_problem and (reference or panel.photo) and not is_video(panel.photo):
            layout.operator("hera.mark_box", icon="SELECT_SET")


class HERA_PT_options(HeraPanel):
    bl_label = "Options"
    bl_parent_id = "HERA_PT_photo"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        panel = settings(context)
        layout.row().prop(panel, "side", expand=True)
        layout.prop(panel, "use_ear_height")
        height = layout.row()
        height.active = panel.use_ear_height
        height.prop(panel, "ear_height")
        layout.prop(panel, "texture_size")
        more = layout.row()
        more.enabled = bool(panel.photo)
        more.operator("hera.add_photos", icon="ADD")
        layout.operator("hera.mark_box", icon="SELECT_SET")


class HERA_PT_scan(HeraPanel):
    bl_label = "From a Scan Instead"
    bl_parent_id = "HERA_PT_photo"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(settings(context), "scan")
        self.layout.operator("hera.fit_scan", icon="MOD_SHRINKWRAP")
