"""Closed meshes for printing, in mm, standing on Z = 0 and centred on the Z axis."""

from dataclasses import dataclass

import numpy as np

from ..ear.ear import Ear
from ..ear.mending import mended_surface
from ..errors import HeraError
from ..geometry.arrays import Array
from ..geometry.camera import Side
from ..geometry.loops import swept_areas
from ..geometry.mesh import boundary_loops, triangulate
from ..geometry.solids import Solid
from ..geometry.stitching import fan, quad_strip
from .cast import Cast

Mesh = tuple[Array, Array]  # (V, 3) vertices and (T, 3) triangles
_BASE_MM = 3.0  # under the ear's deepest point
_WALL_MM = 6.0  # of a mould, at its thinnest


def solid(ear: Ear) -> Mesh:
    """The ear, with its rim drawn straight down to a flat base."""
    vertices, triangles = _with_skirt(ear).closed()
    return _for_side(ear.side, vertices, triangles)


def plain_cast(ear: Ear) -> Cast:
    """The solid as a right ear, for a mould in parts. Its base is its back."""
    vertices, triangles = _with_skirt(ear).closed()
    return Cast(Solid(vertices, triangles), is_on_back=vertices[:, 2] == 0)


def mould(ear: Ear) -> Mesh:
    """A block with the solid's hollow in it, open at the top."""
    # It is built upside down: out from the foot of the skirt, up the block's sides, and closed above the ear.
    shell = _with_skirt(ear)
    low = shell.vertices.min(0) - _WALL_MM
    high = shell.vertices.max(0) + _WALL_MM
    height = high[2]
    outline = _out_to_rectangle(shell.vertices[shell.border, :2], low[:2], high[:2])
    vertices, triangles = shell.extended(outline, z=0).extended(outline, z=height).closed()
    turned_over = vertices * [1, -1, -1] + [0, 0, height]
    # The ear's outside is the block's inside, so the winding is reversed.
    return _for_side(ear.side, turned_over, triangles[:, ::-1])


@dataclass(frozen=True)
class _Shell:
    """A surface with one open border."""

    vertices: Array
    triangles: Array
    border: Array  # (L,) vertices, in the direction of the triangles

    def extended(self, outline: Array, z: float) -> "_Shell":
        """Add a strip from the border to an (L, 2) outline at height `z`, which becomes the border."""
        new_border = len(self.vertices) + np.arange(len(self.border))
        vertices = np.vstack([self.vertices, np.c_[outline, np.full(len(outline), z)]])
        triangles = np.vstack([self.triangles, triangulate(quad_strip(self.border, new_border))])
        return _Shell(vertices, triangles, new_border)

    def closed(self) -> Mesh:
        """Close the border with a fan round its middle."""
        vertices = np.vstack([self.vertices, self.vertices[self.border].mean(0)])
        triangles = np.vstack([self.triangles, fan(self.border, apex=len(self.vertices))])
        return vertices, triangles


def _with_skirt(ear: Ear) -> _Shell:
    """The ear as a right ear, centred above Z = 0, with a wall from its rim down to that plane."""
    vertices = mended_surface(ear)
    centre = vertices[:, :2].min(0) + np.ptp(vertices[:, :2], axis=0) / 2
    base = vertices[:, 2].min() - _BASE_MM
    vertices = vertices - np.r_[centre, base]

    loops = boundary_loops(ear.mesh.faces)
    if len(loops) != 1 or _doubles_back(vertices[loops[0], :2]):
        raise HeraError("The ear's rim is not one round loop, so it cannot be closed.")
    (rim,) = loops
    return _Shell(vertices, ear.mesh.triangles, rim).extended(vertices[rim, :2], z=0)


def _doubles_back(loop: Array) -> bool:
    """Whether an (L, 2) loop ever fails to run anticlockwise round its middle, so that a fan would overlap itself."""
    return bool((swept_areas(loop, loop.mean(0)) <= 0).any())


def _out_to_rectangle(loop: Array, low: Array, high: Array) -> Array:
    """Push each point of an (L, 2) loop straight out from its middle, onto the rectangle from `low` to `high`."""
    middle = loop.mean(0)
    rays = loop - middle
    sides_ahead = np.where(rays > 0, high, low)  # (L, 2) the x and the y of the two sides that each ray heads for
    with np.errstate(divide="ignore"):
        stretches = np.abs((sides_ahead - middle) / rays).min(1, keepdims=True)
    outline = middle + rays * stretches

    # The ray that points most nearly at each corner ends in it, or the corner would be cut off.
    lengths = np.linalg.norm(rays, axis=1)
    for corner in np.array([low, (low[0], high[1]), (high[0], low[1]), high]):
        outline[(rays @ (corner - middle) / lengths).argmax()] = corner
    return outline


def _for_side(side: Side, vertices: Array, triangles: Array) -> Mesh:
    """Mirror a right ear's mesh if a left ear's is wanted."""
    if side == "right":
        return vertices, triangles
    return vertices * [-1, 1, 1], triangles[:, ::-1]
