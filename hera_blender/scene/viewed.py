"""Which ear's photo a viewport is looking through. Panels ask at every redraw, so this imports nothing heavy."""

import bpy

from .record import Record, record_of

VIEW_KEY = "hera view"


def viewed(context: bpy.types.Context) -> tuple[bpy.types.Object, Record, int] | None:
    space = context.space_data
    if isinstance(space, bpy.types.SpaceView3D) and space.region_3d.view_perspective == "CAMERA":
        camera = space.camera
        if camera and camera.get(VIEW_KEY) is not None and (record := record_of(camera.parent)):
            return (camera.parent, record, camera[VIEW_KEY]) if camera[VIEW_KEY] < len(record.views) else None
    return None
