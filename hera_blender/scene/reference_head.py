"""Makes the object that Mesh2HRTF's exporter looks for. It knows the object and its materials by their names."""

import bpy
import numpy as np
from mathutils import Vector

from ..engine.errors import HeraError
from ..engine.geometry.arrays import unit
from ..engine.geometry.transforms import affine
from ..engine.outputs.hrtf.average_head import AverageHead
from ..engine.outputs.hrtf.bare_head import pair_of
from ..engine.outputs.hrtf.head import HrtfHead, hrtf_head
from ..engine.outputs.hrtf.scanned_head import HeadScan, scanned_head
from ..engine.reconstruction.settings import MM_PER_UNIT
from . import viewport
from .ear_state import ActiveEar
from .frames import model_to_object, scene_units_per_mm
from .object_to_ear import read_frame, read_shown_ear
from .objects import make_active
from .scan_mesh import read_shape

NAME = "Reference"
_MATERIAL_COLOURS = {"Skin": (0.8, 0.6, 0.5, 1), "Left ear": (0, 0, 1, 1), "Right ear": (1, 0, 0, 1)}
_SQUARE_WITHIN = 1e-4
_FRAMED_HEIGHT_MM = 300
_TO_VIEWER_OF_LEFT_EAR = (0.5, 1, 0.1)


def head_for(
    context: bpy.types.Context, sources: list[ActiveEar], scan: bpy.types.Object | None, width: float | None
) -> HrtfHead:
    """`sources` has the ear to grade for and, if there is one, the person's other ear."""
    shown = [read_shown_ear(*source) for source in sources]
    ears = pair_of(*shown)
    if scan is None:
        return hrtf_head(AverageHead.load().for_ears(ears, width), ears, shown[0].side)
    placements = {}
    for ear, source in zip(shown, sources, strict=True):
        placement = read_frame(*source).placement @ affine(np.eye(3) / ear.size)
        # A new ear stands square to the world, and may be beside a scan's ear by chance.
        if not np.allclose(unit(placement[:3, :3].T), model_to_object(ear.side), atol=_SQUARE_WITHIN):
            placements[ear.side] = placement
    units = (1 / scene_units_per_mm(context.scene), *MM_PER_UNIT.values())
    head_scan = HeadScan(scan.name, read_shape(context, scan), units, placements)
    return hrtf_head(scanned_head(head_scan, ears, width), ears, shown[0].side)


def add_reference(context: bpy.types.Context, head: HrtfHead) -> str:
    """Add the head, and make it active. Return what to tell the user of any object that had its name.

    The exporter applies the object's transform and takes the units for mm, so one unit is 1 mm in any scene.
    """
    note = _free_the_name()
    mesh = bpy.data.meshes.new(NAME)
    mesh.from_pydata(head.vertices.tolist(), [], head.triangles.tolist())
    for name, colour in _MATERIAL_COLOURS.items():
        mesh.materials.append(_material(name, colour))
    for side, face in head.microphones.items():
        mesh.polygons[face].material_index = mesh.materials.find(f"{side.title()} ear")

    obj = bpy.data.objects.new(NAME, mesh)
    context.scene.collection.objects.link(obj)
    make_active(context, obj)
    x, y, z = _TO_VIEWER_OF_LEFT_EAR
    viewport.frame(context, Vector(), Vector((x, y if head.side == "left" else -y, z)), _FRAMED_HEIGHT_MM)
    return note


def _free_the_name() -> str:
    earlier: bpy.types.Object | None = bpy.data.objects.get(NAME)
    if earlier is None:
        return ""
    if earlier.library:
        raise HeraError(f"An object named {NAME} is linked from another file. Remove it, or make it local.")
    earlier.name = f"Earlier {NAME}"
    if earlier.name in bpy.context.view_layer.objects:
        earlier.hide_set(True)
    return f"The last {NAME} is now {earlier.name}, and hidden."


def _material(name: str, colour: tuple[float, ...]) -> bpy.types.Material:
    """A second material could not have the same name, so one that the file has already serves as it is."""
    material: bpy.types.Material | None = bpy.data.materials.get(name)
    if material is None:
        material = bpy.data.materials.new(name)
        material.diffuse_color = colour
    return material
