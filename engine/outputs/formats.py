"""Every export format is listed here, under the name that `--format` takes.

To add one, write a function that returns the file's bytes, as `meshes.ply` does, and give it a line in `MESH_FORMATS`
or `VIEW_FORMATS`. The command line, its help, the worker and the batch's file names all follow from these tables.
Describe the format in docs/command-line.md. For a button in Blender too, add a mesh format's name, in capitals, to
`FORMATS` in hera_blender/operators/export.py, and draw it in a panel.
"""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from ..ear.ear import Ear
from ..inputs.pts import pts_text
from ..inputs.suffixes import PREVIEW_SUFFIX
from .asset import Asset
from .gltf import glb
from .meshes import mould_stl, obj, obj_companions, open_stl, ply, solid_stl
from .preview import preview
from .skin import encoded

ReadPhoto = Callable[[], Image.Image]  # Decoding a large photo takes longer than a quick fit, so it waits to be asked.


@dataclass(frozen=True)
class MeshFormat:
    """A file of the 3D ear. It is written once for an ear, whether that came from photos or from a scan."""

    suffix: str
    content: Callable[[Asset], bytes]
    # Further files that it refers to, by name. Ears share a folder, so each name must follow from its content.
    companions: Callable[[Asset], dict[str, bytes]] = lambda asset: {}


@dataclass(frozen=True)
class ViewFormat:
    """A file of the ear as it lies in one photo. It is written for each photo, and never for a scan."""

    suffix: str
    content: Callable[[Ear, ReadPhoto], bytes]


def _landmarks_pts(ear: Ear, read: ReadPhoto) -> bytes:
    return pts_text(ear.landmarks).encode()


def _preview_png(ear: Ear, read: ReadPhoto) -> bytes:
    return encoded(preview(ear, read()), "PNG", compress_level=1)


MESH_FORMATS = {
    "glb": MeshFormat(".glb", glb),
    "obj": MeshFormat(".obj", obj, companions=obj_companions),
    "ply": MeshFormat(".ply", ply),
    "stl": MeshFormat(".stl", open_stl),
    "solid": MeshFormat(".solid.stl", solid_stl),
    "mould": MeshFormat(".mould.stl", mould_stl),
}
VIEW_FORMATS = {
    "pts": ViewFormat(".pts", _landmarks_pts),
    "png": ViewFormat(PREVIEW_SUFFIX, _preview_png),
}
# It holds both of a person's ears, so it is made after the others, by jobs/worker/hrtf_heads.py.
HEAD_FORMAT = "hrtf-head"
# Only Blender can write these, so hera_blender/command_line.py brings their functions.
BLENDER_FORMATS = ("blend", "fbx")

FORMATS_FOR_PHOTOS = (*MESH_FORMATS, *VIEW_FORMATS, HEAD_FORMAT, *BLENDER_FORMATS)
FORMATS_FOR_SCANS = (*MESH_FORMATS, HEAD_FORMAT, *BLENDER_FORMATS)
SUFFIXES = {
    **{name: each.suffix for name, each in MESH_FORMATS.items()},
    **{name: each.suffix for name, each in VIEW_FORMATS.items()},
    HEAD_FORMAT: f".{HEAD_FORMAT}.ply",
    **{name: f".{name}" for name in BLENDER_FORMATS},
}
