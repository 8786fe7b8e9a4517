"""The button that gives a GPU another chance."""

import bpy

from .. import session
from .outcome import OperatorResult, fail


class HERA_OT_retry_gpu(bpy.types.Operator):
    """Forget that a GPU failed or was slow, as after updating its driver"""

    bl_idname = "hera.retry_gpu"
    bl_label = "Try the GPU Again"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not session.status.busy

    def execute(self, context: bpy.types.Context) -> OperatorResult:
        from ..engine.reconstruction.gpu.verdicts import forget_verdicts

        session.replace_worker()
        try:
            forget_verdicts()
        except OSError as error:
            return fail(self, error)
        return {"FINISHED"}
