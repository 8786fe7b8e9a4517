"""What a head remembers of the ears that were joined to it, as JSON in a custom property of its mesh.

The fields of `JoinedState` and `JoinedEar` are the JSON's keys, so renaming one would break users' saved files. A head
that release 0.1 joined has no state: it is a plain mesh with sliders.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import bpy

Side = Literal["left", "right"]  # The engine's own cannot be imported without NumPy.

FORMAT_VERSION = 1
SIDES: tuple[Side, Side] = ("left", "right")
_STATE_KEY = "hera joined"


@dataclass(frozen=True, kw_only=True)
class JoinedEar:
    ear_state: str  # the JSON of the `EarState` of the ear that was joined
    is_measured: bool
    to_object: list[list[float]]  # 4 x 4, from the ear's model frame to the mesh's coordinates, when it was joined
    size: float  # the real mm in one of that frame's, when it was joined


@dataclass(frozen=True, kw_only=True)
class JoinedState:
    ears: dict[Side, JoinedEar]
    key_suffix: str = ""  # sets the ears' keys apart from any of the head's own that have their names
    original_name: str = ""  # of the head that this one is a copy of
    original_print: str = ""  # and its fingerprint at the time
    format_version: int = FORMAT_VERSION

    def store(self, mesh: bpy.types.Mesh) -> None:
        mesh[_STATE_KEY] = json.dumps(self, default=vars)


def joined_state_of(obj: bpy.types.Object | None) -> JoinedState | None:
    """Read a joined head's state. Any other object has none."""
    if not obj or not isinstance(obj.data, bpy.types.Mesh):
        return None
    stored = obj.data.get(_STATE_KEY)
    return _parse(stored) if isinstance(stored, str) else None


def active_head(context: bpy.types.Context) -> Any:
    """The active object, if it is a head that ears were joined to."""
    obj = context.view_layer.objects.active
    return obj if joined_state_of(obj) else None


def chosen_sides(obj: Any) -> list[Side]:
    """List the ears that a joined head's sliders, measures and exports are for. Any other object has none."""
    state = joined_state_of(obj)
    if state is None:
        return []
    return [side for side in SIDES if side in state.ears and obj.hera.side in ("BOTH", side.upper())]


@lru_cache(maxsize=16)
def _parse(stored: str) -> JoinedState | None:
    """A newer or a damaged state gives None."""
    try:
        fields = json.loads(stored)
        fields["ears"] = {side: JoinedEar(**ear) for side, ear in fields["ears"].items()}
        state = JoinedState(**fields)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return state if state.format_version <= FORMAT_VERSION else None
