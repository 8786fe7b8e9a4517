"""The output formats, by the names that `--format` takes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from ..model.ear import Ear
from .gltf import write_glb
from .meshes import write_obj, write_ply, write_stl
from .preview import preview
from .pts import write_pts

MeshWriter = Callable[[Ear, Path], None]
PREVIEW_SUFFIX = ".hera.png"
MESH_WRITERS: dict[str, MeshWriter] = {"glb": write_glb, "obj": write_obj, "ply": write_ply, "stl": write_stl}


@dataclass(frozen=True)
class Format:
    suffix: str
    write: Callable[[Ear, Callable[[], Image.Image], Path], None]  # The photo is read only if it is asked for.


def mesh_format(name: str, write: MeshWriter) -> Format:
    return Format(f".{name}", lambda ear, photo, path: write(ear, path))


FORMATS = {name: mesh_format(name, write) for name, write in MESH_WRITERS.items()} | {
    "pts": Format(".pts", lambda ear, photo, path: write_pts(ear.landmarks, path)),
    "png": Format(PREVIEW_SUFFIX, lambda ear, photo, path: preview(ear, photo()).save(path, compress_level=1)),
}
