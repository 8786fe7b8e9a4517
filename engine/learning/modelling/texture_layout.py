"""Lays the ear out for its textures: one island that fills the square, with most of the room for what is looked at."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ...ear.mesh import EarMesh
from ...geometry.arrays import Array, single, unit
from ...geometry.camera import turn
from ...geometry.mesh import boundary_loops

_HALF_WIDTH = 0.495  # of the island, in a texture of width 1
_SQUARENESS = 8  # the power of its outline, a superellipse
# Of the back and the collar, where the front's are 1: their texels to the mm, and how much their distortion counts.
_DENSITIES = {"Back": 0.85, "Collar": 0.6}
_IMPORTANCES = {"Back": 0.5, "Collar": 0.05}
_FILL = 0.8  # The surface is asked to cover this share of the island, since it cannot lie flat without stretching.
_ROUNDS = 100
_MOST_HALVINGS = 30


def with_texture_layout(mesh: EarMesh) -> EarMesh:
    """The new UVs start from the networks' disc, and lessen the symmetric Dirichlet energy without folding."""
    mesh = mesh.charted
    (rim,) = boundary_loops(mesh.faces)
    inner = np.setdiff1d(np.arange(len(mesh.rest)), rim)
    distortion = _Distortion(mesh)
    uvs = _squared(_along_diagonal(mesh))
    for _ in range(_ROUNDS):
        gradient, stiffness = distortion.gradient_and_stiffness(uvs)
        step = np.zeros_like(uvs)
        step[inner] = -splu(stiffness[inner][:, inner].tocsc()).solve(gradient[inner])
        energy = distortion.energy(uvs)
        trials = (uvs + 4 * 0.5**halvings * step for halvings in range(_MOST_HALVINGS))
        uvs = next((trial for trial in trials if distortion.energy(trial) < energy), uvs)
    return replace(mesh, uvs=single(uvs), chart=mesh.uvs)


def _along_diagonal(mesh: EarMesh) -> Array:
    """The disc about the origin, turned so that the ear's length runs up the square's diagonal, where it has room."""
    centred = mesh.uvs.astype(float) - 0.5
    (rim,) = boundary_loops(mesh.faces)
    top = centred[rim[mesh.rest[rim, 1].argmax()]]
    return centred @ turn(135 - np.degrees(np.arctan2(top[1], top[0]))).T


def _squared(disc: Array) -> Array:
    """Stretch a disc about the origin along its radii, until it fills the texture."""
    radius = np.linalg.norm(disc, axis=1).max()
    reach = 1 / np.maximum(np.linalg.norm(unit(disc), _SQUARENESS, axis=1, keepdims=True), 1e-9)
    return 0.5 + disc * reach * _HALF_WIDTH / radius


class _Distortion:
    """The sum over the triangles of weight * (|J|^2 + |J^-1|^2), where J takes a triangle to its place in UV."""

    def __init__(self, mesh: EarMesh) -> None:
        densities, importances = np.ones((2, len(mesh.rest)))
        for part in _DENSITIES:
            densities[mesh.parts[part]] = _DENSITIES[part]
            importances[mesh.parts[part]] = _IMPORTANCES[part]
        triangles = mesh.triangles
        flat = _laid_flat(mesh.rest[triangles].astype(float)) * densities[triangles].mean(1)[:, None, None]
        areas = np.linalg.det(flat) / 2
        flat *= np.sqrt(_FILL / areas.sum())
        self._weights = areas * importances[triangles].mean(1)

        # (2 T, V). Times the UVs, it gives each triangle's transposed J.
        by_corner = np.linalg.inv(flat) @ [[-1, 1, 0], [-1, 0, 1]]  # (T, 2, 3)
        rows = np.arange(2 * len(triangles)).repeat(3)
        self._derivatives = sparse.csr_array((by_corner.ravel(), (rows, triangles.repeat(2, axis=0).ravel())))
        self._winding = np.sign(np.linalg.det(self._jacobians(mesh.uvs)).sum())

    def energy(self, uvs: Array) -> float:
        """It is infinite if a triangle is turned over."""
        jacobians = self._jacobians(uvs)
        determinants = self._winding * np.linalg.det(jacobians)
        if determinants.min() <= 0:
            return np.inf
        return float(self._weights @ (np.square(jacobians).sum((1, 2)) * (1 + determinants**-2)))

    def gradient_and_stiffness(self, uvs: Array) -> tuple[Array, sparse.csr_array]:
        """The (V, 2) gradient, and a (V, V) Laplacian that stands in for the Hessian."""
        jacobians = self._jacobians(uvs)
        inverses = np.linalg.inv(jacobians).transpose(0, 2, 1)
        by_jacobian = 2 * (jacobians - inverses @ inverses.transpose(0, 2, 1) @ inverses)
        gradient = self._derivatives.T @ (self._weights[:, None, None] * by_jacobian).reshape(-1, 2)
        curvatures = 2 * self._weights * (1 + np.square(inverses).sum((1, 2)) ** 2)
        stiffness = self._derivatives.T @ sparse.diags_array(curvatures.repeat(2)) @ self._derivatives
        return gradient, stiffness.tocsr()

    def _jacobians(self, uvs: Array) -> Array:
        return (self._derivatives @ uvs).reshape(-1, 2, 2)


def _laid_flat(corners: Array) -> Array:
    """The two edges from the first of each triangle's (T, 3, 3) corners, as (T, 2, 2) rows in its own plane."""
    edges = corners[:, 1:] - corners[:, :1]
    along = unit(edges[:, 0])
    across = np.cross(unit(np.cross(edges[:, 0], edges[:, 1])), along)
    return edges @ np.stack([along, across], axis=2)
