"""The extension's preferences."""

import bpy
from bpy.props import EnumProperty


class HeraPreferences(bpy.types.AddonPreferences):
    bl_idname = __package__ or ""

    device: EnumProperty(  # type: ignore[valid-type]
        name="Run On",
        description="Where the networks run",
        items=[
            ("auto", "Automatic", "Use a GPU if there is one that works, else the CPU"),
            ("cpu", "CPU", "Never use a GPU"),
            ("gpu", "GPU", "Use a GPU, and report an error if that fails"),
        ],
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(self, "device")


def preferences() -> HeraPreferences:
    found = bpy.context.preferences.addons[HeraPreferences.bl_idname].preferences
    assert isinstance(found, HeraPreferences)
    return found


register, unregister = bpy.utils.register_classes_factory([HeraPreferences])  # type: ignore[attr-defined]
