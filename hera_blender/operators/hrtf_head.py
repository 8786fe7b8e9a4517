"""Making a head for Mesh2HRTF."""

import bpy
from bpy.props import FloatProperty, StringProperty

from ..engine.errors import HeraError
from ..properties import settings
from ..scene.ear_scans import scan_of
from ..scene.ear_state import ActiveEar, EarState
from ..scene.objects import object_named
from ..scene.pairs import partner_of
from .on_ear import OnActiveEar
from .outcome import tell


class HERA_OT_hrtf_head(OnActiveEar):
    """Make the closed head that Mesh2HRTF exports, with both ears, graded for this ear. Nothing else is changed"""

    bl_idname = "hera.hrtf_head"
    bl_label = "Head for Mesh2HRTF"
    changes_the_ear = False

    head: StringProperty(  # type: ignore[valid-type]
        name="Head",
        description="The name of a head's scan. By default the panel's, else the ear's own, else an average head",
        options={"SKIP_SAVE"},
    )
    head_width: FloatProperty(  # type: ignore[valid-type]
        name="Width (mm)",
        description="From just in front of one ear to the other. By default the panel's",
        options={"SKIP_SAVE"},
    )

    def act(self, context: bpy.types.Context, obj: bpy.types.Object, state: EarState) -> None:
        from ..engine.outputs.hrtf.scanned_head import NoFaceError
        from ..scene.reference_head import NAME, add_reference, head_for

        scan = object_named(self.head) if self.head else settings(context).hrtf_scan
        if scan and (scan.type != "MESH" or scan == obj):
            raise HeraError(f"{scan.name} cannot be the head: that must be another mesh.")
        partner = partner_of(context, obj, state)
        sources = [ActiveEar(obj, state), *filter(None, [partner])]
        width = self._width(context)
        # As on the command line, a fitted ear stays on its own scan, unless that is no head or a width is given.
        own_scan = None if scan or width else scan_of(context, obj)
        try:
            head = head_for(context, sources, scan or own_scan, width)
            scan = scan or own_scan
        except NoFaceError:
            if scan:
                raise
            head = head_for(context, sources, None, width)
        renaming = add_reference(context, head)
        made = (
            f"{NAME} is {scan.name if scan else 'an average head'}, {head.width:.0f} mm wide, "
            f"in {len(head.triangles):,} triangles. It is graded for the {head.side} ear."
        )
        tell(self, made, "" if partner else "The other ear is its mirror image.", *head.notes, renaming)

    def _width(self, context: bpy.types.Context) -> float | None:
        from ..engine.outputs.hrtf.settings import HeadSettings

        if self.properties.is_property_set("head_width"):
            return HeadSettings(self.head_width).width
        return settings(context).head_width if settings(context).is_property_set("head_width") else None
