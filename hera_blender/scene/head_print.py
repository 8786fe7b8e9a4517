"""A fingerprint of a head, which tells whether the user has worked on it since it was given ears."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..engine.geometry.arrays import Array
from .arrays import corner_vertices, read_floats
from .attributes import read_attributes
from .sliders import keys_of

_PLAIN_TYPES = ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING")
_OF_THE_INTERFACE = ("show_expanded", "is_active")


def fingerprint(head: Any) -> str:
    checksum = zlib.crc32(repr(_settings(head)).encode())
    for array in _arrays(head):
        checksum = zlib.crc32(np.ascontiguousarray(array).tobytes(), checksum)
    return f"{checksum:08x}"


def _arrays(head: Any) -> Iterator[Array]:
    mesh = head.data
    yield np.array(head.matrix_basis)
    yield read_floats(mesh.vertices, "co", 3)
    yield corner_vertices(mesh)
    for _, attribute in sorted(read_attributes(mesh).items()):
        yield attribute.values
    for key in keys_of(head):
        yield read_floats(key.points, "co", 3)
    if head.vertex_groups:
        yield np.fromiter((each.group + each.weight for vertex in mesh.vertices for each in vertex.groups), float)


def _settings(head: Any) -> list[Any]:
    return [
        [key.name for key in keys_of(head)],
        head.vertex_groups.keys(),
        [slot.name for slot in head.material_slots],
        head.parent and head.parent.name,
        [_values_of(each) for each in (*head.modifiers, *head.constraints)],
    ]


def _values_of(settings: Any) -> list[Any]:
    """List the numbers, choices and names that a user can set on a modifier or a constraint."""
    values = []
    for each in settings.bl_rna.properties:
        value = getattr(settings, each.identifier)
        if each.is_readonly or each.identifier in _OF_THE_INTERFACE:
            continue
        if each.type == "POINTER":
            values.append(getattr(value, "name", None))
        elif each.type in _PLAIN_TYPES:
            values.append(sorted(value) if isinstance(value, set) else np.array(value).tolist())
    return values
