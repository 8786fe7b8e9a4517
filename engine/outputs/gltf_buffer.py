"""The binary side of a GLB file."""

import json
import struct
from typing import Any

import numpy as np

from ..geometry.arrays import Array

Json = dict[str, Any]

# OpenGL's constants, which glTF uses.
_FLOAT = 5126
_UNSIGNED_SHORT = 5123
_UNSIGNED_INT = 5125
_ARRAY_BUFFER = 34962
_ELEMENT_ARRAY_BUFFER = 34963

_DENSEST_SPARSE = 0.85  # the share of the rows beyond which their indices cost more than they save
_RESTART_SHORT = 65535  # It is no index: it would start a new strip.
_ALIGNMENT = 4  # bytes
_HEADER_BYTES = 12


class Buffer:
    """The file's binary chunk, with the buffer views and accessors that describe it. Each `add` returns an index."""

    def __init__(self) -> None:
        self.content = bytearray()
        self.buffer_views: list[Json] = []
        self.accessors: list[Json] = []

    def add_buffer_view(self, content: bytes, **fields: int) -> int:
        self.buffer_views.append({"buffer": 0, "byteOffset": len(self.content), "byteLength": len(content), **fields})
        self.content += _aligned(content, b"\0")
        return len(self.buffer_views) - 1

    def add_indices(self, triangles: Array) -> int:
        indices = self._add_integers(triangles, target=_ELEMENT_ARRAY_BUFFER)
        return self._add_accessor(**indices, count=triangles.size, type="SCALAR")

    def add_attribute(self, values: Array) -> int:
        """Add (V, C) values, a row for each vertex."""
        buffer_view = self.add_buffer_view(values.astype("<f4").tobytes(), target=_ARRAY_BUFFER)
        return self._add_accessor(bufferView=buffer_view, **_vector_fields(values))

    def add_changes(self, changes: Array) -> int:
        """Add a morph target's (V, 3) changes. If many rows are zero, only the others are stored."""
        changed = np.flatnonzero(
            (changes[:, 0] != 0) | (changes[:, 1] != 0) | (changes[:, 2] != 0)
        )  # faster than `any`
        if len(changed) > _DENSEST_SPARSE * len(changes):
            return self.add_attribute(changes)
        fields = _vector_fields(changes)
        if len(changed):
            fields["sparse"] = {
                "count": len(changed),
                "indices": self._add_integers(changed),
                "values": {"bufferView": self.add_buffer_view(changes[changed].astype("<f4").tobytes())},
            }
        return self._add_accessor(**fields)

    def _add_integers(self, integers: Array, **fields: int) -> Json:
        dtype, component_type = ("<u2", _UNSIGNED_SHORT) if integers.max() < _RESTART_SHORT else ("<u4", _UNSIGNED_INT)
        buffer_view = self.add_buffer_view(integers.astype(dtype).tobytes(), **fields)
        return {"bufferView": buffer_view, "componentType": component_type}

    def _add_accessor(self, **fields: object) -> int:
        self.accessors.append(fields)
        return len(self.accessors) - 1


def _vector_fields(values: Array) -> Json:
    """Describe (V, C) values as an accessor does."""
    columns = np.ascontiguousarray(values.T, "<f4")  # Their least and greatest are found faster this way round.
    return {
        "count": len(values),
        "componentType": _FLOAT,
        "type": f"VEC{len(columns)}",
        "min": columns.min(1).tolist(),
        "max": columns.max(1).tolist(),
    }


def container(document: Json, buffer: Buffer) -> bytes:
    """A GLB file is a header, a chunk of JSON and a binary chunk."""
    document = document | {
        "buffers": [{"byteLength": len(buffer.content)}],
        "bufferViews": buffer.buffer_views,
        "accessors": buffer.accessors,
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = _chunk(b"JSON", _aligned(text, b" ")) + _chunk(b"BIN\0", buffer.content)
    return struct.pack("<4sII", b"glTF", 2, _HEADER_BYTES + len(chunks)) + chunks


def _chunk(kind: bytes, content: bytes | bytearray) -> bytes:
    return struct.pack("<I4s", len(content), kind) + content


def _aligned(content: bytes, padding: bytes) -> bytes:
    return content + padding * (-len(content) % _ALIGNMENT)
