"""The normal equations of several views that share one shape.

What the views say of each point and line is added up first, and only then carried over to the shape's modes. That last
step is the costly one, so a dozen views take little longer than one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..ear.linear_basis import LinearBasis
from ..geometry.arrays import Array, group_sums
from ..geometry.camera import Pose
from ..geometry.linear_algebra import gram, product
from .evidence import Evidence
from .linearisation import Rows, linearised

_RIDGE = 1e-12  # of its trace, so that an information matrix of low rank has a root


class ReducedSystem(NamedTuple):
    """The equations for the K shape values alone, and the way back to each view's own unknowns."""

    hessian: Array  # (K, K)
    descent: Array  # (K,) the negative gradient
    eliminations: Array  # (views, VIEW_UNKNOWNS, K + 1)

    def own_changes(self, shape_change: Array) -> Array:
        return self.eliminations @ np.r_[-shape_change, 1]


class _Vectors:
    """The U different points, or lines, of which any view speaks."""

    def __init__(self, mean: Array, modes: Array, used: list[Array]) -> None:
        self._mean = mean.astype(float)  # (U, 3) mm in the model frame
        self._modes = modes  # (U, 3, K)
        self._flat_modes = modes.reshape(3 * len(mean), modes.shape[2])
        self._used = used  # for each view, its numbers among the U

    @classmethod
    def points(cls, basis: LinearBasis, views: Sequence[Evidence]) -> "_Vectors":
        vertices, used = _shared([view.vertices for view in views])
        return cls(basis.mean[vertices], basis.modes.transpose(1, 2, 0)[vertices], used)

    @classmethod
    def lines(cls, basis: LinearBasis, views: Sequence[Evidence]) -> "_Vectors":
        vertex_count = len(basis.mean)
        codes, used = _shared([view.tangents.ends @ [vertex_count, 1] for view in views])
        starts, ends = np.divmod(codes, vertex_count)
        modes = basis.modes.transpose(1, 2, 0)
        return cls(basis.mean[ends] - basis.mean[starts], modes[ends] - modes[starts], used)

    def in_each_view(self, shape: Array) -> list[Array]:
        vectors = self._mean + (self._flat_modes @ shape.astype(self._modes.dtype)).reshape(-1, 3)
        return [vectors[used] for used in self._used]

    def on_modes(self, views: list[Rows]) -> tuple[Array, Array]:
        """The (K, K) block of the shape, and each view's (VIEW_UNKNOWNS + 1, K) rows against the shape."""
        count = len(self._mean)
        couplings = [
            group_sums(rows.by_position.swapaxes(1, 2) @ rows.own, used, count).reshape(3 * count, rows.own.shape[2]).T
            for rows, used in zip(views, self._used, strict=True)
        ]
        against_shape = product(np.concatenate(couplings, dtype=self._modes.dtype), self._flat_modes)
        by_shape = self._root_information(views).astype(self._modes.dtype) @ self._modes  # (U, R, K)
        block = gram(by_shape.reshape(count * by_shape.shape[1], by_shape.shape[2]))
        return block.astype(float), np.array(np.split(against_shape, len(views)), float)

    def _root_information(self, views: list[Rows]) -> Array:
        """The (U, R, 3) rows that say as much of each vector as all the views' rows do together."""
        numbers = np.concatenate(self._used)
        rows = np.concatenate([each.by_position for each in views])
        if len(numbers) == len(self._mean):  # Each is seen only once.
            return rows[np.argsort(numbers)]
        information = group_sums(rows.swapaxes(1, 2) @ rows, numbers, len(self._mean))
        ridges = _RIDGE * (1 + np.trace(information, axis1=1, axis2=2))[:, None, None] * np.eye(3)
        return np.linalg.cholesky(information + ridges).swapaxes(1, 2)


class Problem:
    def __init__(self, basis: LinearBasis, views: Sequence[Evidence]) -> None:
        self._views = views
        self._points = _Vectors.points(basis, views)
        self._lines = _Vectors.lines(basis, views)

    def reweigh(self, views: Sequence[Evidence]) -> None:
        """Take new evidence on the same points and lines. Gathering their modes again would take as long as a step."""
        self._views = views

    def reduced(self, poses: Sequence[Pose], shape: Array) -> ReducedSystem:
        """Eliminate each view's own unknowns by their Schur complement.

        With A, B and D for its blocks, and a and d for its right-hand side, a view's system is [[A, B, a], [B', D, d]].
        """
        vectors = (self._points.in_each_view(shape), self._lines.in_each_view(shape))
        views = [linearised(*each) for each in zip(self._views, poses, *vectors, strict=True)]
        points_block, points_rows = self._points.on_modes([view.points for view in views])
        lines_block, lines_rows = self._lines.on_modes([view.lines for view in views])
        rows = points_rows + lines_rows
        couplings = rows[:, :-1]  # B
        own = np.array([view.own_system for view in views])  # [A, a]
        eliminations = np.linalg.solve(own[..., :-1], np.concatenate([couplings, own[..., -1:]], axis=2))
        explained = np.concatenate(couplings).T @ np.concatenate(eliminations)  # the sum of B' inverse(A) [B, a]
        hessian = points_block + lines_block - explained[:, :-1]
        return ReducedSystem(hessian, rows[:, -1].sum(0) - explained[:, -1], eliminations)


def _shared(keys: list[Array]) -> tuple[Array, list[Array]]:
    """The different keys among some lists, and each list as numbers among those."""
    different, numbers = np.unique(np.concatenate(keys), return_inverse=True)
    return different, np.split(numbers, np.cumsum([len(each) for each in keys])[:-1])
