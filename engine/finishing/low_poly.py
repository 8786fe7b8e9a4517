"""Recovers an ear's cage: the quads that one Catmull-Clark step turns into the ear."""

from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import splu

from ..errors import HeraError
from ..geometry.arrays import Array, single
from ..geometry.subdivision import catmull_clark
from ..model.detail import Detail
from ..model.ear import Ear


def low_poly(ear: Ear) -> Ear:
    """It is solved from the ear itself, so it has the Photo Detail too, and works for an ear of any earlier model."""
    model, count = ear.model, int(ear.model.faces[:, 0].max()) + 1
    if model.faces.shape[1] != 4 or len(model.faces) % 4 or count > len(model.mean) / 3:
        raise HeraError("This ear's model has no coarser cage.")
    faces = model.faces[:, 0].reshape(-1, 4)
    subdivide, _ = catmull_clark(faces)
    solver = splu((subdivide.T @ subdivide).tocsc())

    def coarse(fine: Array) -> Array:
        return single(solver.solve(subdivide.T @ np.broadcast_to(fine, model.mean.shape).astype(float)))

    def nearest(vertices: Array) -> Array:
        return np.linalg.norm(model.mean[vertices, None] - model.mean[:count], axis=2).argmin(1)

    cage = replace(
        model,
        mean=coarse(model.mean),
        modes=np.array([coarse(mode) for mode in model.modes]),
        faces=faces,
        uvs=model.uvs[:count],
        colour_mean=model.colour_mean[:count],
        colour_modes=model.colour_modes[:, :count],
        landmarks=nearest(model.landmarks),
        dense_points=np.zeros(0, int),
        parts={name: members[members < count] for name, members in model.parts.items()},
    )
    return replace(ear, model=cage, detail=Detail(ear.detail.weights, coarse(ear.detail.offsets)), covered=())
