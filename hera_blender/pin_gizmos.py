"""The landmarks as handles over the photo. Pinned ones are red."""

from typing import Any

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

from .scene.record import mesh_of
from .scene.viewed import viewed

_COUNT = 55
_FREE, _PINNED = (0.2, 0.9, 0.4), (1.0, 0.15, 0.1)


class HERA_GGT_pins(bpy.types.GizmoGroup):
    bl_label = "Ear Landmarks"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        found = viewed(context)
        return found is not None and context.mode == "OBJECT" and len(mesh_of(found[0]).vertices) == found[1].counts[0]

    def setup(self, context: bpy.types.Context) -> None:
        for landmark in range(_COUNT):
            handle: Any = self.gizmos.new("GIZMO_GT_button_2d")
            handle.draw_options, handle.scale_basis, handle.use_draw_modal = {"BACKDROP", "OUTLINE"}, 6, True
            handle.icon = "BLANK1"  # With neither an icon nor a shape, Blender 4.3 crashes.
            handle.alpha, handle.alpha_highlight, handle.color_highlight = 0.8, 1, (1, 1, 1)
            handle.target_set_operator("hera.pin").landmark = landmark

    def draw_prepare(self, context: bpy.types.Context) -> None:
        from .scene.arrays import key_offsets, key_values

        if not (found := viewed(context)):
            return
        obj, record, number = found
        view, values, (basis, offsets) = record.views[number], key_values(mesh_of(obj)), key_offsets(mesh_of(obj))
        points = basis[view.landmarks] + sum(values[name] * offset[view.landmarks] for name, offset in offsets.items())
        for landmark, (handle, point) in enumerate(zip(self.gizmos, points, strict=True)):
            place = location_3d_to_region_2d(context.region, context.region_data, obj.matrix_world @ Vector(point))
            handle.matrix_basis = Matrix.Translation((place or Vector((-99, -99))).to_3d())
            handle.color = _PINNED if str(landmark) in view.pins else _FREE


register, unregister = bpy.utils.register_classes_factory([HERA_GGT_pins])  # type: ignore[attr-defined]
