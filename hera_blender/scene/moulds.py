"""The mould in parts of the active prosthesis or ear: as files, or opened in the scene. Each returns what to say."""

from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array
from ..engine.geometry.camera import Side
from ..engine.geometry.transforms import affine
from ..engine.outputs.cast import Cast
from ..engine.outputs.moulding.files import write_cast, write_parts
from ..engine.outputs.moulding.mould import PART_NAMES, mould_of
from ..engine.outputs.solid import plain_cast
from . import modelling, viewport
from .casts import mesh_in_place, plain_material, read_cast
from .ear_state import active_ear
from .object_to_ear import read_frame, read_shown_ear
from .prosthesis_state import SHOWN_MOULD_KEY, active_prosthesis, shown_mould

# Linear colours.
_PART_COLOURS = ((0.3, 0.42, 0.7), (0.3, 0.6, 0.35), (0.75, 0.7, 0.45))
_SILICONE = (0.8, 0.55, 0.45)
_UNDERCUT = (0.9, 0.02, 0.02)
# Of the opened mould, in the model frame.
_OFF_HEAD_MM = 90.0
_WEDGE_DRAWN_MM = 40.0
_CAP_GAP_MM = 12.0
_CAST_LIFTED_MM = 12.0
_FRAMED_MM = 140.0


class _Source(NamedTuple):
    obj: bpy.types.Object
    cast: Cast
    side: Side
    placement: Array  # 4 x 4, from the cast's mm to the world
    warnings: list[str]


def export_for_casting(context: bpy.types.Context, path: Path, format_name: str) -> list[str]:
    """`format_name` is "mould_parts" or, for a prosthesis itself, "solid" or "stl"."""
    if format_name not in ("mould_parts", "solid", "stl"):
        raise HeraError("A prosthesis is saved as Solid or as Mould in Parts. For other formats, use File > Export.")
    source = _active_source(context)
    path.parent.mkdir(parents=True, exist_ok=True)
    if format_name != "mould_parts":
        write_cast(source.cast, source.side, path)
        return [f"Saved {path.name}.", *source.warnings]
    mould = mould_of(source.cast, modelling)
    names = ", ".join(each.name for each in write_parts(mould, source.side, path))
    return [f"Saved {names}.", mould.in_words(), *source.warnings]


def show_mould(context: bpy.types.Context) -> list[str]:
    """Lay the mould out opened, beside the head, with the cast's undercuts in red. It replaces the last one shown."""
    source = _active_source(context)
    mould = mould_of(source.cast, modelling)
    hide_mould(context)
    cap = mould.parts[-1].vertices
    front = cap[:, 0].max() + _CAP_GAP_MM / 2
    # The cap lies open like a book's cover, hinged at the front.
    opened = affine(np.diag([-1, 1, -1]), [2 * front, 0, cap[:, 2].min() + cap[:, 2].max() - _CAST_LIFTED_MM])
    moves = [np.eye(4), affine(np.eye(3), _WEDGE_DRAWN_MM * mould.draws[1]), opened]
    beside = source.placement @ affine(np.eye(3), [0, 0, _OFF_HEAD_MM])
    for name, part, move, colour in zip(PART_NAMES, mould.parts, moves, _PART_COLOURS, strict=True):
        _add_shown(context, *mesh_in_place(f"Mould {name.title()}", part, beside @ move), {name.title(): colour})
    lifted = beside @ affine(np.eye(3), [0, 0, _CAST_LIFTED_MM])
    mesh, matrix = mesh_in_place("Mould Cast", mould.cast.solid, lifted)
    _add_shown(context, mesh, matrix, {"Cast": _SILICONE, "Undercut": _UNDERCUT})
    mesh.polygons.foreach_set("material_index", mould.undercut.is_undercut.astype(np.int32))

    per_mm = float(np.linalg.norm(beside[:3, 0]))
    to_world = Matrix(beside.tolist())
    viewport.show_colours(context, textured=True)
    viewport.frame(
        context, to_world @ Vector((front, 0, 0)), to_world.col[2].xyz - to_world.col[0].xyz / 3, _FRAMED_MM * per_mm
    )
    return [mould.in_words(), "The undercuts are shown in red.", *source.warnings]


def hide_mould(context: bpy.types.Context) -> None:
    shown = shown_mould(context)
    bpy.data.batch_remove([*shown, *(obj.data for obj in shown if obj.data.users == 1)])


def _add_shown(
    context: bpy.types.Context, mesh: bpy.types.Mesh, matrix: Matrix, colours: dict[str, tuple[float, ...]]
) -> None:
    for name, colour in colours.items():
        mesh.materials.append(bpy.data.materials.get(f"Mould {name}") or plain_material(f"Mould {name}", colour))
    obj = bpy.data.objects.new(mesh.name, mesh)
    obj[SHOWN_MOULD_KEY] = True
    obj.matrix_world = matrix
    context.collection.objects.link(obj)


def _active_source(context: bpy.types.Context) -> _Source:
    if prosthesis := active_prosthesis(context):
        obj = prosthesis.obj
        cast, side, placement = read_cast(prosthesis)
        stale = "It has been moved, or its markers changed, since it was fitted: click Refit to Skin first."
        warnings = [stale] if prosthesis.needs_refit else []
    elif active := active_ear(context):
        obj = active.obj
        ear = read_shown_ear(*active)
        cast, side, warnings = plain_cast(ear), ear.side, []
        placement = read_frame(*active).placement @ affine(np.eye(3) / ear.size)
    else:
        raise HeraError("A mould in parts is made for a prosthesis, or for an ear that is not joined to a head.")
    if left_out := ", ".join(obj.modifiers.keys()):
        warnings.append(f"The modifiers are left out: {left_out}.")
    return _Source(obj, cast, side, placement, warnings)
