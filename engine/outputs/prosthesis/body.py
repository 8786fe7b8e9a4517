"""The closed body of a prosthesis: the ear and a cover over the skin, less the patient's flesh and the recesses.

The pinna is never bent. The cover gives the feathered margin, the concha's floor, and a layer over any remnant.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.spatial import cKDTree

from ...ear.ear import Ear
from ...ear.mending import mended_surface
from ...ear.mesh import EarMesh
from ...errors import HeraError
from ...geometry import solids
from ...geometry.arrays import Array, smoothstep, unit
from ...geometry.height_maps import Grid, terrain
from ...geometry.loops import inverse_distance_weights
from ...geometry.mesh import boundary_loops, face_normals
from ...geometry.outlines import inset, outline_round
from ...geometry.solids import Modeller, Solid
from ...inputs.scan import Scan
from ..cast import Cast
from .recesses import Marker, recess_at
from .skin import SIDE_DEPTH_MM, Skin

# Of the cover.
_MARGIN_MM = 0.3  # thick, at the edge
_COVER_MM = 1.0  # thick, at the least, away from the margin
_FEATHER_MM = 8.0  # wide, from the one thickness to the other
_FILLET_MM = 2.0  # where the ear rises out of the cover
_FILLET_SHARE = 0.8  # of a full fillet, so that the two surfaces cross at an angle and do not just touch
_SMOOTHING_MM = 1.0
_TOLERANCE_MM = 0.02  # of its triangles
_WIDEST_RIDGE_MM = 12.0
_RELIEF_SHARE = 0.35  # of its height, at which a buried ridge shows

# Of the outline.
_BEYOND_RIM_MM = 1.5
_BEYOND_REMNANT_MM = 7.0
_REMNANT_DIRECTIONS = 16
_ROUNDING_MM = 4.0
_RAMP = 1.5  # how much wider the collar gets for each mm that it must come down
_FLOOR_MM = 2.0  # under all else

# A triangle of the upright edge lies on the outline, and from the side of the head shows next to nothing of itself.
_ON_EDGE_MM = 0.005
_UPRIGHT_MM2 = 0.003
_UPRIGHT_SINE = 0.1

_FARTHEST_MM = 15.0  # between the ear's rim and the skin
_LARGEST_HOLE_SHARE = 0.25  # of the skin under the prosthesis
_LEAST_MENTIONED_MM2 = 5.0


@dataclass(frozen=True, eq=False)
class Prosthesis:
    cast: Cast
    notes: list[str]  # what the user must be told


def fitted_prosthesis(ear: Ear, head: Scan, markers: Sequence[Marker], modeller: Modeller) -> Prosthesis:
    """Fit an ear to a head that is in the ear's model frame, as are the markers."""
    surface = mended_surface(ear)
    rim, *_ = boundary_loops(ear.mesh.faces)
    skin = Skin.round(surface, head)
    _check_skin(skin, surface[rim])
    surface = _with_collar_on_skin(ear.mesh, surface, rim, skin)
    remnant = skin.remnant(surface[rim])
    outline = _outline(surface[rim], remnant)
    markers = [marker for marker in markers if marker.place[2] > -SIDE_DEPTH_MM]
    recesses = [recess_at(marker, skin, outline) for marker in markers]
    insets = inset(skin.grid.nodes, outline)
    floor = min(surface[:, 2].min(), skin.heights[insets > -_FLOOR_MM].min()) - _FLOOR_MM

    # Each solid has a floor of its own, since booleans are least sure of faces that coincide.
    pinna = solids.solid_to(surface, ear.mesh.triangles, floor + 1)
    layers = skin.grid.crossings(surface, ear.mesh.triangles)
    cover = _cover_heights(skin, insets, ear_floor=layers.lowest)
    sheet = solids.solid_to(*_surface_within(outline, skin.grid, cover, insets), floor)
    exact_flesh = skin.exact_flesh(outline, floor - 1, modeller)
    flesh = exact_flesh or skin.flesh_as_seen(outline, floor - 1)

    shape = modeller.union([pinna, sheet, *(recess.housing for recess in recesses)])
    hollows = modeller.union([flesh, *(recess.hollow for recess in recesses)])
    body = modeller.difference(shape, hollows).shells()[0].storable()

    notes = [] if exact_flesh else [_note_on_flaws(skin, insets)]
    showing_area = (cover > layers.highest)[skin.grid.nearest(remnant)].sum() * skin.grid.cell**2
    if showing_area > _LEAST_MENTIONED_MM2:
        notes.append(f"The ear cannot hide all of the remnant: {showing_area:.0f} mm² shows as a covered bulge.")
    front = np.maximum(cover, layers.highest)
    for marker, (_, housing) in zip(markers, recesses, strict=True):
        if (housing.vertices[:, 2] > front[skin.grid.nearest(housing.vertices)]).any():
            notes.append(f"The ear is too thin at {marker.name}, so its housing shows.")
    return Prosthesis(Cast(body, _is_on_back(body, outline)), notes)


def _is_on_back(body: Solid, outline: Array) -> Array:
    """Mark the vertices of the back. The margin's upright edge is all that joins it to the front."""
    is_on_edge = np.abs(inset(body.vertices, outline)) < _ON_EDGE_MM
    normals = face_normals(body.vertices.astype(float), body.triangles)
    seen_areas = normals[:, 2] / 2  # from the side of the head
    is_upright = (np.abs(seen_areas) < _UPRIGHT_MM2) | (np.abs(unit(normals)[:, 2]) < _UPRIGHT_SINE)
    is_face = ~(is_on_edge[body.triangles].all(1) & is_upright)
    faces = body.triangles[is_face]
    piece = solids.piece_of_triangles(faces)
    facing_up = np.bincount(piece, weights=seen_areas[is_face])
    return np.isin(np.arange(len(body.vertices)), faces[piece == facing_up.argmin()])


