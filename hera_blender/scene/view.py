"""What the 3D viewport shows."""

import math

import bpy
from mathutils import Matrix, Vector

from .viewed import VIEW_KEY

_DISTANCE_IN_EAR_HEIGHTS = 2.3
_PHOTO_MARGIN = 1.35


def _spaces(context: bpy.types.Context) -> list[bpy.types.SpaceView3D]:
    """The viewport that the user is working in, else the screen's own."""
    screens = [context.screen] if context.screen and not bpy.app.background else list(bpy.data.screens)
    in_viewport = context.area and context.area.type == "VIEW_3D"
    spaces = (area.spaces.active for area in ([context.area] if in_viewport else (a for s in screens for a in s.areas)))
    return [space for space in spaces if isinstance(space, bpy.types.SpaceView3D) and space.region_3d]


def frame(context: bpy.types.Context, centre: Vector, to_viewer: Vector, height: float) -> None:
    leave_photo(context)
    for space in _spaces(context):
        view = space.region_3d
        view.view_perspective = "PERSP"
        view.view_location, view.view_rotation = centre, to_viewer.to_track_quat("Z", "Y")
        view.view_distance = _DISTANCE_IN_EAR_HEIGHTS * height * space.lens / 50
        space.clip_start = min(space.clip_start, height / 5)
        space.clip_end = max(space.clip_end, height * 20)


def frame_ear(context: bpy.types.Context, ear: bpy.types.Object, is_left: bool, margin: float) -> None:
    """From its side, and a little in front."""
    corners = [ear.matrix_world @ Vector(corner) for corner in ear.bound_box]
    middle = sum(corners, Vector()) / len(corners)
    to_viewer = ear.matrix_world.to_quaternion() @ Vector((1 if is_left else -1, -0.5, 0))
    frame(context, middle, to_viewer, margin * (corners[0] - middle).length)


def frame_placement(context: bpy.types.Context, to_world: Matrix) -> None:
    """The head round an ear whose model frame is placed so."""
    frame(
        context, to_world @ Vector((10, 0, -30)), to_world.to_3x3() @ Vector((0.5, 0, 1)), 170 * to_world.median_scale
    )


def show_colours(context: bpy.types.Context, textured: bool) -> None:
    for space in _spaces(context):
        if space.shading.type in ("WIREFRAME", "SOLID"):
            space.shading.type, space.shading.color_type = "SOLID", "TEXTURE" if textured else "VERTEX"


def look_through(context: bpy.types.Context, camera: bpy.types.Object, middle: Vector, height: float) -> None:
    """Zoom in on a part of the camera's frame, given in shares of its longer side. The scene keeps its own camera."""
    leave_photo(context)
    camera.hide_set(False)
    for space in _spaces(context):
        space.use_local_camera, space.camera, space.lock_camera = True, camera, False
        space.show_gizmo = space.overlay.show_overlays = space.show_object_viewport_camera = True
        view = space.region_3d
        view.view_perspective = "CAMERA"
        if context.area and (region := next((each for each in context.area.regions if each.type == "WINDOW"), None)):
            longer = max(region.width, region.height)
            zoom = region.height / (longer * _PHOTO_MARGIN * height)
            view.view_camera_zoom = 50 * (2 * math.sqrt(zoom) - math.sqrt(2))
            view.view_camera_offset = (middle.x * longer / region.width / 2, middle.y * longer / region.height / 2)


def leave_photo(context: bpy.types.Context) -> None:
    for space in _spaces(context):
        if space.use_local_camera and space.camera and space.camera.get(VIEW_KEY) is not None:
            hide(context, space.camera)
            space.use_local_camera, space.camera, space.region_3d.view_perspective = (
                False,
                context.scene.camera,
                "PERSP",
            )


def hide(context: bpy.types.Context, obj: bpy.types.Object, hidden: bool = True) -> None:
    for each in (obj, *obj.children_recursive):
        if each.name in context.view_layer.objects:
            each.hide_set(hidden)
