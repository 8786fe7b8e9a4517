"""A mesh as random points, which know nothing of its welds, its winding or the size of its triangles."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from ..errors import HeraError
from ..geometry.arrays import Array, single, unit
from ..geometry.mesh import face_normals, scatter
from ..pipeline.settings import MESH_SUFFIXES

MOST_TRIANGLES = 20_000_000
_MOST_BYTES = 2**31
_FLATTEST = 1e-3


@contextmanager
def opening_mesh(path: Path) -> Iterator[None]:
    """Check a mesh's file, and turn a failure to read it into a message."""
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise HeraError(f"{path} is not one of these: {', '.join(MESH_SUFFIXES)}.")
    if not path.is_file():
        raise HeraError(f"{path} does not exist.")
    if path.stat().st_size > _MOST_BYTES:
        raise HeraError(f"{path} is over the limit of {_MOST_BYTES // 2**30} GB.")
    try:
        yield
    except Exception as error:  # Each of trimesh's readers fails in its own way.
        raise HeraError(f"{path} is corrupt, or is not a mesh: {error}") from error


def read_mesh(path: Path) -> tuple[Array, Array]:
    """The vertices and triangles of everything in a file."""
    import trimesh

    with opening_mesh(path):
        mesh = trimesh.load_mesh(path, process=False, skip_materials=True)
        return np.asarray(mesh.vertices), np.asarray(mesh.faces)


@dataclass
class Surface:
    """Centred, and scaled so that its box has a diagonal of 1. Any first few points are an even sample too."""

    points: Array
    normals: Array  # either way up
    area: float
    centre: Array  # in the mesh's own units
    size: float
    _trees: dict[int, cKDTree] = field(default_factory=dict)

    @classmethod
    def of(cls, vertices: Array, triangles: Array, count: int = 2**18) -> "Surface":
        check_mesh(vertices, triangles)
        low, high = vertices[triangles[:, 0]].min(0), vertices[triangles[:, 0]].max(0)
        centre, size = (low + high) / 2, float(np.abs(high - low).max()) or 1.0
        vertices = (vertices - centre) / size
        normals = face_normals(vertices, triangles)
        areas = np.sqrt(np.einsum("tc,tc->t", normals, normals)) / 2
        if not areas.sum() > 0:
            raise HeraError("The mesh is flat: its faces have no area.")
        points, chosen = scatter(np.random.default_rng(0), vertices, triangles, areas, count)
        # A model's own axes, not the file's, so that turning it changes nothing.
        middle = points.mean(0)
        extents = np.ptp((points[:9000] - middle) @ np.linalg.eigh(np.cov(points[:9000].T))[1], axis=0)
        if extents.min() < _FLATTEST * extents.max():
            raise HeraError("The mesh is flat, so it holds no face.")
        span = float(np.linalg.norm(extents))
        normals = single(unit(normals[chosen] / areas[chosen, None]))
        return cls(
            single((points - middle) / span), normals, areas.sum() / span**2, centre + size * middle, size * span
        )

    def count_for(self, spacing: float) -> int:
        """How many of the points lie about `spacing` apart."""
        return int(min(len(self.points), self.area / spacing**2 + 1))

    def tree(self, spacing: float) -> cKDTree:
        """Over the first points, enough to lie `spacing` apart or closer."""
        count = min(len(self.points), 1 << (self.count_for(spacing) - 1).bit_length())
        if count not in self._trees:
            self._trees[count] = cKDTree(self.points[:count], 32, balanced_tree=False, compact_nodes=False)
        return self._trees[count]

    def near(self, centre: Array, radius: float, spacing: float) -> Array:
        return self.points.take(self.tree(spacing).query_ball_point(centre, radius, return_sorted=False), 0)


def check_mesh(vertices: Array, triangles: Array) -> None:
    if len(triangles) == 0:
        raise HeraError("The mesh is empty: it has no faces.")
    if len(triangles) > MOST_TRIANGLES:
        raise HeraError(f"The mesh has {len(triangles):,} triangles, and the limit is {MOST_TRIANGLES:,}.")
    if vertices.shape[1:] != (3,) or triangles.min() < 0 or triangles.max() >= len(vertices):
        raise HeraError("The mesh is corrupt: its faces name vertices that it does not have.")
    if not np.isfinite(vertices).all():
        raise HeraError("The mesh has coordinates that are not finite numbers.")
