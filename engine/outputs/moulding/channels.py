"""The sprue and the vents. The mould is filled with the ear face down, so that none of them marks its front.

In the cast's frame, air then rises along -z.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import minimum_spanning_tree

from ...geometry.arrays import Array, unit
from ...geometry.height_maps import Crossings, Grid
from ...geometry.mesh import half_edges, vertex_normals
from ...geometry.solids import Solid, turned
from ..cast import Cast

SPRUE_RADIUS_MM = 2.0
VENT_RADIUS_MM = 0.6
_FUNNEL_RADIUS_MM = 6.0
_FUNNEL_DEPTH_MM = 4.0
_SPRUE_ENTRY_MM = 0.3  # into the cast
_VENT_ENTRY_MM = 0.12
_EDGE_CLEARANCE_MM = 6.0  # from the margin to the sprue
_STEP_COST = 5.0  # of each mm by which the back is uneven under the sprue, in mm of the cast's thickness

_LEAST_BUBBLE_MM = 0.3  # deep
_LEAN = 1e-4  # of a flat back, away from the sprue: air is pushed to its far end
_VENT_SPACING_MM = 3.0
# The best come first. A bearing is in degrees from straight back, and a slope is along z.
_SIDE_VENT_BEARINGS = (0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180)
_SIDE_VENT_SLOPES = (-0.15, 0.0, 0.15, 0.3, 0.6, 1.2)
_OUT_OF_BLOCK_MM = 150.0
_OFF_VERTEX_MM = np.array([0.013, 0.007, 0])  # Booleans stumble over an axis that runs through a vertex.
_UP = np.array([0.0, 0.0, -1.0])


class Channel(NamedTuple):
    start: Array  # (3,) on the cast
    axis: Array  # (3,) unit, out of the mould
    solid: Solid


def sprue_of(cast: Cast, grid: Grid, outer_face: float) -> Channel:
    """It enters the back where the cast is thickest. `outer_face` is the height of the tissue side's."""
    vertices, triangles = cast.solid
    back = grid.crossings(vertices, triangles[cast.is_back]).highest
    is_on_back = np.isfinite(back)
    back = np.where(is_on_back, back, vertices[:, 2].min())
    tops = np.minimum(grid.crossings(vertices, triangles).first_above(back, facing=1), vertices[:, 2].max())
    mouth = 2 * round(SPRUE_RADIUS_MM / grid.cell) + 1
    highest = ndimage.maximum_filter(back, mouth)
    unevenness = highest - ndimage.minimum_filter(back, mouth)
    from_edge = grid.distance_to(~is_on_back)
    merit = ndimage.uniform_filter(tops - back, mouth) - _STEP_COST * unevenness
    is_inner = from_edge >= min(_EDGE_CLEARANCE_MM, from_edge.max())
    best = np.unravel_index(np.where(is_inner, merit, -np.inf).argmax(), grid.shape)

    start = np.r_[grid.nodes[best], highest[best]] + _OFF_VERTEX_MM
    length = start[2] - outer_face
    neck = [(-_SPRUE_ENTRY_MM, SPRUE_RADIUS_MM), (length - _FUNNEL_DEPTH_MM, SPRUE_RADIUS_MM)]
    return Channel(start, _UP, turned(start, _UP, [*neck, (length + 1, _FUNNEL_RADIUS_MM + 1)]))


def vents_of(cast: Cast, grid: Grid, sprue: Channel) -> list[Channel]:
    """A vent leaves the top of each pocket: straight up from the back, or sideways from the pinna."""
    vertices, triangles = cast.solid
    layers = grid.crossings(vertices, triangles)
    from_sprue = np.linalg.norm(vertices[:, :2] - sprue.start[:2], axis=1)
    vents: list[Channel] = []
    for vertex in air_traps(cast.solid, depths=vertices[:, 2] - _LEAN * from_sprue):
        start = vertices[vertex] + _OFF_VERTEX_MM
        is_served = any(np.linalg.norm(start - vent.start) < _VENT_SPACING_MM for vent in vents)
        if is_served or (cast.is_on_back[vertex] and from_sprue[vertex] < SPRUE_RADIUS_MM + VENT_RADIUS_MM):
            continue
        axis = _UP if cast.is_on_back[vertex] else _way_out(start, grid, layers)
        profile = [(-_VENT_ENTRY_MM, VENT_RADIUS_MM), (_OUT_OF_BLOCK_MM, VENT_RADIUS_MM)]
        vents.append(Channel(start, axis, turned(start, axis, profile)))
    return vents


def air_traps(solid: Solid, depths: Array) -> list[int]:
    """The vertices at the top of each pocket, the deepest pocket first. `depths` (V,) grow downwards.

    Let the liquid's level fall from the top. A pocket of air appears at each summit, and ends when it spills into a
    higher one. The fall in between is its persistence, which is the depth of the bubble that it would keep.
    """
    starts, ends = half_edges(solid.triangles).T
    levels = np.maximum(depths[starts], depths[ends]).astype(float) - depths.min() + 1  # SciPy takes 0 for no edge.
    tree = minimum_spanning_tree(sparse.csr_array((levels, (starts, ends)), shape=(len(depths),) * 2)).tocoo()
    order = np.argsort(tree.data)
    pockets = DisjointSet(range(len(depths)))
    summit = list(range(len(depths)))  # of each pocket, by its root
    persistence = np.full(len(depths), np.inf)
    for first, second in zip(tree.row[order].tolist(), tree.col[order].tolist(), strict=True):
        higher, lower = sorted((summit[pockets[first]], summit[pockets[second]]), key=depths.item)
        persistence[lower] = max(depths[first], depths[second]) - depths[lower]
        pockets.merge(first, second)
        summit[pockets[first]] = higher
    # At a summit that faces down, the mould hangs into the liquid and holds no air.
    faces_up = vertex_normals(*solid) @ _UP > 0
    traps = np.flatnonzero((persistence > _LEAST_BUBBLE_MM) & faces_up)
    return traps[np.argsort(-persistence[traps])].tolist()


def _way_out(start: Array, grid: Grid, layers: Crossings) -> Array:
    """The direction from a point that meets the least of the cast again: backwards if it can be, and climbing."""
    bearings, slopes = np.meshgrid(np.radians(_SIDE_VENT_BEARINGS), _SIDE_VENT_SLOPES)
    axes = unit(np.c_[-np.cos(bearings.ravel()), np.sin(bearings.ravel()), slopes.ravel()])
    distances = np.arange(2 * VENT_RADIUS_MM, _OUT_OF_BLOCK_MM, grid.cell)
    paths = (start + axes[:, None] * distances[:, None]).reshape(-1, 3)
    nodes = grid.nearest(paths)
    is_in_cast = (layers.facing[nodes] * (layers.heights[nodes] > paths[:, 2:])).sum(1) > 0
    return axes[is_in_cast.reshape(len(axes), -1).sum(1).argmin()]
