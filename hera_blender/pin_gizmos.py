"""The landmarks as coloured chains of dots, with a name under the pointer.

Over the photo the dots are handles: pressing one starts `hera.pin`, and pinned ones are red. In the free view they
stand for the empties, which Blender can only draw black, and pressing one selects it.
"""

from collections.abc import Sequence
from typing import Any

import blf
import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

from .engine.errors import HeraError
from .lines import draw_line
from .scene.ear_state import LANDMARK_COUNT, active_ear
from .scene.objects import mesh_of
from .scene.shown_photo import shown_photo

Colour = tuple[float, ...]

_PINNED_COLOUR = (1.0, 0.15, 0.1)
_SELECTED_COLOUR = (1.0, 0.5, 0.1)
_HOVER_COLOUR = (1, 1, 1)
_NAME_SHADOW = (0, 0, 0, 1)
_FONT = 0  # Blender's own
# In pixels, before the interface's own scale.
_RADIUS = 5
_CHAIN_WIDTH = 1.5
_NAME_SIZE = 13
_NAME_OFFSET = (14, 8)


class HERA_GT_chains(bpy.types.Gizmo):
    """Joins its group's dots."""

    def draw(self, context: bpy.types.Context) -> None:
        from .engine.ear.landmarks import CHAIN_COLOURS, CHAINS

        scale = context.preferences.system.ui_scale
        dots = self.group.dots  # type: ignore[attr-defined]
        for chain, colour in zip(CHAINS.values(), CHAIN_COLOURS, strict=True):
            points = [dot.matrix_basis.translation[:2] for dot in dots[chain] if not dot.hide]
            if len(points) > 1:
                draw_line(context.region, points, (*_shares(colour), 1), _CHAIN_WIDTH * scale)


class HERA_GT_name(bpy.types.Gizmo):
    """Names the dot under the pointer at once, where a tooltip would keep the user waiting."""

    def draw(self, context: bpy.types.Context) -> None:
        from .engine.ear.landmarks import NAMES

        scale = context.preferences.system.ui_scale
        for dot, name in zip(self.group.dots, NAMES, strict=True):  # type: ignore[attr-defined]
            if dot.is_highlight:
                _draw_name(name, dot.matrix_basis.translation.xy + scale * Vector(_NAME_OFFSET), scale)


def _shares(colour: Sequence[int]) -> Colour:
    return tuple(value / 255 for value in colour)


def _draw_name(name: str, place: Vector, scale: float) -> None:
    blf.size(_FONT, _NAME_SIZE * scale)
    blf.color(_FONT, *_HOVER_COLOUR, 1)
    blf.enable(_FONT, blf.SHADOW)
    blf.shadow(_FONT, 6, *_NAME_SHADOW)  # Level 6 is an outline.
    blf.shadow_offset(_FONT, 0, 0)
    blf.position(_FONT, place.x, place.y, 0)
    blf.draw(_FONT, name)
    blf.disable(_FONT, blf.SHADOW)


class _Landmarks(bpy.types.GizmoGroup):
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}
    operator = ""  # what pressing a dot starts

    def setup(self, context: bpy.types.Context) -> None:
        # The first gizmo is drawn on top.
        self.gizmos.new(HERA_GT_name.__name__).hide_select = True
        self.dots = [self._new_dot(landmark) for landmark in range(LANDMARK_COUNT)]
        self.gizmos.new(HERA_GT_chains.__name__).hide_select = True

    def _new_dot(self, landmark: int) -> Any:
        dot: Any = self.gizmos.new("GIZMO_GT_button_2d")
        dot.draw_options = {"BACKDROP", "OUTLINE"}
        dot.scale_basis = _RADIUS
        dot.use_draw_modal = True
        dot.icon = "BLANK1"  # With neither an icon nor a shape, Blender 4.3 crashes.
        dot.alpha = dot.alpha_highlight = 1
        dot.color_highlight = _HOVER_COLOUR
        dot.target_set_operator(self.operator).landmark = landmark
        return dot

    def place(self, context: bpy.types.Context, points: dict[int, Any], marked: dict[int, Colour]) -> None:
        """Show the landmarks that have points in the world. Those that are not marked have their chain's colour."""
        from .engine.ear.landmarks import CHAIN_COLOURS, CHAIN_OF_LANDMARK

        for landmark, dot in enumerate(self.dots):
            in_region = None
            if landmark in points:
                in_region = location_3d_to_region_2d(context.region, context.region_data, Vector(points[landmark]))
            dot.hide = in_region is None
            if in_region is not None:
                dot.matrix_basis = Matrix.Translation(in_region.to_3d())
                dot.color = marked.get(landmark) or _shares(CHAIN_COLOURS[CHAIN_OF_LANDMARK[landmark]])


class HERA_GGT_pins(_Landmarks):
    bl_label = "Ear Landmarks over the Photo"
    operator = "hera.pin"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        shown = shown_photo(context)
        if shown is None or context.mode != "OBJECT":
            return False
        return len(mesh_of(shown.obj).vertices) == shown.state.vertex_count

    def draw_prepare(self, context: bpy.types.Context) -> None:
        from .scene.pins import landmarks_over_photo

        shown = shown_photo(context)
        if shown is None:
            return
        try:
            points = dict(enumerate(landmarks_over_photo(*shown)))
        except HeraError:
            points = {}  # The Measure panel and every operator say why.
        self.place(context, points, dict.fromkeys(map(int, shown.view.pins), _PINNED_COLOUR))


class HERA_GGT_landmarks(_Landmarks):
    bl_label = "Ear Landmarks"
    operator = "hera.select_landmark"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.mode == "OBJECT" and active_ear(context) is not None and shown_photo(context) is None

    def draw_prepare(self, context: bpy.types.Context) -> None:
        from .scene.landmark_rig import empties

        active = active_ear(context)
        shown = {}
        if active and context.space_data.overlay.show_overlays:  # type: ignore[attr-defined]
            shown = {landmark: empty for landmark, empty in empties(active.obj).items() if empty.visible_get()}
        points = {landmark: empty.matrix_world.translation for landmark, empty in shown.items()}
        selected = [landmark for landmark, empty in shown.items() if empty.select_get()]
        self.place(context, points, dict.fromkeys(selected, _SELECTED_COLOUR))


register, unregister = bpy.utils.register_classes_factory(  # type: ignore[attr-defined]
    [HERA_GT_chains, HERA_GT_name, HERA_GGT_pins, HERA_GGT_landmarks]
)
