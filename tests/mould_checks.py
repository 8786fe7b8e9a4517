"""Judges a mould by manifold3d's booleans, which took no part in making it."""

import manifold3d
import numpy as np
import trimesh
from hera_engine.geometry.solids import Solid

_TRAVELS_MM = (0.3, 1.5, 5, 15, 40)


def as_manifold(solid):
    """Raises unless the mesh is closed and wound alike."""
    vertices, triangles = solid
    mesh = manifold3d.Mesh64(np.array(vertices, float, order="C"), np.array(triangles, np.uint64, order="C"))
    return manifold3d.Manifold(mesh)


def read_stl(file):
    """Read an STL file as a slicer does, merging its corners by position."""
    mesh = trimesh.load(file, file_type="stl")
    return Solid(np.array(mesh.vertices), np.array(mesh.faces))


def overlap(parts):
    """The most mm³ that two parts share."""
    return max((parts[number] ^ parts[number - 1]).volume() for number in range(3))


def misfit(parts, hollows):
    """The mm³ by which what the parts leave of their block differs from the hollows that they should leave."""
    corners = np.reshape([part.bounding_box() for part in parts], (-1, 3))
    block = manifold3d.Manifold.cube(np.ptp(corners, axis=0)).translate(corners.min(0))
    wanted = manifold3d.Manifold.batch_boolean(hollows, manifold3d.OpType.Add) ^ block
    intrusion = sum((part ^ wanted).volume() for part in parts)
    left = block.volume() - sum(part.volume() for part in parts)
    return intrusion + abs(left - (wanted.volume() - intrusion))


def collision(part, draw, others):
    """The most mm³ of other parts that a part runs into as it is drawn away."""
    return max((part.translate(travel * draw) ^ other).volume() for travel in _TRAVELS_MM for other in others)
