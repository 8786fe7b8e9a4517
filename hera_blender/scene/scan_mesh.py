"""Reads a scan out of its object, as the viewport shows it."""

from typing import Any

import bpy
import numpy as np

from ..engine.geometry.arrays import Array, linear_to_srgb
from ..engine.geometry.transforms import transformed
from ..engine.inputs.mesh_files import check_mesh
from ..engine.inputs.scan import Coat, Scan
from .arrays import image_pixels, read_floats, read_integers
from .material import material_in_slot
from .mesh_colours import attribute_colours, colour_source, corner_uvs, is_mapped_image
from .objects import mesh_of


def read_shape(context: bpy.types.Context, obj: bpy.types.Object) -> Scan:
    """Read the mesh in the world, with its modifiers and shape keys."""
    mesh = _shown_mesh(context, obj)
    vertices = transformed(read_floats(mesh.vertices, "co", 3).astype(float), np.array(obj.matrix_world))
    triangles = read_integers(mesh.loop_triangles, "vertices", 3)
    check_mesh(vertices, triangles)
    return Scan(vertices, triangles)


def read_scan(context: bpy.types.Context, obj: bpy.types.Object) -> tuple[Scan, list[Coat]]:
    """Read the shape, and a coat for each material that has colours."""
    scan = read_shape(context, obj)
    mesh = _shown_mesh(context, obj)
    corners = read_integers(mesh.loop_triangles, "loops", 3)
    slots = read_integers(mesh.loop_triangles, "material_index")
    coats = []
    for slot in np.unique(slots).tolist():
        source = colour_source(material_in_slot(obj, slot))
        in_slot = slots == slot
        if coat := _coat(mesh, source, scan.vertices[scan.triangles[in_slot]], corners[in_slot]):
            coats.append(coat)
    return scan, coats


def _shown_mesh(context: bpy.types.Context, obj: bpy.types.Object) -> bpy.types.Mesh:
    return mesh_of(obj.evaluated_get(context.evaluated_depsgraph_get()))


def _coat(mesh: bpy.types.Mesh, source: Any, points: Array, corners: Array) -> Coat | None:
    """Read the colours of T triangles, given their (T, 3, 3) points and the (T, 3) numbers of their corners."""
    if is_mapped_image(mesh, source):
        return Coat(points, corner_uvs(mesh)[corners], _srgb_bytes(source.image))
    colours = attribute_colours(mesh, source, corners)
    return None if colours is None else Coat(points, linear_to_srgb(colours))


def _srgb_bytes(image: bpy.types.Image) -> Array:
    """Read the (H, W, 3) pixels, from the top row down."""
    width, height = image.size
    pixels = np.broadcast_to(image_pixels(image)[::-1, :, :3], (height, width, 3))  # A grey image has one channel.
    if image.is_float:
        pixels = linear_to_srgb(pixels)
    return np.clip(255 * pixels + 0.5, 0, 255).astype(np.uint8)
