"""What the user sets in the panel."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty

from . import photos, session

# Before 4.5 every path property takes `//` paths, and this option does not exist.
PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def _photo_chosen(self: "HeraSettings", context: bpy.types.Context) -> None:
    session.status.clear()
    # A selected reference image would otherwise still be used in its place.
    if reference := photos.selected_reference(context):
        reference.select_set(False)


class HeraSettings(bpy.types.PropertyGroup):
    photo: StringProperty(  # type: ignore[valid-type]
        name="Photo",
        description="A photo that shows an ear. You can also drop a file on this sidebar, or select a reference image",
        subtype="FILE_PATH",
        options=PATH_OPTIONS,
        update=_photo_chosen,
    )
    side: EnumProperty(  # type: ignore[valid-type]
        name="Side",
        description="Which of the person's ears to look for",
        items=[
            ("ANY", "Either", "Take the clearest ear"),
            ("LEFT", "Left", "Their left ear, which shows when the nose points to the left of the photo"),
            ("RIGHT", "Right", "Their right ear, which shows when the nose points to the right of the photo"),
        ],
    )
    use_ear_height: BoolProperty(  # type: ignore[valid-type]
        name="Known Height",
        description="A photo has no scale. Without a height, the ear is an average one's: about 62 mm",
    )
    ear_height: FloatProperty(  # type: ignore[valid-type]
        name="Height (mm)",
        description="From the top of the helix to the bottom of the lobe, in millimetres",
        default=62,
        min=20,
        max=150,
        step=50,
        precision=1,
    )


def settings(context: bpy.types.Context) -> HeraSettings:
    return context.scene.hera  # type: ignore[attr-defined]


def register() -> None:
    bpy.utils.register_class(HeraSettings)
    bpy.types.Scene.hera = PointerProperty(type=HeraSettings)  # type: ignore[attr-defined]


def unregister() -> None:
    del bpy.types.Scene.hera  # type: ignore[attr-defined]
    bpy.utils.unregister_class(HeraSettings)
