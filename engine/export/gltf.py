"""Binary glTF 2.0, in metres with Y up, the 40 shape values as morph targets."""

import json
import struct
from pathlib import Path
from typing import Any

from ..geometry.arrays import Array, srgb_to_linear
from ..geometry.mesh import triangulate, vertex_normals
from ..model.ear import Ear
from ..model.ear_model import SHAPE_NAMES
from ..model.frames import HEAD_TO_GLTF

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


def write_glb(ear: Ear, path: Path) -> None:
    """The base mesh is this ear, so that viewers without morphing show it too. Each target adds one SD."""
    binary = bytearray()
    views: list[dict[str, Any]] = []
    accessors: list[dict[str, Any]] = []

    def store(array: Array) -> int:
        is_index = array.ndim == 1
        packed = array.astype("<u4" if is_index else "<f4")
        target = _INDEX_BUFFER if is_index else _VERTEX_BUFFER
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": packed.nbytes, "target": target})
        binary.extend(packed.tobytes())
        accessor = {
            "bufferView": len(views) - 1,
            "count": len(packed),
            "componentType": _UNSIGNED_INT,
            "type": "SCALAR",
        }
        if not is_index:
            accessor |= {"componentType": _FLOAT, "type": f"VEC{packed.shape[1]}"}
            accessor |= {"min": packed.min(0).tolist(), "max": packed.max(0).tolist()}
        accessors.append(accessor)
        return len(accessors) - 1

    to_metres, triangles = HEAD_TO_GLTF.T / 1000, triangulate(ear.faces)
    primitive = {
        "attributes": {
            "POSITION": store(ear.vertices @ to_metres),
            "NORMAL": store(vertex_normals(ear.vertices @ HEAD_TO_GLTF.T, triangles)),
            "TEXCOORD_0": store(ear.model.uvs * [1, -1] + [0, 1]),
            "COLOR_0": store(srgb_to_linear(ear.colours)),
        },
        "indices": store(triangles.ravel()),
        "targets": [{"POSITION": store(mode)} for mode in ear.modes @ to_metres],
        "material": 0,
    }
    name = f"Ear {ear.side}"
    document = {
        "asset": {"version": "2.0", "generator": "HERA"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": name, "mesh": 0}],
        "meshes": [{"name": name, "primitives": [primitive], "extras": {"targetNames": SHAPE_NAMES}}],
        "materials": [
            {
                "name": "Skin",
                "doubleSided": True,
                "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.55},
            }
        ],
        "buffers": [{"byteLength": len(binary)}],
        "bufferViews": views,
        "accessors": accessors,
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
