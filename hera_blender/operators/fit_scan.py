"""The Fit Scan button."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import EnumProperty, StringProperty

from .. import session
from ..engine.errors import HeraError
from ..preferences import preferences
from ..properties import settings
from ..scene.ear_scans import remember_scan
from ..scene.ear_state import state_of
from ..scene.objects import leave_edit_mode, object_named
from ..scene.pairs import pair_up
from .on_worker import OnWorker
from .outcome import OperatorResult

if TYPE_CHECKING:
    from ..engine.jobs.job import Job, Result


class HERA_OT_fit_scan(OnWorker):
    """Find the ears of a scanned ear, cast or head, and lay an editable ear on each. The scan is not changed"""

    bl_idname = "hera.fit_scan"
    bl_label = "Fit Scan"

    scan: StringProperty(  # type: ignore[valid-type]
        name="Scan",
        description="The object's name. By default the panel's scan, else the active mesh",
        options={"SKIP_SAVE"},
    )
    unit: EnumProperty(  # type: ignore[valid-type]
        name="Unit",
        description="What one of Blender's units is on the scan",
        items=[
            ("AUTO", "Automatic", "The one that makes an ear's size plausible"),
            *((name.upper(), name, f"One unit is 1 {name}") for name in ("mm", "cm", "m")),
        ],
        options={"SKIP_SAVE"},
    )

    def job(self, context: bpy.types.Context) -> "Job":
        from ..engine.jobs.job import Job
        from ..engine.reconstruction.settings import ScanSettings
        from ..scene.scan_mesh import read_scan

        leave_edit_mode(context)
        context.view_layer.update()
        obj = _chosen_scan(context, self.scan)
        scan, self._coats = read_scan(context, obj)
        self._name = obj.name
        self._weights = session.weights()
        unit = None if self.unit == "AUTO" else self.unit.lower()
        wanted = ScanSettings(side=settings(context).wanted_side(), unit=unit)
        return Job([scan.packed()], scan=wanted, weights=str(self._weights), device=preferences().device)

    def finish(self, context: bpy.types.Context, result: "Result") -> OperatorResult:
        from ..engine.ear.scanned_ear import ScannedEar
        from ..scene.new_ears import add_scanned_ear

        (outcome,) = result.outcomes
        if outcome.status == "error":
            raise HeraError(f"{self._name}: {outcome.message}")
        if not outcome.ears:
            session.status.say(f"{self._name}: {outcome.message}", is_problem=True)
            self.report({"WARNING"}, session.status.message)
            return {"CANCELLED"}
        model = session.model(self._weights)
        finish = settings(context).finish()
        # The clearest is added last, and so stays active.
        ears = [ScannedEar.from_record(record, model) for record in reversed(outcome.ears)]
        objects = [add_scanned_ear(context, ear, model, self._coats, finish, is_on_scan=True) for ear in ears]
        for obj in objects:
            remember_scan(obj, self._name)
        if sorted(ear.side for ear in ears) == ["left", "right"]:
            pair_up(*objects)
        fits = [f"the {record['side']} ear lies {record['distance']:.2f} mm from the scan" for record in outcome.ears]
        session.status.say(f"On average, {', and '.join(fits)}.")
        return {"FINISHED"}


def _chosen_scan(context: bpy.types.Context, name: str) -> bpy.types.Object:
    """Take the object that is named, else the panel's scan, else the active object unless it is an ear."""
    scan = object_named(name) if name else settings(context).scan
    active = context.view_layer.objects.active
    if scan is None and not state_of(active):
        scan = active
    if scan is None:
        raise HeraError("Choose a scan first.")
    if scan.type != "MESH":
        raise HeraError(f"{scan.name} cannot be the scan: that must be a mesh.")
    return scan
