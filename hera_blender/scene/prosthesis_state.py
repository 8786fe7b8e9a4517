"""What a prosthesis's mesh remembers, and the markers of its recesses, which are empties parented to the head."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy

FORMAT_VERSION = 1
_STATE_KEY = "hera prosthesis"
_EAR_KEY = "hera healthy ear"
_HEAD_KEY = "hera head"
# A marker's custom properties, which the panel shows under these names.
DIAMETER_KEY = "Diameter (mm)"
DEPTH_KEY = "Depth (mm)"
SHOWN_MOULD_KEY = "hera mould"  # marks the objects of an opened mould
_SAME_POSE = 1e-3  # in mm, and in radians


@dataclass(frozen=True, kw_only=True)
class ProsthesisState:
    per_mm: float  # the world's units in one mm, when it was fitted
    fitted_to: list[float]  # its `_circumstances` then
    format_version: int = FORMAT_VERSION


class Prosthesis(NamedTuple):
    obj: bpy.types.Object
    state: ProsthesisState

    @property
    def healthy_ear(self) -> bpy.types.Object | None:
        return self.obj.data.get(_EAR_KEY)

    @property
    def head(self) -> bpy.types.Object | None:
        return self.obj.data.get(_HEAD_KEY)

    @property
    def needs_refit(self) -> bool:
        """Say whether it has been moved on its head since it was fitted, or a marker has been changed."""
        if self.head is None:
            return False
        now = _circumstances(self.obj, self.head, self.state.per_mm)
        then = self.state.fitted_to
        return len(now) != len(then) or any(abs(new - old) > _SAME_POSE for new, old in zip(now, then, strict=True))


def store_fit(obj: bpy.types.Object, healthy_ear: bpy.types.Object, head: bpy.types.Object, per_mm: float) -> None:
    state = ProsthesisState(per_mm=per_mm, fitted_to=_circumstances(obj, head, per_mm))
    obj.data[_STATE_KEY] = json.dumps(vars(state))
    obj.data[_EAR_KEY] = healthy_ear
    obj.data[_HEAD_KEY] = head


def prosthesis_of(obj: bpy.types.Object | None) -> Prosthesis | None:
    """Any other object gives None, and so does a prosthesis whose state is newer or damaged."""
    if not obj or not isinstance(obj.data, bpy.types.Mesh) or obj.data.get(_STATE_KEY) is None:
        return None
    try:
        state = ProsthesisState(**json.loads(obj.data[_STATE_KEY]))
    except (ValueError, TypeError):
        return None
    return Prosthesis(obj, state) if state.format_version <= FORMAT_VERSION else None


def active_prosthesis(context: bpy.types.Context) -> Prosthesis | None:
    """Find the active prosthesis or, if a marker is active, the nearest that shows on its head."""
    active = context.view_layer.objects.active
    if not active or not is_marker(active):
        return prosthesis_of(active)
    shown = filter(None, map(prosthesis_of, context.visible_objects))
    on_head = [each for each in shown if each.head == active.parent]
    place = active.matrix_world.translation
    return min(on_head, key=lambda each: (each.obj.matrix_world.translation - place).length, default=None)


def is_marker(obj: bpy.types.Object) -> bool:
    return obj.type == "EMPTY" and {DIAMETER_KEY, DEPTH_KEY} <= set(obj.keys())


def markers_on(head: bpy.types.Object) -> list[Any]:
    return [child for child in head.children if is_marker(child) and child.users_scene]


def shown_mould(context: bpy.types.Context) -> list[bpy.types.Object]:
    return [obj for obj in context.scene.objects if obj.get(SHOWN_MOULD_KEY)]


def _circumstances(obj: bpy.types.Object, head: bpy.types.Object, per_mm: float) -> list[float]:
    """The head's pose and its markers as a prosthesis sees them, in its own mm."""
    from_world = obj.matrix_world.inverted_safe()
    place, turn, _ = (from_world @ head.matrix_world).decompose()
    numbers = [*(place / per_mm)[:], *(value for row in turn.to_matrix()[:] for value in row[:])]
    for marker in markers_on(head):
        place = from_world @ marker.matrix_world.translation
        numbers += [*(place / per_mm)[:], marker[DIAMETER_KEY], marker[DEPTH_KEY]]
    return numbers
