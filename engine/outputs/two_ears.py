"""Puts a head's two ears into one file."""

from dataclasses import replace

import numpy as np
from PIL import Image

from ..ear.detail import Detail
from ..ear.frames import canal_position, model_to_head
from ..geometry.arrays import Array
from ..geometry.mesh import rewound, triangulate
from .asset import Asset
from .skin import Skin

_STL_HEADER = b"HERA ears, mm".ljust(80)
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_GAP_MM = 5


def as_one_mesh(first: Asset, second: Asset) -> Asset:
    """Both ears at their places in the head frame, with their colour maps side by side. It has no sliders."""
    ear, other = first.ear, second.ear
    points = (np.vstack([ear.vertices, other.vertices]) - canal_position(ear.side)) @ model_to_head(ear.side)
    faces = [ear.mesh.faces, len(ear.vertices) + rewound(other.mesh.faces)]
    if faces[0].shape[1] != faces[1].shape[1]:
        faces = [triangulate(each) for each in faces]
    uvs = np.vstack([ear.mesh.uvs, other.mesh.uvs + np.array([1, 0])]) / [2, 1]
    both = replace(
        ear,
        mesh=replace(ear.mesh, rest=points, faces=np.vstack(faces), uvs=uvs),
        modes=np.zeros((len(ear.modes), *points.shape), np.float32),
        detail=Detail.none(),
        named_values={},
        colours=np.vstack([ear.colours, other.colours]),
        size=1.0,
    )
    return Asset(both, make_skin=lambda: _side_by_side(first.skin, second.skin))


def in_a_row(first: bytes, second: bytes) -> bytes:
    """Join two binary STLs, with the second moved along x until it is clear of the first, as on a printer's bed."""
    parts = [np.frombuffer(file, _STL_FACET, offset=len(_STL_HEADER) + 4).copy() for file in (first, second)]
    first_x: Array = parts[0]["corners"][..., 0]
    second_x: Array = parts[1]["corners"][..., 0]
    second_x += first_x.max() + _GAP_MM - second_x.min()
    facets = np.concatenate(parts)
    return _STL_HEADER + len(facets).to_bytes(4, "little") + facets.tobytes()


def _side_by_side(first: Skin | None, second: Skin | None) -> Skin | None:
    if first is None or second is None:
        return None
    width, height = first.colour.size
    picture = Image.new("RGB", (2 * width, height))
    picture.paste(first.colour)
    picture.paste(second.colour.resize((width, height)), (width, 0))
    return Skin(picture)
