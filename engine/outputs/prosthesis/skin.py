"""The patient's skin where the prosthesis goes, from a scan that may be open, unwelded or wound any way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ...errors import HeraError
from ...geometry import solids
from ...geometry.arrays import Array
from ...geometry.height_maps import Grid, filled
from ...geometry.mesh import face_normals
from ...geometry.outlines import inset
from ...geometry.solids import Modeller, Solid
from ...inputs.scan import Scan

NO_SKIN = "The scan has no skin where the prosthesis goes. Use one that shows that side of the head."
_CELL_MM = 0.5
_BORDER_MM = 35.0  # round the ear
SIDE_DEPTH_MM = 45.0  # either way from the canal: the other side of the head lies beyond it
_WELD_MM = 1e-3
_LEAST_PIECE_SHARE = 0.03  # of the area; smaller loose pieces are hair, or a scanner's debris
_TOUCHING_MM = 1.5

# What stands out by this much, and is narrower than this, is a remnant of the ear.
_REMNANT_RISE_MM = 3.0
_REMNANT_WIDTH_MM = 30.5
_PIT_WIDTH_MM = 12.5  # of an open canal, beside which plain skin would seem to stand out

_FLESH_BORDER_MM = 3.0  # round the outline
# Of the scan's triangles under the prosthesis. A scan that is denser still is read as a fine height map.
_MOST_KEPT = 30_000
_MOST_DECIMATED = 300_000
_FINE_CELL_MM = 0.25
_TOLERANCE_MM = 0.04


@dataclass(frozen=True, eq=False)
class Skin:
    patch: Scan
    grid: Grid
    seen: Array  # the height map of the outermost surface, which is -inf where the scan has none

    @classmethod
    def round(cls, surface: Array, head: Scan) -> "Skin":
        """Take the skin round an ear's (V, 3) surface from a head in the same frame."""
        grid = Grid.round(surface, _BORDER_MM, _CELL_MM)
        patch = _in_box(head, np.r_[grid.low, -SIDE_DEPTH_MM], np.r_[grid.high, SIDE_DEPTH_MM]).welded(_WELD_MM)
        if not len(patch.triangles):
            raise HeraError(NO_SKIN)
        patch = _without_debris(patch, grid)
        return cls(patch, grid, grid.crossings(patch.vertices, patch.triangles).highest)

    @cached_property
    def heights(self) -> Array:
        """The height map of the outermost surface, with any holes spanned."""
        return filled(self.seen)

    def height_at(self, points: Array) -> Array:
        return self.grid.read(self.heights, points)

    def remnant(self, rim: Array) -> Array:
        """The (N, 2) places of whatever stands out from the head, and lies at least partly within an ear's rim."""
        without_pits = ndimage.grey_closing(self.heights, round(_PIT_WIDTH_MM / self.grid.cell), mode="nearest")
        skull = ndimage.grey_opening(without_pits, round(_REMNANT_WIDTH_MM / self.grid.cell), mode="nearest")
        patches, _ = ndimage.label(self.heights - skull > _REMNANT_RISE_MM)
        under_ear = np.setdiff1d(patches[inset(self.grid.nodes, rim) > 0], [0])
        return self.grid.nodes[np.isin(patches, under_ear)]

    def exact_flesh(self, outline: Array, floor: float, modeller: Modeller) -> Solid | None:
        """The solid under the scan's own triangles round an outline. None if those have holes or flaws there."""
        patch = self._round(outline)
        if len(patch.triangles) > _MOST_DECIMATED:
            return None
        patch = patch.consistently_wound()
        vertices, triangles = patch.vertices, _without_pinches(patch.triangles)
        if face_normals(vertices, triangles)[:, 2].sum() < 0:
            triangles = triangles[:, ::-1]
        if (inset(vertices[solids.border_edges(triangles)], outline) > -_CELL_MM).any():
            return None
        # From the top down, a sound surface faces up and down by turns, and ends facing up.
        facing = self.grid.crossings(vertices, triangles).facing[inset(self.grid.nodes, outline) > 0]
        depth_in_flesh = facing[:, ::-1].cumsum(1)
        if depth_in_flesh.min() < 0 or depth_in_flesh.max() > 1 or depth_in_flesh[:, -1].min() < 1:
            return None
        flesh = solids.solid_to(vertices, triangles, min(floor, vertices[:, 2].min() - 1))
        if not flesh.is_closed:
            return None
        return modeller.decimated(flesh, _MOST_KEPT) if len(triangles) > _MOST_KEPT else flesh

    def flesh_as_seen(self, outline: Array, floor: float) -> Solid:
        """The solid under the skin that shows from the side. Holes are spanned, and overhangs are filled in."""
        grid = Grid.round(outline, _FLESH_BORDER_MM, _FINE_CELL_MM)
        seen = grid.crossings(self.patch.vertices, self.patch.triangles).highest
        heights = np.where(np.isfinite(seen), seen, self.height_at(grid.nodes))
        return solids.solid_to(*grid.surface(heights, _TOLERANCE_MM), min(floor, heights.min() - 1))

    def _round(self, outline: Array) -> Scan:
        """The triangles that may reach under an outline."""
        corners = self.patch.vertices[self.patch.triangles]
        sizes = np.ptp(corners, axis=1).max(1)
        insets = self.grid.read(inset(self.grid.nodes, outline), corners.mean(1))
        return self.patch.part(insets > -_FLESH_BORDER_MM - 2 * sizes)


def _without_pinches(triangles: Array) -> Array:
    """Take triangles away until no border touches itself or another."""
    while True:
        starts, uses = np.unique(solids.border_edges(triangles)[:, 0], return_counts=True)
        if uses.max(initial=0) < 2:
            return triangles
        triangles = triangles[~np.isin(triangles, starts[uses > 1]).any(1)]


def _in_box(scan: Scan, low: Array, high: Array) -> Scan:
    """Keep the triangles that do not lie wholly beyond any one face of a box."""
    is_beyond = np.c_[scan.vertices < low, scan.vertices > high]  # (V, 6)
    return scan.part(~is_beyond[scan.triangles].all(1).any(1))


def _without_debris(scan: Scan, grid: Grid) -> Scan:
    """Leave out small loose pieces that float over the skin or lie inside it. One that meets it may be a remnant."""
    piece = solids.piece_of_triangles(scan.triangles)
    areas = np.bincount(piece, weights=np.linalg.norm(face_normals(scan.vertices, scan.triangles), axis=1))
    is_large = areas > _LEAST_PIECE_SHARE * areas.sum()
    if is_large[piece].all() or areas[is_large].sum() < areas.sum() / 2:  # The whole scan may be in shreds.
        return scan
    skin = grid.crossings(scan.vertices, scan.triangles[is_large[piece]]).highest
    centres = scan.vertices[scan.triangles].mean(1)
    under = skin[grid.nearest(centres)]
    meets_skin = np.bincount(piece, weights=(np.abs(centres[:, 2] - under) < _TOUCHING_MM) | np.isinf(under)) > 0
    return scan.part((is_large | meets_skin)[piece])
