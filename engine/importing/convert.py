"""Gives a foreign model our frame, size, whitening, parts and colours."""

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import cKDTree

from ..errors import HeraError
from ..geometry.arrays import Array, single
from ..geometry.mesh import boundary_vertices, vertex_normals
from ..geometry.transforms import similarity, transformed
from ..model.ear_model import PARAMETER_COUNT, EarModel, padded
from ..modelling.statistics import principal_modes
from .readers import ForeignModel

_WORST_LANDMARK_FIT_MM = 6.0
# Matching on normals as well keeps the front of the thin pinna from taking after its back.
_NORMAL_WEIGHT_MM = 3.0


def convert(foreign: ForeignModel, landmarks: Array, ours: EarModel) -> tuple[EarModel, Array]:
    """A right ear in the model frame, and all its modes. What a shape model lacks comes from our nearest vertex."""
    our_landmarks = ours.mean[ours.landmarks]
    to_ours = similarity(foreign.mean[landmarks], our_landmarks)
    mean = transformed(foreign.mean, to_ours)
    if (miss := np.linalg.norm(mean[landmarks] - our_landmarks, axis=1).mean()) > _WORST_LANDMARK_FIT_MM:
        raise HeraError(
            f"The landmarks miss an ear's by {miss:.0f} mm on average. Check their order, and --first-index."
        )
    all_modes = principal_modes(foreign.fields @ to_ours[:3, :3].T)
    if len(all_modes) == 0:
        raise HeraError("The model's shapes do not vary.")

    our_normals, normals = vertex_normals(ours.mean, ours.triangles), vertex_normals(mean, foreign.triangles)
    outward = np.sign((normals[landmarks] * our_normals[ours.landmarks]).sum())
    faces = foreign.triangles if outward > 0 else foreign.triangles[:, ::-1]
    warped = mean + RBFInterpolator(mean[landmarks], our_landmarks - mean[landmarks], kernel="linear", smoothing=2)(
        mean
    )
    nearest = cKDTree(np.c_[ours.mean, _NORMAL_WEIGHT_MM * our_normals]).query(
        np.c_[warped, _NORMAL_WEIGHT_MM * outward * normals]
    )[1]
    parts = {name: np.flatnonzero(np.isin(nearest, members)) for name, members in ours.parts.items()}

    modes = single(padded(all_modes))
    model = EarModel(
        mean=single(mean),
        modes=modes,
        faces=faces,
        uvs=(mean[:, :2] - mean[:, :2].min(0)) / np.ptp(mean[:, :2], axis=0).max(),
        colour_mean=ours.colour_mean[nearest],
        colour_modes=ours.colour_modes[:, nearest],
        landmarks=landmarks,
        dense_points=np.zeros(0, int),
        cage_mean=single(mean),
        cage_modes=modes,
        cage_faces=faces,
        parts=parts | {"Rim": boundary_vertices(faces)},
    )
    size = ours.height(np.zeros(PARAMETER_COUNT)) / model.height(np.zeros(PARAMETER_COUNT))
    return model.resized(size), size * all_modes
