"""Finds where an ear passes through itself or doubles back, and eases its cage until it does not."""

import numpy as np

from ..geometry.arrays import Array, row_dots, squared_distances, unit
from ..geometry.intersections import crossing_triangles, touching_spheres
from ..geometry.mesh import face_normals
from .cage import Cage

_MOST_ROUNDS = 24
_SHARPEST_CREASE = -0.5  # the cosine between neighbouring triangles' normals, beyond which they are folded over
_CREASE_MARGIN = 0.1  # so that rounding the result does not bring a crease back
_WIDEST_SHEET = np.radians(150)  # between two normals. A small sheet must turn right round to meet itself.
_FIRST_RADIUS_MM = 1.5
_ROUNDS_TO_DOUBLE_RADIUS = 5
_EASING = 0.4  # the share of the way to the smoothed moves that one round goes
_LEAST_NEARNESS = 0.02


def folded_vertices(cage: Cage, surface: Array, margin: float = 0.0) -> Array:
    """The vertices at which a (V, 3) surface passes through itself or doubles back."""
    triangles = cage.fine_triangles
    normals = unit(face_normals(surface, triangles))
    cosines = row_dots(*normals.take(cage.fine_neighbours.T, 0))
    creased = cage.fine_neighbours[cosines < _SHARPEST_CREASE + margin]
    suspects = triangles[_may_cross(cage, surface, normals)]
    return np.unique(np.r_[triangles[creased], suspects[crossing_triangles(surface, suspects)]])


def _may_cross(cage: Cage, surface: Array, normals: Array) -> Array:
    """The triangles that are worth testing one by one, judged by the patches that the cage's faces have become.

    Two patches cannot cross if they are apart along some axis. Nor can two near neighbours that face much the same way.
    """
    count = len(cage.faces)
    points = surface.take(cage.patch_vertices, 0)  # (F, P, 3)
    centres = points.mean(1)
    radii = np.linalg.norm(points - centres[:, None], axis=2).max(1)
    first, second = touching_spheres(centres, radii).T

    normals = normals.reshape(count, -1, 3)
    facing = unit(normals.sum(1))
    spread = np.arccos(np.einsum("ftc,fc->ft", normals, facing).min(1).clip(-1, 1))
    turn = np.arccos(row_dots(facing[first], facing[second]).clip(-1, 1))
    is_one_sheet = cage.are_near_faces[first, second] & (turn + spread[first] + spread[second] < _WIDEST_SHEET)
    first, second = first[~is_one_sheet], second[~is_one_sheet]

    axes = np.stack([facing[first], facing[second], centres[first] - centres[second]], 2)  # (N, 3, axis)
    along_first, along_second = ((points[patches] @ axes).transpose(1, 0, 2).copy() for patches in (first, second))
    is_apart = ((along_first.min(0) > along_second.max(0)) | (along_second.min(0) > along_first.max(0))).any(1)
    is_suspect = np.zeros(count, bool)
    is_suspect[np.r_[first[~is_apart], second[~is_apart]]] = True
    is_suspect |= 2 * spread >= _WIDEST_SHEET
    return np.flatnonzero(is_suspect.repeat(normals.shape[1]))


def untangled(cage: Cage, points: Array, sound: Array) -> Array:
    """The (C, 3) cage `points` without its folds. Round each, it takes on the shape of `sound`, which has none."""
    moves = points - sound
    for attempt in range(_MOST_ROUNDS):
        folded = folded_vertices(cage, cage.subdivided(sound + moves), _CREASE_MARGIN)
        if len(folded) == 0:
            break
        radius = _FIRST_RADIUS_MM * (1 + attempt / _ROUNDS_TO_DOUBLE_RADIUS)
        moves = eased_moves(cage, moves, sound, folded, radius)
    return sound + moves


def eased_moves(cage: Cage, moves: Array, points: Array, vertices: Array, radius: float) -> Array:
    """Smooth (..., C, 3) moves of the cage `points`, within about `radius` mm of some vertices of the ear."""
    sites = cage.subdivided(points)[vertices]
    nearness = np.exp(-squared_distances(points, sites).min(1) / (2 * radius**2))
    near = np.flatnonzero(nearness > _LEAST_NEARNESS)
    # Averaged over space, the two sides of a thin part or a narrow gap move as one.
    kernel = np.exp(-squared_distances(points[near], points) / (2 * radius**2))
    smooth = kernel / kernel.sum(1, keepdims=True) @ moves
    eased = moves.copy()
    eased[..., near, :] += _EASING * nearness[near, None] * (smooth - moves[..., near, :])
    return eased
