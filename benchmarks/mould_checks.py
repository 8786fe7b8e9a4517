"""Judges a mould by its files, with trimesh and manifold3d, which take no part in making it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from manifold3d import Manifold, Mesh64, OpType  # type: ignore[import-not-found]

from engine.geometry.arrays import Array
from engine.geometry.camera import Side
from engine.geometry.solids import Solid
from engine.outputs.moulding.files import filling_position, write_parts
from engine.outputs.moulding.mould import Mould

_TRAVELS_MM = (0.5, 3, 15)
_BALL_SEGMENTS = 48


class Verdict(NamedTuple):
    """All are in mm³."""

    overlap: float  # the most that two parts share
    misfit: float  # between what the parts leave of their block, and the cast with its sprue and vents
    collision: float  # the most that a part runs into another, as it is drawn away while both others stay


def judged(mould: Mould, side: Side, folder: Path) -> Verdict:
    """Write the files into a folder, and read them back. It raises unless each is one closed piece."""
    parts = [_read_closed(path) for path in write_parts(mould, side, folder / "mould.stl")]
    to_files = filling_position(mould, side)
    hollows = [mould.cast.solid, mould.sprue.solid, *(vent.solid for vent in mould.vents)]
    collisions = [
        (part.translate(travel * to_files[:3, :3] @ draw) ^ other).volume()
        for part, draw in zip(parts, mould.draws, strict=True)
        for other in parts
        for travel in _TRAVELS_MM
        if other is not part
    ]
    return Verdict(
        overlap=max((parts[number] ^ parts[number - 1]).volume() for number in range(len(parts))),
        misfit=_misfit(parts, [as_manifold(hollow.moved(to_files)) for hollow in hollows]),
        collision=max(collisions),
    )


def as_manifold(solid: Solid) -> Manifold:
    """It raises unless the mesh is closed and wound alike."""
    vertices, triangles = solid
    return Manifold(Mesh64(np.array(vertices, float, order="C"), np.array(triangles, np.uint64, order="C")))


def as_solid(manifold: Manifold) -> Solid:
    mesh = manifold.to_mesh64()
    return Solid(np.array(mesh.vert_properties[:, :3]), mesh.tri_verts.astype(int))


def ball() -> Manifold:
    return Manifold.sphere(1, _BALL_SEGMENTS)


def _read_closed(path: Path) -> Manifold:
    mesh = trimesh.load_mesh(path)  # It merges corners by position, as a slicer does.
    if not (mesh.is_volume and mesh.body_count == 1):
        raise ValueError(f"{path.name} is not one closed piece.")
    return as_manifold(Solid(mesh.vertices, mesh.faces))


def _misfit(parts: list[Manifold], hollows: list[Manifold]) -> float:
    corners: Array = np.reshape([part.bounding_box() for part in parts], (-1, 3))
    block = Manifold.cube(np.ptp(corners, axis=0)).translate(corners.min(0))
    wanted = Manifold.batch_boolean(hollows, OpType.Add) ^ block
    intrusion = sum((part ^ wanted).volume() for part in parts)
    left = block.volume() - sum(part.volume() for part in parts)
    return intrusion + abs(left - (wanted.volume() - intrusion))
