"""Operators on the active ear's shape, and those that make another ear from it."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty
from mathutils import Matrix

from .. import session
from ..engine.ear.named_sliders import TITLES, random_values
from ..engine.errors import HeraError
from ..properties import settings
from ..scene import viewport
from ..scene.controls import has_sliders, set_slider
from ..scene.ear_photos import read_photo
from ..scene.ear_state import LANDMARK_COUNT, EarState, active_ear, state_of
from ..scene.objects import leave_edit_mode, make_active
from ..scene.sliders import DETAIL_NAMES, SLIDER_COUNT, set_shape, set_values
from .on_ear import OnActiveEar
from .outcome import OperatorResult, tell

_GREATEST_SEED = 2**31 - 1  # that a property can hold


class HERA_OT_reset_shape(OnActiveEar):
    bl_idname = "hera.reset_shape"
    bl_label = "Reset Shape"

    to: EnumProperty(  # type: ignore[valid-type]
        name="To", items=[("FIT", "Fit", "The values fitted to the photo"), ("MEAN", "Mean", "The average ear")]
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.to == "FIT":
            return "Set every slider to the value fitted to the photo and pins"
        return "Set every slider to 0: the average ear"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        set_values(obj, TITLES, 0.0)
        if self.to == "FIT":
            set_shape(obj, state.corrected_shape)
            set_values(obj, DETAIL_NAMES, 1.0)
        else:
            set_shape(obj, [0.0] * SLIDER_COUNT)
            set_values(obj, DETAIL_NAMES, 0.0)


class HERA_OT_randomise(bpy.types.Operator):
    """Set the named sliders, but for the pointed tip, at random. Each other selected ear or head takes the next seed"""

    bl_idname = "hera.randomise"
    bl_label = "Randomise"
    bl_options = {"REGISTER", "UNDO"}

    seed: IntProperty(name="Seed", description="The same seed gives the same sliders", min=0)  # type: ignore[valid-type]
    amount: FloatProperty(  # type: ignore[valid-type]
        name="Amount", description="How far the sliders stray from the fitted ear", default=1, min=0, max=1.5
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an ear that HERA made, or a head that one is joined to")
        return bool(_objects_with_sliders(context))

    def execute(self, context: bpy.types.Context) -> OperatorResult:
        leave_edit_mode(context)
        for seed, obj in enumerate(_objects_with_sliders(context), start=self.seed):
            obj.hera.seed = min(seed, _GREATEST_SEED)
            for title, value in random_values(seed, self.amount).items():
                set_slider(obj, title, value)
        return {"FINISHED"}


def _objects_with_sliders(context: bpy.types.Context) -> list[Any]:
    """List the active ear or joined head, then the selected ones by name. One serves for all that share a mesh."""
    ear = active_ear(context)
    objects = context.view_layer.objects
    by_mesh: dict[Any, bpy.types.Object] = {}
    for obj in (ear.obj if ear else objects.active, *sorted(objects.selected, key=lambda each: each.name)):
        if has_sliders(obj) and not (obj.library or obj.data.library):
            by_mesh.setdefault(obj.data, obj)
    return list(by_mesh.values())


class HERA_OT_describe_slider(OnActiveEar):
    bl_idname = "hera.describe_slider"
    bl_label = "What This Slider Changes"
    bl_options = {"INTERNAL"}
    changes_the_ear = False

    index: IntProperty(min=0, max=SLIDER_COUNT - 1)  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        active = active_ear(context)
        try:
            return _described(*active, properties.index) if active else ""
        except HeraError as error:
            return str(error)

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        tell(self, _described(obj, state, self.index))


def _described(obj: bpy.types.Object, state: EarState, index: int) -> str:
    from ..engine.ear.mode_descriptions import describe_modes
    from ..scene.object_to_ear import read_ear

    ear = read_ear(obj, state)
    return describe_modes(ear.mesh, ear.modes)[index]


class HERA_OT_add_other_ear(OnActiveEar):
    """Add this ear from the same photo too"""

    bl_idname = "hera.add_other_ear"
    bl_label = "Add Other Ear"
    changes_the_ear = False

    index: IntProperty(  # type: ignore[valid-type]
        name="Ear", description="Its place among the photo's ears, clearest first", default=1, min=0
    )

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..engine.ear.ear import Ear
        from ..scene.new_ears import add_ear

        if self.index >= len(state.ears):
            raise HeraError(f"The photo has no ear number {self.index}.")
        record = state.ears[self.index]
        other = Ear.from_record(record, session.model_with_id(record["model"]))
        photo = read_photo(obj, state, view_number=0)
        add_ear(context, [(photo, other)], settings(context).finish(), records=state.ears, index=self.index)


class HERA_OT_toggle_landmarks(OnActiveEar):
    """Show or hide this ear's 55 landmarks"""

    bl_idname = "hera.toggle_landmarks"
    bl_label = "Show or Hide Landmarks"
    changes_the_ear = False

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.landmark_rig import are_landmarks_shown, show_landmarks

        is_shown = not are_landmarks_shown(obj)
        show_landmarks(context, obj, is_shown)
        if not is_shown:
            make_active(context, obj)  # One of them may have been the active object.


class HERA_OT_select_landmark(OnActiveEar):
    """Select this landmark's empty. Move it and click Refit, and the ear follows"""

    bl_idname = "hera.select_landmark"
    bl_label = "Select Landmark"
    bl_options = {"UNDO", "INTERNAL"}
    changes_the_ear = False

    landmark: IntProperty(name="Landmark", min=0, max=LANDMARK_COUNT - 1)  # type: ignore[valid-type]

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.landmark_rig import empties

        if empty := empties(obj).get(self.landmark):
            make_active(context, empty)


class HERA_OT_mirror(OnActiveEar):
    """Add the other ear of this head, with its own sliders, landmarks and material"""

    bl_idname = "hera.mirror"
    bl_label = "Mirror"
    changes_the_ear = False

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.derived_ears import add_mirrored
        from ..scene.object_to_ear import read_frame

        viewport.leave_photo(context)
        mirrored = add_mirrored(context, obj, state)
        placement = read_frame(mirrored, state_of(mirrored)).placement
        viewport.frame_ear(context, mirrored, Matrix(placement.tolist()), radii=1.4)


class HERA_OT_low_poly(OnActiveEar):
    """Add this ear's coarse cage, with the same sliders and texture, and hide the ear. One subdivision restores it"""

    bl_idname = "hera.low_poly"
    bl_label = "Low-Poly"
    changes_the_ear = False

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..scene.derived_ears import add_low_poly

        viewport.leave_photo(context)
        add_low_poly(context, obj, state)
