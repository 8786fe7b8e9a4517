"""The ear's shape statistics: ICT's identities, traits and random warps, corrected by real ears, and whitened."""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from ..geometry.arrays import Array, smoothstep
from .cage import BACK, OUTLINE, SULCUS, Cage
from .ict import IctHead
from .traits import anatomical_traits

_WARP_LENGTH_MM = 10.0
_WARP_SD_MM = np.array([0.75, 0.75, 0.45])
_FOLD_LENGTH_MM, _FOLD_STATIONS = 5.0, 1.8
_FOLD_SD_MM = np.array([0.42, 0.42, 0.38])
_ASSUMED_SHARE = 0.55
_FIT_NOISE_MM = 0.3
_FREE = 10.0  # the SD of what has no prior


def principal_modes(fields: Array) -> Array:
    """PCA of independent (N, V, C) fields of one SD each: orthogonal modes of one SD, the largest first."""
    _, deviations, axes = np.linalg.svd(fields.reshape(len(fields), -1), full_matrices=False)
    # An SVD's signs depend on the library that computed it.
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])[:, None]
    return (deviations[:, None] * axes).reshape(-1, *fields.shape[1:])[deviations > 1e-5 * deviations[0] + 1e-9]


def assumed_fields(cage: Cage, head: IctHead) -> Array:
    """(N, V, 3) independent ways in which the cage varies, each by one SD, before any real ear is seen."""
    traits = 0.85 * np.array(list(anatomical_traits(cage, head).values()))
    sources = [traits, _ict_identities(cage, head), _smooth_warps(cage), _irregular_folds(cage)]
    return _without_size_and_pose(np.concatenate(sources), cage)


def learn_from_ears(fields: Array, cage: Array, to_points: Array, ears: Array) -> tuple[Array, Array]:
    """The mean cage and its fields, given (E, P, 3) points of real ears. `to_points` makes those of a cage.

    Each ear is completed by the assumed fields. Photos hide much, so those keep a share beside the ears' own scatter.
    """
    seen = (to_points @ np.concatenate([fields, _FREE * _similarities(cage)])).reshape(-1, ears[0].size)
    offsets: Array = (ears - to_points @ cage).reshape(len(ears), -1)
    values = np.linalg.solve(seen @ seen.T + _FIT_NOISE_MM**2 * np.eye(len(seen)), seen @ offsets.T)
    real = np.tensordot(values[: len(fields)].T, fields, 1)
    scatter = (real - real.mean(0)) / np.sqrt(len(ears))
    return cage + real.mean(0), np.concatenate([_ASSUMED_SHARE * fields, scatter])


def split_modes(fields: Array, to_points: Array, count: int) -> tuple[Array, Array]:
    """`count` whitened modes, and the modes of what they leave. They are chosen for the points that photos show."""
    seen = (to_points @ fields).reshape(len(fields), -1)
    mixes = np.linalg.eigh(seen @ seen.T)[1][:, ::-1].T
    mixed = np.tensordot(mixes, fields, 1)
    return principal_modes(mixed[:count]), mixed[count:]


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
    return _process(_kernel(cage.vertices, cage.vertices, _WARP_LENGTH_MM), 50, _WARP_SD_MM)


def _irregular_folds(cage: Cage) -> Array:
    """A finer process in which each fold goes its own way, such as the helix's edge over the scapha."""
    stations = cage.station[:, None]
    kernel = _kernel(cage.vertices, cage.vertices, _FOLD_LENGTH_MM) * _kernel(stations, stations, _FOLD_STATIONS)
    front = smoothstep(SULCUS, OUTLINE, cage.station) * smoothstep(12, 3, cage.vertices[:, 0])
    return _process(front[:, None] * kernel * front, 130, _FOLD_SD_MM)


def _process(kernel: Array, count: int, deviations: Array) -> Array:
    variances, patterns = eigh(kernel, subset_by_index=(len(kernel) - count, len(kernel) - 1))
    strongest = (patterns * np.sqrt(variances)).T
    return np.einsum("nv,ac->navc", strongest, np.diag(deviations)).reshape(-1, len(kernel), 3)


def _similarities(points: Array) -> Array:
    """The fields of small shifts, growth and turns."""
    shifts = [np.broadcast_to(axis, points.shape) for axis in np.eye(3)]
    return np.array([*shifts, points, *(np.cross(axis, points) for axis in np.eye(3))])


def _without_size_and_pose(fields: Array, cage: Cage) -> Array:
    """Remove what the camera's pose accounts for: the pinna's length, place and roll, and the collar's tilt."""
    points, (x, y, z) = cage.vertices, cage.vertices.T
    pinna, collar = cage.station < BACK, cage.station == cage.station.max()
    along = np.where(pinna, points @ [-0.3, 0.95, 0], np.nan)
    top, bottom = along > np.nanmax(along) - 1, along < np.nanmin(along) + 1
    similarity = _similarities(points)
    collar_slopes = np.linalg.pinv(np.c_[x, y, np.ones_like(z)][collar])[:2]

    def conditions(moves: Array) -> Array:
        end_to_end = moves[:, top].mean(1) - moves[:, bottom].mean(1)
        return np.c_[moves[:, pinna].mean(1), end_to_end[:, :2], moves[:, collar, 2] @ collar_slopes.T]

    return fields - np.tensordot(conditions(fields) @ np.linalg.inv(conditions(similarity)), similarity, 1)
