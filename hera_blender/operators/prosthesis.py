"""Making a prosthesis, marking its recesses, and looking at its mould."""

import bpy
from bpy.props import FloatProperty, FloatVectorProperty, StringProperty

from .. import session
from ..engine.errors import HeraError
from ..properties import settings
from ..scene.ear_state import active_ear, is_plain_mesh
from ..scene.objects import leave_edit_mode
from ..scene.prosthesis_state import DEPTH_KEY, DIAMETER_KEY, active_prosthesis, prosthesis_of
from .attach import chosen_head
from .outcome import OperatorResult, fail, tell


class _OnProsthesisOrEar(bpy.types.Operator):
    """A subclass does its work in `act`, in Object Mode. That returns what to say, or refuses by raising HeraError."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a prosthesis, or an ear that HERA made")
        return bool(active_prosthesis(context) or active_ear(context))

    def execute(self, context: bpy.types.Context) -> OperatorResult:
        try:
            leave_edit_mode(context)
            context.view_layer.update()
            session.status.clear()
            tell(self, *self.act(context))
        except (HeraError, OSError) as error:
            return fail(self, error)
        return {"FINISHED"}

    def act(self, context: bpy.types.Context) -> list[str]:
        raise NotImplementedError


class HERA_OT_prosthesis(_OnProsthesisOrEar):
    bl_idname = "hera.prosthesis"
    bl_label = "Make Prosthesis"

    head: StringProperty(  # type: ignore[valid-type]
        name="Head", description="The name of the patient's scan", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if active_prosthesis(context):
            return "Fit the prosthesis to the skin where it stands now, with a recess at each marker"
        return "Mirror this healthy ear to the head's other side, and fit it to the skin there. Neither is changed"

    def act(self, context: bpy.types.Context) -> list[str]:
        from ..scene.prostheses import add_prosthesis, refit_prosthesis

        prosthesis = active_prosthesis(context)
        if prosthesis is None:
            return add_prosthesis(context, active_ear(context), _patient(context, self.head, None))
        if prosthesis.obj.library:
            raise HeraError("This prosthesis is linked from another file. Make it local first.")
        return refit_prosthesis(context, prosthesis, _patient(context, self.head, prosthesis.head))


class HERA_OT_add_recess(_OnProsthesisOrEar):
    """Put a marker at the 3D cursor, for a magnet or an implant. Refit to Skin cuts a recess under each marker"""

    bl_idname = "hera.add_recess"
    bl_label = "Add Recess"

    location: FloatVectorProperty(  # type: ignore[valid-type]
        name="Location", description="In the world. By default the 3D cursor's", subtype="XYZ", options={"SKIP_SAVE"}
    )
    diameter: FloatProperty(name=DIAMETER_KEY, default=5, min=0.5, max=20)  # type: ignore[valid-type]
    depth: FloatProperty(name=DEPTH_KEY, default=3, min=0.5, max=20)  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a prosthesis whose head is in this file")
        prosthesis = active_prosthesis(context)
        return bool(prosthesis and prosthesis.head)

    def act(self, context: bpy.types.Context) -> list[str]:
        from ..scene.prostheses import add_marker

        place = self.location if self.properties.is_property_set("location") else context.scene.cursor.location
        add_marker(context, active_prosthesis(context), place, {DIAMETER_KEY: self.diameter, DEPTH_KEY: self.depth})
        return ["Move the marker if need be, then click Refit to Skin."]


class HERA_OT_show_mould(_OnProsthesisOrEar):
    """Lay the three-part mould out opened, and show in red the undercuts that the silicone must flex out of"""

    bl_idname = "hera.show_mould"
    bl_label = "Show Mould"

    def act(self, context: bpy.types.Context) -> list[str]:
        from ..scene.moulds import show_mould

        return show_mould(context)


class HERA_OT_hide_mould(bpy.types.Operator):
    """Take the opened mould out of the scene"""

    bl_idname = "hera.hide_mould"
    bl_label = "Hide Mould"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> OperatorResult:
        from ..scene.moulds import hide_mould

        leave_edit_mode(context)
        hide_mould(context)
        return {"FINISHED"}


def _patient(context: bpy.types.Context, name: str, fitted_to: bpy.types.Object | None) -> bpy.types.Object:
    """Take the object that is named, else the prosthesis's own head, else the panel's head or scan."""
    panel = settings(context)
    known = [obj.name for obj in (fitted_to, panel.head, panel.scan) if obj and obj.name in context.scene.objects]
    head = chosen_head(context, name or next(iter(known), ""), context.view_layer.objects.active)
    if not is_plain_mesh(head) or prosthesis_of(head):
        raise HeraError(f"{head.name} cannot be the head. Choose the patient's scan.")
    return head
