"""Writes an ear of the scene to a file, as the viewport shows it but without its modifiers."""

from pathlib import Path

import bpy

from ..engine.files import write_whole
from ..engine.outputs.asset import Asset
from ..engine.outputs.formats import MESH_FORMATS
from ..engine.outputs.table import measures_csv
from .ear_state import EarState
from .files import fbx
from .material import skin_of
from .object_to_ear import read_shown_ear
from .textures import shown_skin
from .uv_maps import with_shown_uvs

_FORMATS_WITH_UVS = ("glb", "fbx", "obj")


def export_ear(obj: bpy.types.Object, state: EarState, path: Path, format_name: str) -> None:
    """`format_name` is "csv", "fbx" or one of the engine's `MESH_FORMATS`."""
    ear = read_shown_ear(obj, state)
    if format_name in _FORMATS_WITH_UVS:
        ear = with_shown_uvs(ear, obj, state)
    asset = Asset(ear, make_skin=lambda: shown_skin(skin_of(obj)))
    path.parent.mkdir(parents=True, exist_ok=True)
    if format_name == "csv":
        measures = asset.ear.measures_record()
        # An ear that is read back does not know whether it came from a photo or a scan.
        measures["estimated"] = state.record["estimated"]
        write_whole(path, measures_csv([(state.views[0].name, measures)]))
    elif format_name == "fbx":
        write_whole(path, fbx(asset))
    else:
        mesh_format = MESH_FORMATS[format_name]
        write_whole(path, mesh_format.content(asset))
        for name, content in mesh_format.companions(asset).items():
            write_whole(path.with_name(name), content)
