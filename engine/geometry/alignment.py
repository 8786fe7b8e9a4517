"""Lays points on a surface by robust point-to-plane ICP."""

from collections.abc import Callable, Iterable

import numpy as np
import numpy.typing as npt
from scipy.spatial.transform import Rotation

from .arrays import Array, row_dots
from .transforms import affine, transformed

_LEAST_STIFFNESS = 1e-9


def rigid_fit(
    points: Array,
    matches: Callable[[Array], tuple[Array, Array]],
    tolerances: Iterable[float],
    stiffness: npt.ArrayLike = 0,
) -> Array:
    """The rigid 4 x 4 move that lays (N, 3) points on a surface, in one round for each tolerance.

    `matches` gives the surface's point and unit normal for each point. Matches much farther than a tolerance hardly
    count. `stiffness` weighs the squares of the rotation vector (3) and the shift (3) against the mean squared miss.
    """
    prior = np.diag(np.broadcast_to(stiffness, 6) + _LEAST_STIFFNESS)
    total = np.zeros(6)
    move = np.eye(4)
    for tolerance in tolerances:
        moved = transformed(points, move)
        targets, normals = matches(moved)
        offsets = targets - moved
        weights = 1 / (1 + row_dots(offsets, offsets) / tolerance**2) ** 2  # Geman and McClure's
        jacobian = np.c_[np.cross(moved, normals), normals]
        weighted = jacobian.T * weights / weights.sum()
        step = np.linalg.solve(weighted @ jacobian + prior, weighted @ row_dots(offsets, normals) - prior @ total)
        total += step
        move = affine(Rotation.from_rotvec(step[:3]).as_matrix(), step[3:]) @ move
    return move
