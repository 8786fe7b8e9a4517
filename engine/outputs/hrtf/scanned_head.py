"""Makes a bare head of the person's own scan, in any pose and unit, and whatever its holes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...ear.ear import Ear
from ...errors import HeraError
from ...geometry.arrays import Array
from ...geometry.camera import SIDES, Side
from ...geometry.transforms import affine
from ...geometry.wrapping import Wrap, wrapped
from ...heads.face_finding.finder import Face, FaceFinder
from ...heads.grafting.polygons import Polygons
from ...heads.grafting.side import HeadSide
from ...heads.true_size import is_on_head, place_at_true_size
from ...inputs.scan import Scan
from .bare_head import BareHead, Pair, as_polygons, head_width
from .settings import AVERAGE_WIDTH_MM

# What is kept of the scan, round the point between the canals. It takes in the shoulders.
_LOW_MM = np.array([-250.0, -300, -260])
_HIGH_MM = np.array([250.0, 300, 250])
_MOST_EXACT_TRIANGLES = 500_000  # A denser scan is thinned.
_WELD_MM = 0.02
_THINNING_MM = 1.2
_CELL_MM = 3.0

_ABOVE_NECK_MM = -70.0
_MOST_MISSING = 0.15  # of the head above the neck
_NOTABLY_MISSING = 0.03
_INSIDE_SKULL_MM = np.array([20.0, 0, 30])
_USE_THE_AVERAGE = "or name no scan and give the head's width, for an average head"


@dataclass(frozen=True)
class HeadScan:
    name: str
    mesh: Scan
    units: Sequence[float]  # the mm that one of its units may be, the likeliest first
    # For ears that may already lie on it, the 4 x 4 matrix from each one's model frame, in mm.
    placements: Mapping[Side, Array] = field(default_factory=dict)


class NoFaceError(HeraError):
    """The scan is not of a head."""


def scanned_head(scan: HeadScan, ears: Pair, width: float | None = None) -> BareHead:
    """`width` sizes a scan that has no real unit. An ear that lies in its place on the scan stays just there."""
    face = _face_of(scan)
    real_unit = face.mm_per_unit(scan.units)
    mm_per_unit = real_unit or 1 / face.frame.per_mm
    left, up, forward = face.frame.axes
    turn = mm_per_unit * np.array([forward, left, up])
    to_head = affine(turn, -turn @ face.frame.world(face.left_canal * [0, 1, 1]))

    whole = scan.mesh.moved(to_head)
    mesh = _cleaned(_cropped(whole))
    wrap = wrapped(mesh.vertices, mesh.triangles, _CELL_MM)
    notes = _check_is_whole(wrap, scan.name)
    if whole.vertices[:, 2].min() < _LOW_MM[2]:
        notes.append(f"All of {scan.name} that is over {-_LOW_MM[2]:g} mm below the ears was left out.")

    # The ears are placed on the scan itself, whose own ears the wrap has blurred.
    patched = as_polygons(_patched(mesh, wrap))
    in_scan = patched.transformed(np.linalg.inv(to_head))
    placements = {side: to_head @ _placement(ears[side], scan, in_scan, face, mm_per_unit) for side in SIDES}
    old_ears = {side: _old_ear(patched, placement) for side, placement in placements.items()}
    bare = BareHead(Scan(wrap.vertices, wrap.triangles), placements, old_ears)
    if not real_unit:
        width = width or AVERAGE_WIDTH_MM
        bare = _scaled(bare, width / head_width(ears, placements))
        notes.append(f"The unit of {scan.name} is not mm, cm or m, so it was scaled to a width of {width:g} mm.")
    elif width:
        notes.append(f"The width that you gave was not used, since {scan.name} has its own.")
    return replace(bare, notes=tuple(notes))


def _face_of(scan: HeadScan) -> Face:
    """The face nearest to an ear that has been placed, or else the clearest."""
    faces = FaceFinder.load()(scan.mesh.vertices, scan.mesh.triangles)
    if not faces:
        raise NoFaceError(f"No human face was found in {scan.name}. Use a scan of the whole head, {_USE_THE_AVERAGE}.")
    canals = [placement[:3, 3] for placement in scan.placements.values()]
    return min(faces, key=lambda face: np.linalg.norm(face.centre - canals[0])) if canals else faces[0]


def _placement(ear: Ear, scan: HeadScan, head: Polygons, face: Face, mm_per_unit: float) -> Array:
    """The matrix from the ear's model frame to the scan's own coordinates, which `head` is in."""
    lying = scan.placements.get(ear.side)
    if lying is not None and is_on_head(ear, lying, head, face, 1 / mm_per_unit):
        return lying
    try:
        return place_at_true_size(ear, ear.side, head, face, 1 / mm_per_unit)
    except HeraError as error:
        raise _unclosable(scan.name, f"it has too little skin round the {ear.side} ear") from error


def _scaled(bare: BareHead, factor: float) -> BareHead:
    """The ears move with the head, and keep their size."""
    return BareHead(
        Scan(factor * bare.mesh.vertices, bare.mesh.triangles),
        {side: affine(each[:3, :3], factor * each[:3, 3]) for side, each in bare.placements.items()},
        {side: factor * outline for side, outline in bare.old_ears.items()},
    )


def _patched(mesh: Scan, wrap: Wrap) -> Scan:
    """The mesh, with the parts of its wrap that span its holes."""
    patches = wrap.triangles[~wrap.is_on_scan[wrap.triangles].all(1)]
    return Scan(np.vstack([mesh.vertices, wrap.vertices]), np.vstack([mesh.triangles, patches + len(mesh.vertices)]))


def _cropped(mesh: Scan) -> Scan:
    is_inside = ((mesh.vertices > _LOW_MM) & (mesh.vertices < _HIGH_MM)).all(1)
    return mesh.part(is_inside[mesh.triangles].all(1))


def _cleaned(mesh: Scan) -> Scan:
    is_dense = len(mesh.triangles) > _MOST_EXACT_TRIANGLES
    return mesh.welded(_THINNING_MM if is_dense else _WELD_MM).consistently_wound()


def _check_is_whole(wrap: Wrap, name: str) -> list[str]:
    """Refuse a scan of which too much would have to be made up. Return any note."""
    if not wrap.contains(_INSIDE_SKULL_MM):
        raise _unclosable(name, "its skin is a thin shell, or much of it is missing. Delete any inner wall")
    missing = 1 - wrap.is_on_scan[wrap.vertices[:, 2] > _ABOVE_NECK_MM].mean()
    if missing > _MOST_MISSING:
        raise _unclosable(name, f"about {missing:.0%} of it is missing")
    return [f"Holes in {name} were closed, about {missing:.0%} of the head."] if missing > _NOTABLY_MISSING else []


def _unclosable(name: str, reason: str) -> HeraError:
    return HeraError(f"The head in {name} cannot be closed: {reason}. Scan it from all sides, {_USE_THE_AVERAGE}.")


def _old_ear(head: Polygons, placement: Array) -> Array:
    places = HeadSide.of(head.transformed(np.linalg.inv(placement))).old_ear
    return np.c_[places, np.zeros(len(places))]
