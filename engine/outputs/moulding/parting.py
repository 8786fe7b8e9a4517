"""The two surfaces on which the mould parts. Both are height maps, so the cap and the tissue side always draw along z.

The *bed* runs through the cast's margin: the tissue side lies under it. Between the bed and the *roof* lies the wedge,
and over both lies the cap. Within the cast, either surface may run anywhere.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...geometry.arrays import Array, smoothstep
from ...geometry.height_maps import Grid, spread
from ...geometry.loops import interpolate_by_bearing
from ...geometry.solids import border_edges
from ..cast import Cast
from .overhang import Overhang, swept_back, swept_forward

_CELL_MM = 0.5
_WALL_MM = 12.0  # round the cast, with room for the keys
_EDGE_MM = 0.3  # a margin's thickness, through the middle of which the bed runs
_LAND_MM = 6.0  # from the margin, over which the bed becomes smooth
_LAND_SMOOTHING_MM = 3.0

_CLEARANCE_MM = 0.4  # by which the roof stays within the cast
_FLANK_SLOPE = 3.0  # of the wedge's sides
_RIM_MM = 0.75  # wide, seen from above
_SHOULDER_MM = 1.0  # beside the pinna, before the flank falls
_ROOF_SMOOTHING_MM = 1.5
_DRAFT = np.tan(np.radians(6))  # of the wedge's faces, against its draw
_DRAW_SLOPES = np.tan(np.radians(np.arange(10, 55, 2.5)))
_GRAZING_MM = 0.05
_UNDER_BED_MM = 2.0  # where there is no wedge

_KEY_RADIUS_MM = 4.0
_KEY_HEIGHT_MM = 3.0
_KEY_INSET_MM = 7.0  # from the block's sides
_RAIL_RADIUS_MM = 4.0  # at the block's back, from nothing near the cast
_RAIL_CLEARANCE_MM = 2.0  # behind the cast


@dataclass(frozen=True, eq=False)
class Parting:
    grid: Grid  # Its edges are the block's sides.
    bed: Array
    roof: Array
    draw_slope: float  # how far the wedge moves along z for each mm along -x

    @property
    def wedge_draw(self) -> Array:
        return np.array([-1, 0, self.draw_slope]) / np.hypot(1, self.draw_slope)


def parting_of(cast: Cast) -> Parting:
    vertices, triangles = cast.solid
    grid = Grid.round(vertices, _WALL_MM, _CELL_MM)
    back = grid.crossings(vertices, triangles[cast.is_back]).highest
    front = grid.crossings(vertices, triangles[~cast.is_back])
    is_on_back = np.isfinite(back)
    lowest_top = front.first_above(back, facing=1)
    bed = _bed(grid, cast, back, lowest_top)

    floor = np.where(is_on_back & np.isfinite(lowest_top), np.maximum(lowest_top, bed), bed)  # of the air
    # The wedge must clear the bed behind it, and so draws as steeply as it has to.
    for slope in _DRAW_SLOPES:
        overhang = Overhang.of(front, floor, rise=slope * grid.cell)
        roof = _roof(grid, overhang, bed, slope)
        obstacle = swept_forward(bed, rise=(slope - _DRAFT / 2) * grid.cell, keep=np.maximum)
        if (obstacle < floor + _GRAZING_MM)[roof > floor].all():
            break
    rail = _rail(grid, vertices, roof - bed)
    return Parting(grid, bed + _keys(grid, is_free=roof < bed) - rail, roof + rail, float(slope))


def _bed(grid: Grid, cast: Cast, back: Array, lowest_top: Array) -> Array:
    """Within the margin it runs just inside the cast's back. Outside, it runs on at the margin's height."""
    vertices, triangles = cast.solid
    margin = vertices[border_edges(triangles[cast.is_back])[:, 0]]
    land = interpolate_by_bearing(margin[:, 2:], margin, grid.nodes, margin[:, :2].mean(0))[..., 0]
    is_on_back = np.isfinite(back) & np.isfinite(lowest_top)
    under = ndimage.maximum_filter(np.where(is_on_back, back, land), 3)
    over = ndimage.minimum_filter(np.where(is_on_back, lowest_top, land + _EDGE_MM), 3)
    bed = np.minimum(under + _EDGE_MM, (under + over) / 2)
    outwardness = smoothstep(0, _LAND_MM, grid.distance_to(is_on_back))
    return bed + outwardness * (grid.blurred(bed, _LAND_SMOOTHING_MM) - bed)


def _roof(grid: Grid, overhang: Overhang, bed: Array, slope: float) -> Array:
    """It meets the pinna half-way round its rim, falls away on both sides, and rises backwards along the draw."""
    is_rim = overhang.is_under & (grid.distance_to(np.isinf(overhang.top)) <= _RIM_MM)
    half_way = np.where(is_rim, (overhang.underside + overhang.top) / 2, np.inf)
    from_rim = np.maximum(grid.distance_to(is_rim) - _SHOULDER_MM, 0)
    wanted = grid.blurred(spread(half_way), _ROOF_SMOOTHING_MM) - _FLANK_SLOPE * from_rim
    # All the air under the pinna is the wedge's, or the cap would hook into it.
    inside_pinna = np.minimum(overhang.underside + _CLEARANCE_MM, (overhang.underside + overhang.top) / 2)
    least = np.where(overhang.is_under & ~is_rim, inside_pinna, -np.inf)
    # The back of the concha is so steep that most of it lies between two nodes.
    least = np.maximum(least, np.minimum(ndimage.maximum_filter(least, 3), overhang.top - _CLEARANCE_MM))
    roof = swept_back(np.maximum(wanted, least), rise=(slope + _DRAFT) * grid.cell)

    # It should not come out through the ear's hollows, where the cap would then stand in the wedge's way.
    ceiling = ndimage.minimum_filter(overhang.hollows, 3) - _CLEARANCE_MM
    roof = np.minimum(roof, swept_forward(ceiling, rise=slope * grid.cell, keep=np.minimum))
    roof = np.maximum(roof, bed - _UNDER_BED_MM)
    return np.maximum(grid.blurred(roof, grid.cell), least)


def _keys(grid: Grid, is_free: Array) -> Array:
    """The heights of blunt cones on the bed, round the block's edge wherever the cap lies on the tissue side."""
    (back, bottom), (front, top) = grid.low + _KEY_INSET_MM, grid.high - _KEY_INSET_MM
    keys = np.zeros(grid.shape)
    for place in [(front, top), (front, bottom), (back, top), (back, bottom), (front, (top + bottom) / 2)]:
        distances = np.linalg.norm(grid.nodes - place, axis=2)
        if is_free[distances < _KEY_RADIUS_MM + 1].all():
            keys += _KEY_HEIGHT_MM * smoothstep(_KEY_RADIUS_MM, 1, distances)
    return keys


def _rail(grid: Grid, cast: Array, thickness: Array) -> Array:
    """The heights of the wedge's key: a rib along its draw, which grows backwards and so cannot hold it in."""
    x, y = np.moveaxis(grid.nodes, -1, 0)
    start = cast[:, 0].min() - _RAIL_CLEARANCE_MM
    middle = np.average(y[0], weights=np.maximum(thickness[0], 1e-9))
    radii = _RAIL_RADIUS_MM * np.sqrt(np.maximum(start - x, 0) / (start - grid.low[0]))
    return np.maximum(radii - np.square(y - middle) / _RAIL_RADIUS_MM, 0) * (radii > 0)
