"""Points the 3D viewport at an ear."""

import bpy
from mathutils import Vector

_DISTANCE_IN_EAR_HEIGHTS = 2.3


def frame(context: bpy.types.Context, centre: Vector, to_viewer: Vector, height: float) -> None:
    """Frame the viewport that the user is working in, else the screen's own, with the ear's colours showing."""
    screens = [context.screen] if context.screen and not bpy.app.background else list(bpy.data.screens)
    areas = (
        [context.area]
        if context.area and context.area.type == "VIEW_3D"
        else [area for each in screens for area in each.areas]
    )
    for space in (area.spaces.active for area in areas):
        if not isinstance(space, bpy.types.SpaceView3D) or space.region_3d is None:
            continue
        view = space.region_3d
        view.view_perspective = "PERSP"
        view.view_location, view.view_rotation = centre, to_viewer.to_track_quat("Z", "Y")
        view.view_distance = _DISTANCE_IN_EAR_HEIGHTS * height * space.lens / 50
        space.clip_start = min(space.clip_start, height / 5)
        space.clip_end = max(space.clip_end, height * 20)
        if space.shading.type in ("WIREFRAME", "SOLID"):
            space.shading.type, space.shading.color_type = "SOLID", "VERTEX"
