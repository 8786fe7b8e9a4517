"""The mesh of an ear, with its anatomy marked on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array
from ..geometry.mesh import triangulate
from ..geometry.raster import Fragments, rasterise

# Sets of vertices at which the measures are taken. Release 0.1's meshes have none.
GAUGES = ("Crus Gauge", "Inferior Crus Gauge", "Floor Gauge")


@dataclass(frozen=True, eq=False)
class EarMesh:
    """A right ear in the model frame (see `geometry.camera`)."""

    rest: Array  # (V, 3) mm, with every slider at 0
    faces: Array  # (F, 4) vertices, or (F, 3) in an imported model
    uvs: Array  # (V, 2), with v upwards
    landmarks: Array  # (55,) vertices
    parts: dict[str, Array]  # the vertices of each named part
    # (V, 2) the UVs by which the networks name a point, if they are not the texture's
    chart: "Array | None" = None  # Python 3.9 reads this file too.

    @cached_property
    def charted(self) -> "EarMesh":
        """The mesh with the networks' UVs."""
        return self if self.chart is None else replace(self, uvs=self.chart)

    @cached_property
    def triangles(self) -> Array:
        return triangulate(self.faces)

    @cached_property
    def pinna(self) -> Array:
        """The vertices of the ear itself, without the collar of skin round it."""
        return np.setdiff1d(np.arange(len(self.rest)), self.parts["Collar"])

    @property
    def has_gauges(self) -> bool:
        return all(len(self.parts.get(name, ())) > 0 for name in GAUGES)

    def texels(self, size: int, top_down: bool = True) -> Fragments:
        """Which point of the mesh each texel of a square texture shows. A picture's rows run `top_down`, against v."""
        uvs = self.uvs * [1, -1] + [0, 1] if top_down else self.uvs
        return rasterise(np.c_[uvs * size, np.zeros(len(uvs))], self.triangles, size, size)
