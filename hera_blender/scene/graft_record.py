"""What a joined head keeps of each graft: the faces that it replaced, and the ear as it was joined.

Both are in a mesh that no object shows, so that the head needs neither its original nor the ear's object. That mesh is
in the ear's model frame, in mm. Its version is that of `joined_state`.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..engine.geometry.arrays import Array, single
from ..engine.heads.grafting.graft import Graft
from ..engine.heads.grafting.restoring import Replaced
from .arrays import corner_vertices, read_floats, read_integers
from .attributes import Attribute, Elements, mesh_with, read_attributes
from .graft_marks import SKIN, graft_vertices, polygon_kinds
from .joined_state import Side

_KEY = "hera {} graft"  # a custom property of the head's mesh


@dataclass(frozen=True)
class GraftRecord:
    _mesh: Any

    @classmethod
    def of(cls, head: bpy.types.Mesh, side: Side) -> "GraftRecord | None":
        mesh = head.get(_KEY.format(side))
        return cls(mesh) if isinstance(mesh, bpy.types.Mesh) else None

    @staticmethod
    def store(
        head: bpy.types.Mesh,
        side: Side,
        graft: Graft,
        rest: Array,
        replaced: Replaced,
        replaced_attributes: dict[str, Attribute],
    ) -> None:
        """`rest` has the graft's (N, 3) vertices with the ear's keys at 0. The head must be finished, and marked."""
        ear = graft.ear
        mesh = mesh_with("Skin Under the Ear", *replaced, replaced_attributes)
        for name, values in (("rest", rest), ("shown", graft.points), ("uvs", ear.mesh.uvs), ("colours", ear.colours)):
            mesh[name] = single(values).ravel()
        mesh["faces"] = ear.mesh.faces.astype(np.int32).ravel()
        mesh["face size"] = ear.mesh.faces.shape[1]
        mesh["parts"] = {name: vertices.tolist() for name, vertices in ear.mesh.parts.items()}
        sums = _skin_sums(head, side)
        mesh["summed attributes"] = list(sums)
        mesh["sums"] = list(sums.values())
        head[_KEY.format(side)] = mesh

    @staticmethod
    def forget(head: bpy.types.Mesh, side: Side) -> None:
        mesh: Any = head.get(_KEY.format(side))
        head.pop(_KEY.format(side), None)
        if mesh and mesh.users == 0:
            bpy.data.meshes.remove(mesh)

    def points(self, with_keys_applied: bool) -> Array:
        """The graft's (N, 3) vertices as they were joined."""
        return self._rows("shown" if with_keys_applied else "rest", 3)

    @property
    def uvs(self) -> Array:
        return self._rows("uvs", 2)

    @property
    def colours(self) -> Array:
        return self._rows("colours", 3)

    @property
    def faces(self) -> Array:
        return self._rows("faces", self._mesh["face size"]).astype(int)

    @property
    def parts(self) -> dict[str, Array]:
        return {name: np.array(vertices, int) for name, vertices in self._mesh["parts"].items()}

    @property
    def replaced(self) -> Replaced:
        mesh = self._mesh
        points = read_floats(mesh.vertices, "co", 3).astype(float)
        return Replaced(points, corner_vertices(mesh), read_integers(mesh.polygons, "loop_total"))

    def attributes_still_true(self, head: bpy.types.Mesh, side: Side) -> dict[str, Attribute]:
        """The replaced faces' own values of the attributes that the user has not since changed round the ear."""
        then = dict(zip(self._mesh["summed attributes"], self._mesh["sums"], strict=True))
        now = _skin_sums(head, side)
        is_same = {name: name in now and np.isclose(now[name], total, rtol=1e-9) for name, total in then.items()}
        return {name: each for name, each in read_attributes(self._mesh).items() if is_same.get(name)}

    def _rows(self, name: str, width: int) -> Array:
        return np.array(self._mesh[name]).reshape(-1, width)


def _skin_sums(head: bpy.types.Mesh, side: Side) -> dict[str, float]:
    """Add up each attribute over a graft's skin. Sorting the mesh leaves a sum as it is, and an edit does not."""
    is_skin = polygon_kinds(head, side) == SKIN
    is_skin_corner = is_skin.repeat(read_integers(head.polygons, "loop_total"))
    skin = Elements(graft_vertices(head, side), np.flatnonzero(is_skin_corner), np.flatnonzero(is_skin))
    return {name: float(each.at(skin).values.sum(dtype=float)) for name, each in read_attributes(head).items()}
