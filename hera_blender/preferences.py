"""The extension's preferences."""

import bpy
from bpy.props import EnumProperty, StringProperty


class HeraPreferences(bpy.types.AddonPreferences):
    bl_idname = __package__ or ""

    device: EnumProperty(  # type: ignore[valid-type]
        name="Run On",
        description="Where the networks run",
        items=[
            ("auto", "Automatic", "Start on the CPU, and move to a GPU whatever that proves to do faster"),
            ("cpu", "CPU", "Never use a GPU"),
            ("gpu", "GPU", "Use a GPU, and report an error if that fails"),
        ],
    )

    weights: StringProperty(  # type: ignore[valid-type]
        name="Weights",
        description="The folder of a finished training run or an imported model. Empty means the shipped weights",
        subtype="DIR_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        from .engine.reconstruction.gpu.verdicts import standing_verdicts
        from .panels.common import paragraph  # The panels import this module.

        row = self.layout.row()
        row.prop(self, "device")
        row.operator("hera.retry_gpu")
        for verdict in standing_verdicts().values():
            paragraph(self.layout, context, verdict.reason)
        self.layout.prop(self, "weights", placeholder="The shipped weights")


def preferences() -> HeraPreferences:
    found = bpy.context.preferences.addons[HeraPreferences.bl_idname].preferences
    assert isinstance(found, HeraPreferences)
    return found


register, unregister = bpy.utils.register_classes_factory([HeraPreferences])  # type: ignore[attr-defined]
