"""Putting an ear on a head, and joining the two."""

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, StringProperty
from mathutils import Matrix

from ..engine.errors import HeraError
from ..properties import settings
from ..scene import viewport
from ..scene.ear_state import ActiveEar, EarState, active_ear, is_plain_mesh
from ..scene.joined_state import joined_state_of
from ..scene.objects import make_active, object_named
from .on_ear import OnActiveEar
from .outcome import OperatorResult, fail, tell
from .pointing import CANCEL_EVENTS, is_navigation, is_press, point_under_mouse, start_pointing, stop_pointing

_SMALLEST_DETERMINANT = 1e-30


class HERA_OT_place(OnActiveEar):
    """Find the head's face, and move the ear to where it belongs. You can then adjust it before joining"""

    bl_idname = "hera.place"
    bl_label = "Place Only"

    head: StringProperty(name="Head", description="The object's name", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.object_to_ear import read_frame
        from ..scene.placing import move_onto_head

        tell(self, move_onto_head(obj, state, _head_in_use(context, self.head, obj)))
        make_active(context, obj)
        viewport.frame_ear(context, obj, Matrix(read_frame(obj, state).placement.tolist()), radii=3)


class HERA_OT_place_at(OnActiveEar):
    """Click where the ear goes, on a head of any shape. It takes the surface's angle, and a size that suits the head"""

    bl_idname = "hera.place_at"
    bl_label = "Click to Place"

    head: StringProperty(name="Head", description="The object's name", options={"SKIP_SAVE"})  # type: ignore[valid-type]
    point: FloatVectorProperty(  # type: ignore[valid-type]
        name="Point", description="Where the ear's canal goes, in the world", subtype="XYZ", options={"SKIP_SAVE"}
    )

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.placing import move_to_point

        if not self.properties.is_property_set("point"):
            raise HeraError("From a script, give the point at which the ear goes.")
        head = _head_in_use(context, self.head, obj)
        tell(self, move_to_point(obj, state, head, self.point), "Adjust it if you like, then click Join as Placed.")
        make_active(context, obj)
        settings(context).head = head

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> OperatorResult:
        if not context.area or context.area.type != "VIEW_3D":
            return fail(self, HeraError("Use this in the 3D viewport."))
        viewport.leave_photo(context)
        start_pointing(self, context, "Click the head where the ear's canal goes.  Esc: cancel.")
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> OperatorResult:
        if event.type in CANCEL_EVENTS or active_ear(context) is None:
            self.cancel(context)
            return {"CANCELLED"}
        if is_navigation(event):
            return {"PASS_THROUGH"}
        if is_press(event) and (hit := point_under_mouse(context, event, _clickable(context, self.head))):
            self.cancel(context)
            head, self.point = hit
            self.head = head.name
            return self.execute(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        stop_pointing(context)


class HERA_OT_attach(OnActiveEar):
    bl_idname = "hera.attach"
    bl_label = "Attach to Head"
    changes_the_ear = False

    head: StringProperty(name="Head", description="The object's name", options={"SKIP_SAVE"})  # type: ignore[valid-type]
    place: BoolProperty(name="Place", default=True, options={"SKIP_SAVE"})  # type: ignore[valid-type]
    mirror: BoolProperty(name="Both Sides", options={"SKIP_SAVE"})  # type: ignore[valid-type]
    match_colour: FloatProperty(name="Match Colour", default=1, min=0, max=1, options={"SKIP_SAVE"})  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        where = "where its face says that it belongs" if properties.place else "where it is now"
        return f"Join this ear to a copy of the head, {where}. If the head has such a copy, its ear is replaced"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.attaching import attach_ear

        head = chosen_head(context, self.head, obj)
        attached = attach_ear(
            context,
            ActiveEar(obj, state),
            head,
            by_face=self.place,
            both_sides=self.mirror,
            match_colour=self.match_colour,
        )
        tell(self, *attached.notes)


def _head_in_use(context: bpy.types.Context, name: str, ear_object: bpy.types.Object) -> bpy.types.Object:
    from ..scene.attaching import head_in_use

    return head_in_use(context, chosen_head(context, name, ear_object))


def chosen_head(context: bpy.types.Context, name: str, ear_object: bpy.types.Object) -> bpy.types.Object:
    """Take the object that is named, else the panel's head, else the other selected mesh, else the one joined head."""
    head = object_named(name) if name else (settings(context).head or _likely_head(context))
    if head is None:
        raise HeraError("Choose a head first.")
    if head.type != "MESH" or head == ear_object:
        raise HeraError(f"{head.name} cannot be the head: that must be another mesh.")
    if abs(head.matrix_world.determinant()) < _SMALLEST_DETERMINANT:
        raise HeraError(f"{head.name} is scaled flat.")
    return head


def _likely_head(context: bpy.types.Context) -> bpy.types.Object | None:
    objects = context.view_layer.objects
    joined = [obj for obj in objects if joined_state_of(obj) and obj.visible_get()]
    return next(filter(is_plain_mesh, objects.selected), joined[0] if len(joined) == 1 else None)


def _clickable(context: bpy.types.Context, name: str) -> list[bpy.types.Object]:
    """A click goes through all but the chosen head, such as its hair. If that is not to be seen, any mesh will do."""
    meshes = [obj for obj in context.visible_objects if is_plain_mesh(obj)]
    chosen = bpy.data.objects.get(name) or settings(context).head
    return [chosen] if chosen in meshes else meshes
