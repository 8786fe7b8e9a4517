"""Draws a line over a viewport."""

from collections.abc import Sequence

import bpy
import gpu
from gpu_extras.batch import batch_for_shader

_ORANGE = (1, 0.6, 0.1, 1)
_WIDTH = 3  # pixels


def draw_line(
    region: bpy.types.Region,
    points: Sequence[tuple[float, float]],
    colour: Sequence[float] = _ORANGE,
    width: float = _WIDTH,
) -> None:
    """Join points that are given in the region's pixels. Call it only from a draw handler."""
    shader: gpu.types.GPUShader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", (region.width, region.height))
    shader.uniform_float("lineWidth", width)
    shader.uniform_float("color", colour)
    gpu.state.blend_set("ALPHA")  # The shader smooths the line's edges by their alpha.
    batch_for_shader(shader, "LINE_STRIP", {"pos": [(x, y, 0) for x, y in points]}).draw(shader)
    gpu.state.blend_set("NONE")
