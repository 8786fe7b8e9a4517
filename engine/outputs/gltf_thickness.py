"""Adds thickness maps to a GLB that Blender wrote. Its exporter has no way to know of them."""

import json
import struct

from .gltf_buffer import Buffer, container
from .gltf_material import translucency
from .skin import THICKEST_MM

_JSON_START = 20  # bytes; its length is in the 4 that start at 12
_CHUNK_HEADER_BYTES = 8


def with_thickness(glb: bytes, jpegs: dict[str, bytes], per_mm: float) -> bytes:
    """`jpegs` has a map for each of some materials' names. `per_mm` is in the mesh's own units."""
    (json_length,) = struct.unpack_from("<I", glb, 12)
    document = json.loads(glb[_JSON_START : _JSON_START + json_length])
    buffer = Buffer()
    buffer.content += glb[_JSON_START + json_length + _CHUNK_HEADER_BYTES :]
    buffer.buffer_views = document["bufferViews"]
    buffer.accessors = document["accessors"]
    for material in document.get("materials", []):
        if jpeg := jpegs.get(material["name"]):
            images = document.setdefault("images", [])
            images.append(
                {"name": "Ear Thickness", "bufferView": buffer.add_buffer_view(jpeg), "mimeType": "image/jpeg"}
            )
            textures = document.setdefault("textures", [])
            textures.append({"source": len(images) - 1})
            extensions = translucency({"index": len(textures) - 1})
            extensions["KHR_materials_volume"]["thicknessFactor"] = THICKEST_MM * per_mm
            material["doubleSided"] = False  # A volume has an inside.
            material.setdefault("extensions", {}).update(extensions)
            document["extensionsUsed"] = sorted({*document.get("extensionsUsed", []), *extensions})
    return container(document, buffer)
