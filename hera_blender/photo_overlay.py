"""Draws a photo over one viewport, with a box on it."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Vector
from PIL import Image

from .engine.geometry.arrays import srgb_to_linear
from .lines import draw_line

_LARGEST_TEXTURE = 2048
_BACKDROP = (0.08, 0.08, 0.08, 1)
_SQUARE = ((0, 0), (1, 0), (1, 1), (0, 1))


class PhotoOverlay:
    def __init__(self, photo: Image.Image, area: bpy.types.Area) -> None:
        self.corners: list[Vector] = []  # of the box, in the photo's pixels
        self._size = Vector(photo.size)
        self._region = next(region for region in area.regions if region.type == "WINDOW")
        # The sidebar and the toolbar lie over the viewport.
        left, right = (sum(each.width for each in area.regions if each.type == kind) for kind in ("TOOLS", "UI"))
        room = Vector((self._region.width - left - right, self._region.height))
        self.scale = max(0.01, 0.85 * min(room.x / photo.width, room.y / photo.height))
        self._top_left = Vector((left, 0)) + (room + self.scale * Vector((-photo.width, photo.height))) / 2

        photo.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
        pixels = srgb_to_linear(np.arange(256, dtype=np.float32) / 255)[np.asarray(photo.convert("RGBA"))].ravel()
        buffer = gpu.types.Buffer("FLOAT", len(pixels), pixels)  # type: ignore[call-arg]
        self._texture = gpu.types.GPUTexture(photo.size, format="RGBA16F", data=buffer)  # type: ignore[call-arg]
        self._handle = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")

    def remove(self) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handle, "WINDOW")

    def to_photo(self, mouse: Vector) -> Vector:
        """The photo's pixel nearest to a point of the window."""
        offset = (self._in_region(mouse) - self._top_left) / self.scale
        return Vector((min(max(offset.x, 0), self._size.x), min(max(-offset.y, 0), self._size.y)))

    def zoom(self, mouse: Vector, factor: float) -> None:
        self._top_left = self._in_region(mouse) + factor * (self._top_left - self._in_region(mouse))
        self.scale *= factor

    def _in_region(self, mouse: Vector) -> Vector:
        return mouse - Vector((self._region.x, self._region.y))

    def _rectangle(self, first: Vector, second: Vector) -> list[tuple[float, float]]:
        xs, ys = (first.x, second.x), (first.y, second.y)
        return [(self._top_left.x + self.scale * xs[i], self._top_left.y - self.scale * ys[j]) for i, j in _SQUARE]

    def _draw(self) -> None:
        if bpy.context.region != self._region:
            return
        halves = ((0, 1, 2), (0, 2, 3))
        plain: gpu.types.GPUShader = gpu.shader.from_builtin("UNIFORM_COLOR")
        textured: gpu.types.GPUShader = gpu.shader.from_builtin("IMAGE")
        plain.uniform_float("color", _BACKDROP)
        whole = [(i * self._region.width, j * self._region.height) for i, j in _SQUARE]
        batch_for_shader(plain, "TRIS", {"pos": whole}, indices=halves).draw(plain)
        textured.uniform_sampler("image", self._texture)
        corners = {"pos": self._rectangle(Vector((0, 0)), self._size), "texCoord": _SQUARE}
        batch_for_shader(textured, "TRIS", corners, indices=halves).draw(textured)
        if self.corners:
            outline = self._rectangle(*self.corners)
            draw_line(self._region, outline + outline[:1])
