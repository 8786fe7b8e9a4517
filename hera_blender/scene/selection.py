"""The active object and the mode."""

import bpy


def leave_edit_mode(context: bpy.types.Context) -> None:
    """A mesh's data is out of date until its mode is left."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def make_active(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    leave_edit_mode(context)
    context.view_layer.update()
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    if isinstance(space := context.space_data, bpy.types.SpaceView3D) and space.local_view:
        obj.local_view_set(space, True)
