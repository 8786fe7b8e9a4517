"""Recovers an ear's cage: the quads that one Catmull-Clark step turns into the ear."""

from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import splu

from ..ear.detail import Detail
from ..ear.ear import KEY_NAMES, Ear
from ..ear.mesh import EarMesh
from ..ear.named_sliders import TITLES
from ..errors import HeraError
from ..geometry.arrays import Array, single
from ..geometry.subdivision import catmull_clark


def low_poly(ear: Ear) -> Ear:
    """Solve for the cage from the ear itself, so that it has the Photo Detail too, and any earlier model will do.

    With S the (V, C) subdivision matrix, the cage of any (V, 3) values is the least-squares solution of S cage = fine.
    """
    mesh = ear.mesh
    # `catmull_clark` numbers the cage's vertices first. Each of its quads gives four, which start at its corners.
    cage_corners = mesh.faces[:, 0]
    cage_size = int(cage_corners.max()) + 1
    is_subdivided = mesh.faces.shape[1] == 4 and len(mesh.faces) % 4 == 0 and cage_size <= len(mesh.rest) / 3
    if not is_subdivided:
        raise HeraError("This ear's model has no coarser cage.")
    faces = cage_corners.reshape(-1, 4)
    subdivision, _ = catmull_clark(faces)
    normal_equations = splu((subdivision.T @ subdivision).tocsc())

    def on_cage(fine: Array) -> Array:
        fine = np.broadcast_to(fine, mesh.rest.shape).astype(float)
        return single(normal_equations.solve(subdivision.T @ fine))

    def on_own_part(moves: Array) -> Array:
        """Least squares would ring beyond the part that a named slider moves."""
        return on_cage(moves) * moves[:cage_size].any(1, keepdims=True)

    moves_by_name = dict(zip(KEY_NAMES, ear.key_moves, strict=True))
    landmark_distances = np.linalg.norm(mesh.rest[mesh.landmarks, None] - mesh.rest[:cage_size], axis=2)  # (55, C)
    cage = EarMesh(
        rest=on_cage(mesh.rest),
        faces=faces,
        uvs=mesh.uvs[:cage_size],
        landmarks=landmark_distances.argmin(1),
        parts={name: members[members < cage_size] for name, members in mesh.parts.items()},
    )
    return replace(
        ear,
        mesh=cage,
        modes=np.array([on_cage(mode) for mode in ear.modes]),
        detail=Detail(ear.detail.weights, on_cage(ear.detail.offsets)),
        named_moves={title: on_own_part(moves_by_name[title]) for title in TITLES},
        own_keys={name: key._replace(moves=on_cage(key.moves)) for name, key in ear.own_keys.items()},
        colours=ear.colours[:cage_size],
        covered=(),
    )
