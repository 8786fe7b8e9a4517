"""Gives the blend shapes of an FBX file their normals. Blender's exporter writes zeros, or none.

The file is read and written again with that exporter's own modules.
"""

import array
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.geometry.arrays import Array
from ..engine.geometry.morph_normals import normal_changes

# For each of FBX's type codes, the method of the exporter's element that adds such a value.
_ADDERS = {
    "B": "add_bool", "C": "add_char", "Z": "add_int8", "Y": "add_int16", "I": "add_int32", "L": "add_int64",
    "F": "add_float32", "D": "add_float64", "R": "add_bytes", "S": "add_string", "b": "add_bool_array",
    "c": "add_byte_array", "i": "add_int32_array", "l": "add_int64_array", "f": "add_float32_array",
    "d": "add_float64_array",
}  # fmt: skip


def add_shape_normals(path: Path, faces: Array) -> None:
    """The file must hold one mesh, with these (F, K) faces."""
    from io_scene_fbx import encode_bin, parse_fbx  # type: ignore[import-not-found]

    root, version = parse_fbx.parse(str(path))
    geometries = [each for each in _child(root, b"Objects").elems if each.id == b"Geometry"]
    (mesh,) = (each for each in geometries if each.props[-1] == b"Mesh")
    vertices = _values(mesh, b"Vertices").reshape(-1, 3)
    shapes = [each for each in geometries if each.props[-1] == b"Shape"]
    moves = np.zeros((len(shapes), *vertices.shape))
    for shape, move in zip(shapes, moves, strict=True):
        move[_values(shape, b"Indexes")] = _values(shape, b"Vertices").reshape(-1, 3)
    for shape, of_all in zip(shapes, normal_changes(vertices, faces, moves), strict=True):
        changes = of_all[_values(shape, b"Indexes")].astype(float)
        written = parse_fbx.FBXElem(b"Normals", [array.array("d", changes.tobytes())], b"d", [])
        shape.elems[:] = [*(each for each in shape.elems if each.id != b"Normals"), written]
    encode_bin.write(str(path), _for_writing(root, encode_bin.FBXElem), version)


def _child(element: Any, name: bytes) -> Any:
    return next(child for child in element.elems if child.id == name)


def _values(element: Any, name: bytes) -> Array:
    return np.array(_child(element, name).props[0])


def _for_writing(parsed: Any, element_class: type) -> Any:
    element = element_class(parsed.id)
    for code, value in zip(parsed.props_type, parsed.props, strict=True):
        getattr(element, _ADDERS[chr(code)])(value)
    element.elems += [_for_writing(child, element_class) for child in parsed.elems]
    return element
