"""Joins ears to a closed head. The head gives way, so that each ear keeps its exact shape."""

from collections.abc import Mapping

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import Delaunay, cKDTree
from scipy.spatial.distance import cdist

from ...errors import HeraError
from ...geometry.arrays import Array, smoothstep
from ...geometry.camera import Side
from ...geometry.hinges import is_closed
from ...geometry.loops import inverse_distance_weights
from ...geometry.mesh import boundary_loops
from ...geometry.stitching import stitch_by_least_cost
from ...heads.grafting.opening import cut
from ...inputs.scan import Scan
from .bare_head import BareHead, as_polygons
from .blocked import BlockedEar

_SKIN_BAND_MM = 8  # round the opening, which shows how the skin would run across it
_SKIN_SMOOTHING = 30  # of the thin-plate spline
_GIVING_WAY_MM = 25  # from the opening, within which the head moves towards the rim
_CLEARANCE_MM = 1.0  # between the pinna and the skin under it
_DISH_RADIUS_MM = 4.0
_DISH_SLOPE = 0.8
_NO_OLD_EAR = np.zeros((0, 3))


def joined(bare: BareHead, ears: Mapping[Side, BlockedEar]) -> Scan:
    head = bare.mesh
    for side, ear in ears.items():
        head = _with_ear(head, ear, bare.placements[side], bare.old_ears.get(side, _NO_OLD_EAR))
        if not is_closed(head.triangles):
            raise HeraError(f"The {side} ear cannot be joined to the head. Undo any edit that has torn its mesh.")
    return head


def _with_ear(head: Scan, ear: BlockedEar, placement: Array, old_ear: Array) -> Scan:
    """`placement` takes the ear, and the (N, 3) outline of any that it replaces, to the head."""
    head = head.moved(np.linalg.inv(placement))
    rim_points = ear.mesh.vertices[ear.rim]
    is_kept = np.ones(len(head.triangles), bool)
    is_kept[cut(as_polygons(head), np.vstack([rim_points, old_ear])).removed] = False
    head = head.part(is_kept)
    border = max(boundary_loops(head.triangles), key=len)[::-1]  # anticlockwise
    vertices = _giving_way(head.vertices, border, rim_points, ear.pinna)

    first = len(vertices)  # of the ear's
    seam = stitch_by_least_cost(first + ear.rim, rim_points, border, vertices[border])
    triangles = np.vstack([head.triangles, seam, first + ear.mesh.triangles])
    return Scan(np.vstack([vertices, ear.mesh.vertices]), triangles).moved(placement)


def _giving_way(vertices: Array, border: Array, rim_points: Array, pinna: Array) -> Array:
    """Move the head in or out round its opening, so that its skin runs into the rim, and clears the pinna."""
    distances, _ = cKDTree(vertices[border]).query(vertices, distance_upper_bound=_GIVING_WAY_MM)
    skin = vertices[distances < _SKIN_BAND_MM]
    skin_height = RBFInterpolator(skin[:, :2], skin[:, 2], smoothing=_SKIN_SMOOTHING)
    gaps = rim_points[:, 2] - skin_height(rim_points[:, :2])

    near = np.flatnonzero(np.isfinite(distances))
    lifts = inverse_distance_weights(vertices[near] * [1, 1, 0], rim_points * [1, 1, 0]) @ gaps
    raised = vertices.copy()
    raised[near, 2] += smoothstep(_GIVING_WAY_MM, 0, distances[near]) * lifts

    overhang = pinna[Delaunay(rim_points[:, :2]).find_simplex(pinna[:, :2]) < 0]
    # Under each point of the overhang, the skin must stay below a dish with a flat bottom.
    rises = _DISH_SLOPE * np.maximum(cdist(raised[near, :2], overhang[:, :2]) - _DISH_RADIUS_MM, 0)
    ceilings = np.min(overhang[:, 2] - _CLEARANCE_MM + rises, axis=1, initial=np.inf)
    raised[near, 2] = np.minimum(raised[near, 2], ceilings)
    return raised
