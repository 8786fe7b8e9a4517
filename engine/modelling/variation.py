"""The ear's shape statistics: ICT's identities, anatomical traits and smooth random warps, whitened by PCA."""

import numpy as np
from scipy.spatial.distance import cdist

from ..geometry.arrays import Array
from .cage import BACK, Cage
from .ict import IctHead
from .traits import anatomical_traits

_WARP_LENGTH_MM = 10.0
_WARP_SD_MM = np.array([0.75, 0.75, 0.45])


def principal_modes(fields: Array) -> Array:
    """PCA of independent (N, V, C) fields of one SD each: orthogonal modes of one SD, the largest first."""
    _, deviations, axes = np.linalg.svd(fields.reshape(len(fields), -1), full_matrices=False)
    # An SVD's signs depend on the library that computed it.
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])[:, None]
    return (deviations[:, None] * axes).reshape(-1, *fields.shape[1:])[deviations > 1e-5 * deviations[0] + 1e-9]


def shape_modes(cage: Cage, head: IctHead, count: int) -> tuple[Array, Array]:
    """The `count` whitened modes, and every mode of the same statistics, each (N, V, 3).

    Plain PCA would drop small features such as the notch. So the kept space is the traits' own, filled up with the
    strongest of what they leave unexplained.
    """
    traits = _without_size_and_pose(np.array(list(anatomical_traits(cage, head).values())), cage)
    broad = _without_size_and_pose(np.concatenate([_ict_identities(cage, head), _smooth_warps(cage)]), cage)
    fields = np.concatenate([0.85 * traits, broad])
    unexplained = principal_modes(broad - _within(traits, broad))
    kept = np.concatenate([traits, unexplained[: count - len(traits)]])
    return principal_modes(_within(kept, fields))[:count], principal_modes(fields)


def _within(span: Array, fields: Array) -> Array:
    axes = np.linalg.qr(span.reshape(len(span), -1).T)[0]
    return (fields.reshape(len(fields), -1) @ axes @ axes.T).reshape(fields.shape)


def _kernel(first: Array, second: Array, length: float) -> Array:
    return np.exp(-0.5 * cdist(first, second, "sqeuclidean") / length**2)


def _ict_identities(cage: Cage, head: IctHead) -> Array:
    """ICT's modes carried onto the cage by kernel regression, as warps of the space that both ears occupy."""
    nearby = head.ear_distance() < 1.4
    sources, length = head.vertices[nearby].astype(float), 14.0
    moves = head.modes[:, nearby] - head.modes[:, nearby].mean(1, keepdims=True)
    gram = _kernel(sources, sources, length) + 0.5 * np.eye(len(sources))
    return 0.8 * np.linalg.solve(gram, _kernel(sources, cage.vertices, length)).T @ moves


def _smooth_warps(cage: Cage) -> Array:
    """A Gaussian process over space, for the irregularities that no named trait describes."""
    variances, patterns = np.linalg.eigh(_kernel(cage.vertices, cage.vertices, _WARP_LENGTH_MM))
    strongest = (patterns[:, -50:] * np.sqrt(variances[-50:])).T
    return np.einsum("nv,ac->navc", strongest, np.diag(_WARP_SD_MM)).reshape(-1, len(cage.vertices), 3)


def _without_size_and_pose(fields: Array, cage: Cage) -> Array:
    """Remove what the camera's pose accounts for: the pinna's length, place and roll, and the collar's tilt."""
    points, (x, y, z) = cage.vertices, cage.vertices.T
    pinna, collar = cage.station < BACK, cage.station == cage.station.max()
    along = np.where(pinna, points @ [-0.3, 0.95, 0], np.nan)
    top, bottom = along > np.nanmax(along) - 1, along < np.nanmin(along) + 1
    similarity = np.array(
        [*(np.broadcast_to(axis, points.shape) for axis in np.eye(3)), points]
        + [np.cross(axis, points) for axis in np.eye(3)]
    )
    collar_slopes = np.linalg.pinv(np.c_[x, y, np.ones_like(z)][collar])[:2]

    def conditions(moves: Array) -> Array:
        end_to_end = moves[:, top].mean(1) - moves[:, bottom].mean(1)
        return np.c_[moves[:, pinna].mean(1), end_to_end[:, :2], moves[:, collar, 2] @ collar_slopes.T]

    return fields - np.tensordot(conditions(fields) @ np.linalg.inv(conditions(similarity)), similarity, 1)
