"""Smooth weights over the parts of an ear's mesh.

They are found on the mesh at rest, so that all the ears of one model share them. They assume no topology, so they serve
a cage and an imported model too.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache, wraps
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, single, smoothstep
from ..geometry.smoothing import blurred
from ..geometry.subdivision import neighbour_average
from . import measures
from .mesh import EarMesh

Parts = tuple[str, ...]

_BLUR_MM = 1.1  # enough to hide the steps along a part's border
_SHORTEST_EDGE_MM = 1e-3
_TOE = 0.6  # Below about this weight, a swelling eases into the skin round it.
_INNER_BORDER = (0.45, 0.9)  # shares of a vertex's surroundings that lie in the part
_SEARCHED_RAMPS = 1.4  # Distances are measured a little beyond a ramp, so that blurring does not shorten it.


def _remembered(method: Callable[..., Array]) -> Callable[..., Array]:
    @wraps(method)
    def recall(self: "PartWeights", *arguments: Any, **options: float) -> Array:
        key = (method.__name__, arguments, *options.items())
        if key not in self.memory:
            self.memory[key] = single(method(self, *arguments, **options))
        return self.memory[key]

    return recall


class PartWeights:
    """Each weight is (V,), from 0 to 1. Lengths are mm on an ear of the usual height."""

    def __init__(self, mesh: EarMesh) -> None:
        self.memory: dict[object, Array] = {}
        self._parts = mesh.parts
        self._points = mesh.rest.astype(float) * measures.USUAL_HEIGHT_MM / measures.height(mesh, mesh.rest)
        self._average = neighbour_average(mesh.faces).astype(np.float32)
        self._average.resize(len(mesh.rest), len(mesh.rest))  # An imported model's last vertices may be in no face.
        starts, ends = self._average.nonzero()
        lengths = np.linalg.norm(self._points[starts] - self._points[ends], axis=1).clip(min=_SHORTEST_EDGE_MM)
        self._edges = csr_array((lengths, (starts.astype(np.int32), ends.astype(np.int32))), self._average.shape)
        # Blurring is a random walk, which spreads with the square root of its steps.
        self._blur_rounds = round((_BLUR_MM / float(np.median(lengths))) ** 2)

    def is_in(self, parts: Parts) -> Array:
        """Say of each vertex whether it is in any of these parts. An imported model may lack some."""
        is_member = np.zeros(len(self._points), bool)
        for name in parts:
            is_member[self._parts.get(name, [])] = True
        return is_member

    def smoothed(self, values: Array) -> Array:
        return blurred(self._average, values, self._blur_rounds)

    @_remembered
    def swelling(self, parts: Parts, reach: float) -> Array:
        """It rises along the skin from 0 at the border of these parts, and levels off beyond about `reach`.

        It is the height of an inflated membrane, w - reach^2 Laplacian(w) = 1, which has no crease along its middle.
        """
        weights = np.zeros(len(self._points))
        free = np.flatnonzero(~self._is_fixed(parts))
        if len(free):
            system = eye_array(len(free)) - reach**2 * self._laplacian[free][:, free]
            heights = spsolve(system.tocsc(), np.ones(len(free)))
            weights[free] = heights / heights.max()
        weights = (1 + _TOE) * weights**2 / (weights + _TOE)
        # A border that runs across the edge loops is a staircase, so the swelling starts from a smooth line within it.
        return self.smoothed(weights) * smoothstep(*_INNER_BORDER, self.smoothed(single(weights > 0))) * (weights > 0)

    @_remembered
    def clear_of_the_rest(self, parts: Parts, ramp: float) -> Array:
        """It rises through space from 0 on all but these parts. So both sides of a thin part have much the same."""
        return self._eased(self._through_space_from(self._is_fixed(parts), ramp), ramp)

    @_remembered
    def close_to(self, parts: Parts, ramp: float) -> Array:
        """It is 1 on these parts and a little way round them, and 0 from `ramp` away."""
        return smoothstep(ramp, ramp / 4, self.smoothed(self._through_space_from(self.is_in(parts), ramp)))

    @_remembered
    def round_lobe(self, parts: Parts, ramp: float, skin_ramp: float) -> Array:
        """It fades from the lobe: over `ramp` towards all but these parts, and over `skin_ramp` along the skin."""
        off_the_rest = self._eased(self._through_space_from(~self.is_in(parts), ramp), ramp)
        off_rim = self._eased(self._along_skin_from(self.is_in(("Rim",)), skin_ramp), skin_ramp)
        from_lobe = self.smoothed(self._along_skin_from(self.is_in(("Lobe",)), skin_ramp))
        return off_the_rest * off_rim * smoothstep(skin_ramp, 0, from_lobe)

    def _is_fixed(self, parts: Parts) -> Array:
        return ~self.is_in(parts) | self.is_in(("Rim",))

    def _along_skin_from(self, is_source: Array, ramp: float) -> Array:
        limit = _SEARCHED_RAMPS * ramp
        return dijkstra(self._edges, indices=np.flatnonzero(is_source), min_only=True, limit=limit).clip(max=limit)

    def _through_space_from(self, is_source: Array, ramp: float) -> Array:
        limit = _SEARCHED_RAMPS * ramp
        distances = np.zeros(len(self._points))
        tree = cKDTree(self._points[is_source])
        distances[~is_source], _ = tree.query(self._points[~is_source], distance_upper_bound=limit)
        return distances.clip(max=limit)

    def _eased(self, distances: Array, ramp: float) -> Array:
        """Turn (V,) distances into a smooth weight that is 0 where they are, and 1 from `ramp` on."""
        is_free = distances > 0
        for _ in range(self._blur_rounds):
            distances = is_free * (self._average @ distances)
        return smoothstep(0, ramp, distances)

    @cached_property
    def _laplacian(self) -> csr_array:
        """The (V, V) second derivatives along the edges, summed, as on an uneven grid."""
        pulls = self._edges.power(-1.0)
        spans = self._edges.sum(1).clip(min=_SHORTEST_EDGE_MM)
        return csr_array(diags_array(4 / spans) @ (pulls - diags_array(pulls.sum(1))))


@lru_cache(maxsize=2)
def part_weights(mesh: EarMesh) -> PartWeights:
    return PartWeights(mesh)