def _check_skin(skin: Skin, rim: Array) -> None:
    is_missing = ~np.isfinite(skin.seen[inset(skin.grid.nodes, rim) > 0])
    if is_missing.mean() > _LARGEST_HOLE_SHARE:
        raise HeraError(
            f"The scan lacks {is_missing.mean():.0%} of the skin where the prosthesis goes. "
            "Scan that side again, or move the prosthesis onto the skin."
        )
    gap = np.median(rim[:, 2] - skin.height_at(rim))
    if abs(gap) > _FARTHEST_MM:
        where = "off" if gap > 0 else "under"
        raise HeraError(f"The ear would stand {abs(gap):.0f} mm {where} the skin. Move it nearer to the skin.")


def _with_collar_on_skin(mesh: EarMesh, surface: Array, rim: Array, skin: Skin) -> Array:
    """Wherever the collar's rim stands off the skin, spread the collar and bring it down."""
    collar = mesh.parts["Collar"]
    is_collar = np.isin(mesh.faces, collar)
    root = np.intersect1d(mesh.faces[~is_collar.all(1)], collar)  # where the collar meets the pinna
    from_root, _ = cKDTree(surface[root]).query(surface[collar])
    from_rim, _ = cKDTree(surface[rim]).query(surface[collar])
    outwardness = from_root / np.maximum(from_root + from_rim, 1e-9)
    from_rim_weights = inverse_distance_weights(surface[collar], surface[rim])

    def gaps(points: Array) -> Array:
        return np.maximum(points[:, 2] - skin.height_at(points), 0)

    outwards = unit(surface[rim, :2] - surface[rim, :2].mean(0))
    spreading = from_rim_weights @ (_RAMP * gaps(surface[rim])[:, None] * outwards)
    laid = surface.copy()
    laid[collar, :2] += outwardness[:, None] * spreading
    laid[collar, 2] -= smoothstep(0, 1, outwardness) * (from_rim_weights @ gaps(laid[rim]))
    laid[rim, 2] -= gaps(laid[rim])
    return laid


def _outline(rim: Array, remnant: Array) -> Array:
    """The (L, 2) edge of the prosthesis, on plain skin round both the ear and any remnant."""
    angles = np.linspace(0, 2 * np.pi, _REMNANT_DIRECTIONS, endpoint=False)
    circle = (_BEYOND_REMNANT_MM - _BEYOND_RIM_MM) * np.c_[np.cos(angles), np.sin(angles)]
    covered = np.vstack([rim[:, :2], (remnant[:, None] + circle).reshape(-1, 2)])
    outline = outline_round(covered, _BEYOND_RIM_MM, _ROUNDING_MM)
    # Rounding cuts corners, and the rim must stay under the cover.
    shortfall = max(_BEYOND_RIM_MM / 2 - inset(rim, outline).min(), 0)
    return outline_round(covered, _BEYOND_RIM_MM + shortfall, _ROUNDING_MM)


def _cover_heights(skin: Skin, insets: Array, ear_floor: Array) -> Array:
    """The height map of the cover. `ear_floor` is that of the ear's lowest surface."""
    grid = skin.grid
    slopes = grid.slopes(grid.blurred(skin.heights, _SMOOTHING_MM))
    at_edge = skin.heights + _MARGIN_MM * np.sqrt(1 + np.square(slopes).sum(2))  # thick along the skin's normal
    rolled = grid.rolled_over(skin.heights, _COVER_MM)
    smooth = grid.blurred(rolled, _SMOOTHING_MM)
    # Blurring cuts corners, so the layer is built up again wherever that left it thin.
    lacking = maximum_filter(np.maximum(rolled - smooth, 0), size=3)
    within = smooth + grid.blurred(lacking, grid.cell)
    inwardness = smoothstep(0, _FEATHER_MM, insets)
    cover = at_edge + inwardness * (within - at_edge)

    rise = np.where(np.isfinite(ear_floor), ear_floor - cover, -_FILLET_MM)
    # A smooth maximum of the cover and the ear: a parabola, from where the ear is one fillet under to one above.
    fillet = _FILLET_SHARE * (rise.clip(-_FILLET_MM, _FILLET_MM) + _FILLET_MM) ** 2 / (4 * _FILLET_MM)
    # The concha would lie under the skin. Its ridges, above all the root of the helix, are kept in relief.
    buried = np.minimum(rise, 0)
    relief = _RELIEF_SHARE * (buried - grid.opened(buried, _WIDEST_RIDGE_MM))
    return cover + inwardness**2 * grid.blurred(np.maximum(fillet, relief), _SMOOTHING_MM)


def _surface_within(outline: Array, grid: Grid, heights: Array, insets: Array) -> tuple[Array, Array]:
    """The vertices and triangles of a height map, out to an outline."""
    is_vertex = grid.telling_nodes(heights, _TOLERANCE_MM) & (insets > grid.cell)
    edge = np.c_[outline, grid.read(heights, outline)]
    return terrain(np.vstack([edge, np.dstack([grid.nodes, heights])[is_vertex]]))


def _note_on_flaws(skin: Skin, insets: Array) -> str:
    missing_area = (~np.isfinite(skin.seen) & (insets > 0)).sum() * skin.grid.cell**2
    if missing_area > _LEAST_MENTIONED_MM2:
        return f"The scan lacks {missing_area:.0f} mm² of the skin under the prosthesis. The back is guessed there."
    return (
        "The scan is flawed or very dense under the prosthesis, so the back follows the skin that shows from the side."
    )
