"""What an ear remembers of its reconstruction, as a custom property of its mesh."""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import bpy

FORMAT_VERSION = 1
_KEY = "hera"


@dataclass(frozen=True)
class Record:
    photo_name: str
    ears: list[dict[str, Any]]  # every ear of the photo, as in `results.jsonl`
    index: int  # which of them this is
    format_version: int = FORMAT_VERSION

    @property
    def ear(self) -> dict[str, Any]:
        return self.ears[self.index]

    def store(self, mesh: bpy.types.Mesh) -> None:
        mesh[_KEY] = json.dumps(asdict(self))


def record_of(obj: bpy.types.Object | None) -> Record | None:
    stored = obj.data.get(_KEY) if obj and isinstance(obj.data, bpy.types.Mesh) else None
    return _parse(stored) if isinstance(stored, str) else None


@lru_cache(maxsize=16)
def _parse(stored: str) -> Record | None:
    fields = json.loads(stored)
    return Record(**fields) if fields["format_version"] <= FORMAT_VERSION else None


def active_ear(context: bpy.types.Context) -> tuple[bpy.types.Object, Record] | None:
    """The active ear, or the ear whose landmark is active."""
    obj = context.view_layer.objects.active
    while obj:
        if record := record_of(obj):
            return obj, record
        obj = obj.parent
    return None


def sliders(obj: bpy.types.Object) -> dict[int, bpy.types.ShapeKey]:
    """Those of the 40 shape keys that the ear still has, by their place in the shape vector."""
    keys = obj.data.shape_keys if isinstance(obj.data, bpy.types.Mesh) else None
    numbered = (
        (key.name.removeprefix("Shape "), key)
        for key in (keys.key_blocks if keys else ())
        if key.name.startswith("Shape ")
    )
    return {int(number) - 1: key for number, key in numbered if number.isdecimal() and 1 <= int(number) <= 40}
