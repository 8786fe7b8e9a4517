"""Finds a place for a new ear at which nothing in the scene hides it."""

import bpy
import numpy as np
from mathutils import Vector

from ..engine.geometry.arrays import Array
from ..engine.geometry.transforms import transformed
from .ear_state import state_of

# Round the middle of a head that faces -Y: room for both of its ears, and for the eye that is framed on either.
_ROOM_MM = np.array([[-260, -90, -50], [260, 60, 70]])
_SURFACES = ("MESH", "CURVE", "SURFACE", "META", "FONT", "VOLUME")
_FORWARD_PREFERENCE = 3  # A way forward is taken unless it is this many times as long as the way up.


def free_head_centre(context: bpy.types.Context, per_mm: float) -> Vector:
    """The 3D cursor if nothing is there. Otherwise a place in front of what is or, as for a floor, above it."""
    cursor = np.array(context.scene.cursor.location)
    room = cursor + per_mm * _ROOM_MM
    obstacles = _obstacles(context)
    forward = _way_out(room, obstacles, np.array([0, -1, 0]))
    upward = _way_out(room, obstacles, np.array([0, 0, 1]))
    is_forward = np.linalg.norm(forward) <= _FORWARD_PREFERENCE * np.linalg.norm(upward)
    return Vector(cursor + (forward if is_forward else upward))


def _obstacles(context: bpy.types.Context) -> Array:
    """The (N, 2, 3) least and greatest corners of all that shows, but for ears: a pair belongs together."""
    boxes = []
    for instance in context.evaluated_depsgraph_get().object_instances:
        obj = instance.object
        owner = (instance.parent if instance.is_instance else obj).original
        if obj.type in _SURFACES and owner.visible_get() and not state_of(owner):
            corners = transformed(np.array(obj.bound_box), np.array(instance.matrix_world))
            boxes.append([corners.min(0), corners.max(0)])
    found = np.reshape(boxes, (-1, 2, 3))
    return found[np.isfinite(found).all((1, 2))]


def _way_out(room: Array, obstacles: Array, direction: Array) -> Array:
    """The shortest move along one axis after which a (2, 3) box overlaps no obstacle."""
    is_beside = (obstacles[:, 0] >= room[1]) | (obstacles[:, 1] <= room[0])
    in_lane = obstacles[~is_beside[:, direction == 0].any(1)]
    start, end = np.sort(room @ direction)
    distance = 0.0
    for near, far in sorted(np.sort(in_lane @ direction).tolist()):
        if near < end + distance:
            distance = max(distance, far - start)
    return distance * direction
