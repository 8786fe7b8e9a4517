"""Correcting an ear against its photo."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, FloatVectorProperty, IntProperty
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ..engine.errors import HeraError
from ..properties import settings
from ..scene import view
from ..scene.record import Record, active_ear, mesh_of, photo_of, record_of, set_shape, shape_of
from ..scene.selection import make_active
from ..scene.viewed import viewed
from .on_ear import OnActiveEar, photo_for
from .outcome import Outcome, fail, redraw


def photo_pixel(context: bpy.types.Context, event: bpy.types.Event) -> Vector:
    """Under the mouse, in a viewport that looks through a photo."""
    _, record, number = viewed(context)
    camera, size = context.space_data.camera, Vector(record.views[number].size)  # type: ignore[attr-defined]
    region = next(each for each in context.area.regions if each.type == "WINDOW")
    # The photo's longer side spans the longer side of the camera's frame.
    corners = [camera.matrix_world.normalized() @ each for each in camera.data.view_frame(scene=context.scene)]
    first, opposite = (location_3d_to_region_2d(region, region.data, corners[index]) for index in (0, 2))
    offset = Vector((event.mouse_x - region.x, event.mouse_y - region.y)) - (first + opposite) / 2
    frame_side = max(abs(first.x - opposite.x), abs(first.y - opposite.y))
    return size / 2 + Vector((offset.x, -offset.y)) * max(size.x, size.y) / frame_side


def show_photo(context: bpy.types.Context, ear: bpy.types.Object, record: Record, number: int) -> None:
    from ..scene import cameras
    from ..scene.reading import read_ear

    photo, fitted = photo_for(ear, record, number), read_ear(ear, record, number)
    camera, image = cameras.camera_of(ear, record, number), photo_of(mesh_of(ear), number)
    if not all(image.size):
        image.reload()
    if all(image.size):
        cameras.show_photo(camera, image, list(photo.picture.size), photo.orientation)
    else:
        # Blender reads neither HEIC nor AVIF. It deletes this folder when it quits.
        copy = Path(bpy.app.tempdir) / f"hera_{image.session_uid}.jpg"
        photo.picture.save(copy, quality=95)
        cameras.show_photo(camera, bpy.data.images.load(str(copy), check_existing=True), list(photo.picture.size), 1)
    context.view_layer.update()
    (left, top, right, bottom), (width, height) = fitted.box, photo.picture.size
    middle = Vector((left + right - width, height - top - bottom)) / 2 / max(width, height)
    view.look_through(context, camera, middle, max(bottom - top, right - left) / max(width, height))


class HERA_OT_show_photo(OnActiveEar):
    """Look at the ear through this photo's camera, where you can drag its landmarks"""

    bl_idname = "hera.show_photo"
    bl_label = "Show the Photo"

    view: IntProperty(name="Photo", description="Its place among the ear's photos", min=0)  # type: ignore[valid-type]

    def act(self, context: bpy.types.Context, ear: bpy.types.Object, record: Record) -> None:
        show_photo(context, ear, record, self.view)


class HERA_OT_leave_photo(bpy.types.Operator):
    """Go back to the free view. The pins stay"""

    bl_idname = "hera.leave_photo"
    bl_label = "Done"

    def execute(self, context: bpy.types.Context) -> Outcome:
        view.leave_photo(context)
        return {"FINISHED"}


class HERA_OT_refit(OnActiveEar):
    bl_idname = "hera.refit"
    bl_label = "Refit"

    remove_pins: BoolProperty(name="Remove Pins", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.remove_pins:
            return "Take out every pin, and what it did to the ear"
        return "Fit the pose and the sliders to the pins, and to any landmark empties that you have moved"

    def act(self, context: bpy.types.Context, ear: bpy.types.Object, record: Record) -> None:
        from ..scene.pins import Pinning

        pinning = Pinning(ear, record, settings(context).stiffness)
        pinning.pin_moved_empties()
        for number, each in enumerate(pinning.record.views if self.remove_pins else ()):
            for landmark in each.pins:
                pinning.put(number, int(landmark), None)
        pinning.apply()
        make_active(context, ear)


class HERA_OT_pin(OnActiveEar):
    """Drag this landmark to where it belongs, and the ear follows. Click a pinned one to free it"""

    bl_idname = "hera.pin"
    bl_label = "Pin Landmark"
    bl_options = {"UNDO", "BLOCKING"}

    landmark: IntProperty(name="Landmark", min=0, max=54)  # type: ignore[valid-type]
    view: IntProperty(name="Photo", min=0, options={"SKIP_SAVE"})  # type: ignore[valid-type]
    pixel: FloatVectorProperty(name="Pixel", size=2, options={"SKIP_SAVE"})  # type: ignore[valid-type]
    remove: BoolProperty(name="Remove", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return viewed(context) is not None or super().poll(context)

    def act(self, context: bpy.types.Context, ear: bpy.types.Object, record: Record) -> None:
        from ..scene.pins import Pinning

        if self.view >= len(record.views) or not all(abs(each) < 1e6 for each in self.pixel):
            raise HeraError("The pin is in none of this ear's photos.")
        pinning = Pinning(ear, record, settings(context).stiffness)
        pinning.put(self.view, self.landmark, None if self.remove else list(self.pixel))
        pinning.apply()

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        from ..scene.pins import Pinning
        from ..scene.reading import read_ear

        if not (found := viewed(context)):
            return fail(self, HeraError("Show the ear's photo first."))
        ear, record, self.view = found
        try:
            self._pinning = Pinning(ear, record, settings(context).stiffness)
            place = read_ear(ear, record, self.view).pixels[record.views[self.view].landmarks[self.landmark]]
        except HeraError as error:
            return fail(self, error)
        if active_ear(context) != found[:2]:
            make_active(context, ear)
        self._before, self._has_moved = (record, shape_of(ear)), False
        self._pressed_at, self._grip = (
            Vector((event.mouse_x, event.mouse_y)),
            Vector(place) - photo_pixel(context, event),
        )
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        from ..scene.cameras import aim_all

        ear = viewed(context)[0]
        if event.type in ("ESC", "RIGHTMOUSE"):
            self._before[0].store(mesh_of(ear))
            set_shape(ear, self._before[1])
            aim_all(ear, record_of(ear))
            return {"CANCELLED"}
        if event.type == "MOUSEMOVE":
            self._has_moved |= (Vector((event.mouse_x, event.mouse_y)) - self._pressed_at).length > 2
            if self._has_moved:
                self._put(context, self._grip + photo_pixel(context, event))
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            if not self._has_moved:
                is_pinned = str(self.landmark) in self._before[0].views[self.view].pins
                self._put(context, None if is_pinned else self._grip + photo_pixel(context, event))
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def _put(self, context: bpy.types.Context, pixel: Vector | None) -> None:
        self._pinning.put(self.view, self.landmark, None if pixel is None else [pixel.x, pixel.y])
        self._pinning.apply()
        redraw(context)
