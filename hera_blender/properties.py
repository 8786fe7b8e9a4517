"""What the user sets in the panel. It is `scene.hera`, and is saved with the scene."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty

from . import photos, session
from .engine.outputs.hrtf.settings import AVERAGE_WIDTH_MM, LEAST_WIDTH_MM, MOST_WIDTH_MM
from .scene.ear_state import active_ear, is_plain_mesh

if TYPE_CHECKING:
    from .engine.geometry.camera import Side
    from .engine.outputs.finish import Finish

# Before 4.5 every path property takes `//` paths, and this option does not exist.
PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def _photo_chosen(self: "HeraSettings", context: bpy.types.Context) -> None:
    session.status.clear()
    # The further photos showed the last photo's ear.
    self.more_photos.clear()
    # A selected reference image would otherwise still be used in its place.
    if reference := photos.selected_reference(context):
        reference.select_set(False)


def _stiffness_changed(self: "HeraSettings", context: bpy.types.Context) -> None:
    active = active_ear(context)
    refit = bpy.ops.hera.refit  # type: ignore[attr-defined]
    if active and active.state.pin_count > 0 and refit.poll():
        refit()


def _is_plain_mesh(self: "HeraSettings", obj: bpy.types.Object) -> bool:
    return is_plain_mesh(obj)


class HeraSettings(bpy.types.PropertyGroup):
    photo: StringProperty(  # type: ignore[valid-type]
        name="Photo",
        description="A photo or video of an ear. You can also drop files on this sidebar, or select a reference image",
        subtype="FILE_PATH",
        options=PATH_OPTIONS,
        update=_photo_chosen,
    )
    # Each item's name is a path.
    more_photos: CollectionProperty(type=bpy.types.PropertyGroup)  # type: ignore[valid-type]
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
    texture_size: EnumProperty(  # type: ignore[valid-type]
        name="Texture",
        description="The size of the texture that is baked from the photo and packed into the file",
        items=[
            ("0", "None", "Only the colour model's vertex colours"),
            *((str(size), f"{size} px", f"{size} by {size} pixels") for size in (512, 1024, 2048, 4096)),
        ],
        default="1024",
    )
    evenness: FloatProperty(  # type: ignore[valid-type]
        name="Even Light",
        description="How much of the photo's light and shade the next bake takes out of the base colour",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    stiffness: FloatProperty(  # type: ignore[valid-type]
        name="Stiffness",
        description="How firmly the rest of the ear stays where it is when a landmark is pinned",
        default=0.5,
        min=0,
        max=1,
        subtype="FACTOR",
        update=_stiffness_changed,
    )
    scan: PointerProperty(  # type: ignore[valid-type]
        name="Scan",
        description="A scanned ear, cast or head. Empty means the active mesh",
        type=bpy.types.Object,
        poll=_is_plain_mesh,
    )
    head: PointerProperty(  # type: ignore[valid-type]
        name="Head",
        description="A head, a bust or a whole body. Empty means the other selected mesh",
        type=bpy.types.Object,
        poll=_is_plain_mesh,
    )
    both_sides: BoolProperty(  # type: ignore[valid-type]
        name="Both Sides", description="Also join the person's other ear or, without one, a mirror image", default=True
    )
    match_colour: FloatProperty(  # type: ignore[valid-type]
        name="Match Colour",
        description="How far the ear takes the head's skin tone. Its edge always fades into the head's colours",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    hrtf_scan: PointerProperty(  # type: ignore[valid-type]
        name="Head",
        description="A scan of the person's whole head. Empty means an average head",
        type=bpy.types.Object,
        poll=_is_plain_mesh,
    )
    head_width: FloatProperty(  # type: ignore[valid-type]
        name="Width (mm)",
        description="Straight across the head, from just in front of one ear to the other. Most scans have their own",
        default=AVERAGE_WIDTH_MM,
        min=LEAST_WIDTH_MM,
        max=MOST_WIDTH_MM,
        step=100,
        precision=0,
    )

    def wanted_side(self) -> "Side | None":
        return None if self.side == "ANY" else self.side.lower()

    def finish(self) -> "Finish":
        from .engine.outputs.finish import Finish

        return Finish(texture_size=int(self.texture_size), evenness=self.evenness)


def settings(context: bpy.types.Context) -> HeraSettings:
    return context.scene.hera  # type: ignore[attr-defined]


def register() -> None:
    bpy.utils.register_class(HeraSettings)
    bpy.types.Scene.hera = PointerProperty(type=HeraSettings)  # type: ignore[attr-defined]


def unregister() -> None:
    del bpy.types.Scene.hera  # type: ignore[attr-defined]
    bpy.utils.unregister_class(HeraSettings)
