"""Writes ears of the scene to a file, as the viewport shows them but without modifiers."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import bpy

from ..engine.ear.ear import Ear
from ..engine.errors import HeraError
from ..engine.files import write_whole
from ..engine.outputs.asset import Asset
from ..engine.outputs.formats import MESH_FORMATS
from ..engine.outputs.table import measures_csv
from ..engine.outputs.two_ears import as_one_mesh, in_a_row
from .ear_state import EarState
from .files import fbx
from .head_files import HEAD_FORMATS, head_file
from .joined_ears import pinna_material, read_joined_ear
from .joined_state import chosen_sides
from .material import skin_of
from .object_to_ear import read_shown_ear
from .textures import shown_skin
from .uv_maps import with_shown_uvs

_FORMATS_WITH_UVS = ("glb", "fbx", "obj")
_SOLIDS = ("solid", "mould")


class _Shown(NamedTuple):
    ear: Ear
    state: EarState
    material: bpy.types.Material | None

    @property
    def asset(self) -> Asset:
        return Asset(self.ear, make_skin=lambda: shown_skin(self.material))


def export_ear(obj: bpy.types.Object, state: EarState, path: Path, format_name: str) -> None:
    """`format_name` is "csv", "fbx" or one of the engine's `MESH_FORMATS`."""
    ear = read_shown_ear(obj, state)
    if format_name in _FORMATS_WITH_UVS:
        ear = with_shown_uvs(ear, obj, state)
    _write([_Shown(ear, state, skin_of(obj))], path, format_name)


def export_joined(head: bpy.types.Object, path: Path, format_name: str) -> None:
    """Write the chosen ear alone. With both chosen, glTF and FBX take the whole head, and the others both ears."""
    if head.hera.side == "BOTH" and format_name in HEAD_FORMATS:  # type: ignore[attr-defined]
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, head_file(head, format_name))
        return
    ears = [_Shown(*read_joined_ear(head, side), pinna_material(head, side)) for side in chosen_sides(head)]
    if not ears:
        raise HeraError(f"{head.name} has been given no ear on that side.")
    _write(ears, path, format_name)


def _write(ears: Sequence[_Shown], path: Path, format_name: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if format_name == "csv":
        # An ear that is read back does not know whether it came from a photo or a scan.
        rows = [
            (state.views[0].name, ear.measures_record() | {"estimated": state.record["estimated"]})
            for ear, state, _ in ears
        ]
        write_whole(path, measures_csv(rows))
    elif len(ears) > 1 and format_name in _SOLIDS:
        write_whole(path, in_a_row(*(MESH_FORMATS[format_name].content(each.asset) for each in ears)))
    elif format_name == "fbx":
        write_whole(path, fbx(ears[0].asset))
    else:
        asset = as_one_mesh(*(each.asset for each in ears)) if len(ears) > 1 else ears[0].asset
        mesh_format = MESH_FORMATS[format_name]
        write_whole(path, mesh_format.content(asset))
        for name, content in mesh_format.companions(asset).items():
            write_whole(path.with_name(name), content)
