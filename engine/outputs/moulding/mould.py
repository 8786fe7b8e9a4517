"""Cuts the three parts of a mould out of a block."""

from dataclasses import dataclass

import numpy as np

from ...errors import HeraError
from ...geometry.arrays import Array
from ...geometry.height_maps import Grid
from ...geometry.solids import Modeller, Solid, side_by_side, solid_to
from ..cast import Cast
from .channels import Channel, sprue_of, vents_of
from .parting import Parting, parting_of
from .undercut import Undercut

PART_NAMES = ("tissue", "wedge", "cap")
_TISSUE_SIDE_MM = 8.0  # thick, at the least, with room for the sprue's funnel
_CAP_MM = 5.0
_TOLERANCE_MM = 0.04  # of the parting surfaces
_SUNK_MM = 0.003  # Booleans are least sure of faces that coincide.
_CRUMB_MM3 = 0.02  # A loose piece that is smaller is left out.
_LARGEST_MM = 200.0
_SMALLEST_MM = 15.0


@dataclass(frozen=True, eq=False)
class Mould:
    """It is in the frame of its cast."""

    cast: Cast
    parts: list[Solid]  # as in `PART_NAMES`
    draws: list[Array]  # the unit direction in which each part leaves
    sprue: Channel
    vents: list[Channel]
    undercut: Undercut
    flash: float  # the mm³ of pockets that no part can reach, which fill with silicone

    def in_words(self) -> str:
        vents = f"{len(self.vents)} vent{'' if len(self.vents) == 1 else 's'}"
        flash = f" {self.flash:.0f} mm³ of pockets that no part can reach will fill too." if self.flash >= 1 else ""
        return (
            f"The mould has a sprue and {vents}. The silicone must flex out of undercuts on "
            f"{self.undercut.share:.1%} of its surface, which reach in by up to {self.undercut.reach:.1f} mm.{flash}"
        )


def mould_of(cast: Cast, modeller: Modeller) -> Mould:
    length = np.ptp(cast.solid.vertices, axis=0).max()
    if not _SMALLEST_MM < length < _LARGEST_MM:
        raise HeraError(
            f"This is {length:.0f} mm long, and a mould in parts is made for {_SMALLEST_MM:.0f} to "
            f"{_LARGEST_MM:.0f} mm. Give the ear its true size."
        )
    parting = parting_of(cast)
    heights = cast.solid.vertices[:, 2]
    bottom = min(heights.min(), parting.bed.min()) - _TISSUE_SIDE_MM
    top = max(heights.max(), parting.roof.max()) + _CAP_MM
    sprue = sprue_of(cast, parting.grid, bottom)
    vents = vents_of(cast, parting.grid, sprue)
    hollow = modeller.union([cast.solid, sprue.solid, *(vent.solid for vent in vents)])

    bed = parting.grid.surface(parting.bed, _TOLERANCE_MM)
    tissue, *loose_in_tissue = modeller.difference(solid_to(*bed, bottom), hollow).shells()
    over_bed = modeller.difference(solid_to(*bed, top), hollow)
    roof = _roof_surface(parting)
    wedge, *off_wedge = modeller.difference(over_bed, solid_to(*roof, top + 1)).shells()
    cap, *off_cap = modeller.difference(over_bed, solid_to(*roof, bottom)).shells()
    # Where the cast cuts a piece off one of these two, that piece lies against the other, across the roof.
    wedge, *loose_in_wedge = _with_pieces(wedge, off_cap, -_SUNK_MM, modeller).shells()
    cap, *loose_in_cap = _with_pieces(cap, off_wedge, _SUNK_MM, modeller).shells()
    flash = sum(piece.volume for piece in (*loose_in_tissue, *loose_in_wedge, *loose_in_cap))

    draws = [np.array([0.0, 0, -1]), parting.wedge_draw, np.array([0.0, 0, 1])]
    undercut = Undercut.of(cast.solid, _part_of_triangles(cast, parting), draws)
    return Mould(cast, [tissue, wedge, cap], draws, sprue, vents, undercut, flash)


def _with_pieces(part: Solid, pieces: list[Solid], shift: float, modeller: Modeller) -> Solid:
    """Join pieces on, after shifting them along z into the part."""
    pieces = [piece for piece in pieces if piece.volume > _CRUMB_MM3]
    if not pieces:
        return part
    vertices, triangles = side_by_side(pieces)
    return modeller.union([part, Solid(vertices + np.array([0, 0, shift]), triangles)])


def _roof_surface(parting: Parting) -> tuple[Array, Array]:
    """The roof, running on beyond the block so that no face of its solid lies in one of the block's."""
    grid = parting.grid
    wider = Grid(grid.low - grid.cell, (grid.shape[0] + 2, grid.shape[1] + 2), grid.cell)
    return wider.surface(np.pad(parting.roof, 1, mode="reflect", reflect_type="odd"), _TOLERANCE_MM)


def _part_of_triangles(cast: Cast, parting: Parting) -> Array:
    """The (T,) number of the part that lies against each triangle."""
    vertices, triangles = cast.solid
    centres = vertices[triangles].mean(1)
    is_under_roof = centres[:, 2] < parting.grid.read(parting.roof, centres)
    return np.where(cast.is_back, 0, np.where(is_under_roof, 1, 2))
