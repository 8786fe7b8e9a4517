"""Closes a scan, whatever its holes, loose scraps and inner parts, by Poisson reconstruction on a grid.

The scan's winding number is 1 inside it and 0 outside, and passes smoothly from one to the other across a hole
(Jacobson, Kavan and Sorkine-Hornung, 2013). The wrap is its level surface.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from .arrays import Array, group_means, row_dots, smoothstep
from .facets import Facets
from .mesh import face_normals, triangulate, vertex_normals
from .smoothing import blurred
from .subdivision import neighbour_average

_CORNERS = np.array(list(product((0, 1), repeat=3)))  # (8, 3) of a cube of the grid
_JUST_INSIDE = 0.01
_SNAP_BLUR_ROUNDS = 2

# In cells.
_PADDING = 14  # The Fourier transform repeats the grid, and this keeps the copies apart.
_BLURS = (0.8, 1.2, 1.7, 2.3)
_SNAP_REACH = 1.5


class Wrap(NamedTuple):
    vertices: Array  # (V, 3)
    triangles: Array  # (T, 3): one closed manifold that faces outwards, or none if the scan encloses nothing
    is_on_scan: Array  # (V,) false where a hole was spanned

    def contains(self, point: Array) -> bool:
        """From a point inside, the triangles fill a solid angle of 4 pi, and from outside, of 0."""
        arms = self.vertices[self.triangles].mean(1) - point
        areas = face_normals(self.vertices, self.triangles) / 2
        return bool((row_dots(arms, areas) / np.linalg.norm(arms, axis=1) ** 3).sum() > 2 * np.pi)


def wrapped(vertices: Array, triangles: Array, cell: float) -> Wrap:
    """Wrap a mesh whose triangles mostly face one way, in or out.

    `cell` is the length of the wrap's edges. Parts and gaps that are thinner than that are lost. Narrow tunnels, as
    through a nose, are blurred away. One that outlasts every blur is real, and stays.
    """
    scan = Facets.of(vertices, triangles, longest=cell)
    if row_dots(scan.centres - scan.centres.mean(0), scan.areas).sum() < 0:
        scan = Facets(scan.centres, -scan.areas, scan.triangles)
    origin = scan.centres.min(0) - _PADDING * cell
    places = (scan.centres - origin) / cell
    unblurred = _winding_numbers(places, scan.areas / cell**2)
    nets = []
    for blur in _BLURS:
        nets.append(_level_surface(ndimage.gaussian_filter(unblurred, blur), places))
        if _euler_characteristic(nets[-1]) == 2:
            break
    net_places, triangles = max(nets, key=_euler_characteristic)  # the first with the fewest tunnels
    if not len(triangles):
        return Wrap(np.zeros((0, 3)), triangles, np.zeros(0, bool))
    return _snapped(origin + cell * net_places, triangles, scan, _SNAP_REACH * cell)


def _euler_characteristic(mesh: tuple[Array, Array]) -> int:
    """It is 2 for a closed piece without tunnels, and 2 less for each."""
    vertices, triangles = mesh
    return len(vertices) - len(triangles) // 2


def _level_surface(field: Array, places: Array) -> tuple[Array, Array]:
    """Mesh the level of a grid at which the scan's (N, 3) places lie. The transform has lost the level's value."""
    field = field - np.median(ndimage.map_coordinates(field, places.T, order=1))
    is_inside = _one_solid(field)
    if not is_inside.any():
        return np.zeros((0, 3)), np.zeros((0, 3), int)
    return _surface_net(np.where(is_inside, np.maximum(field, _JUST_INSIDE), np.minimum(field, -_JUST_INSIDE)))


def _winding_numbers(places: Array, areas: Array) -> Array:
    """Solve for the grid whose gradient best matches (N, 3) area vectors at (N, 3) places. All are in cells."""
    shape = tuple(fft.next_fast_len(int(extent) + _PADDING, real=True) for extent in places.max(0))
    cells = places.astype(int)
    shares = places - cells
    slots = np.concatenate([np.ravel_multi_index((cells + corner).T, shape) for corner in _CORNERS])
    weights = np.array([np.where(corner, shares, 1 - shares).prod(1) for corner in _CORNERS])  # (8, N) trilinear

    frequencies = np.ix_(fft.fftfreq(shape[0]), fft.fftfreq(shape[1]), fft.rfftfreq(shape[2]))
    waves = [(2 * np.pi * each).astype(np.float32) for each in frequencies]
    squared_waves = waves[0] ** 2 + waves[1] ** 2 + waves[2] ** 2
    divergence = np.zeros(squared_waves.shape, np.complex64)
    for wave, component in zip(waves, areas.T, strict=True):
        spread = np.bincount(slots, (weights * component).ravel(), np.prod(shape)).reshape(shape)
        divergence += 1j * wave * fft.rfftn(spread.astype(np.float32))
    return fft.irfftn(divergence / np.maximum(squared_waves, 1e-9), shape)


def _one_solid(field: Array) -> Array:
    """Mark the largest positive piece of a grid, without hollows, and filled in until its surface is a manifold."""
    margin = _PADDING // 2
    pieces, _ = ndimage.label(np.pad(field[(slice(margin, -margin),) * 3] > 0, margin))
    solid = pieces == np.bincount(pieces[pieces > 0], minlength=2)[1:].argmax() + 1
    while True:
        spaces, _ = ndimage.label(~solid)
        solid = spaces != spaces[0, 0, 0]
        codes = np.zeros(np.subtract(solid.shape, 1), np.uint8)
        for bit, corner in enumerate(_CORNERS):
            codes |= solid[tuple(map(slice, corner, corner + codes.shape))].view(np.uint8) << bit
        pinched = np.argwhere(_is_pinched()[codes])
        if not len(pinched):
            return solid
        corners = tuple((pinched[:, None] + _CORNERS).T)  # 3 of (8, N)
        nearest_to_inside = np.where(solid[corners], -np.inf, field[corners]).argmax(0)
        solid[tuple((pinched + _CORNERS[nearest_to_inside]).T)] = True


@cache
def _is_pinched() -> Array:
    """For each of the 256 ways to fill a cube's corners, whether the full or the empty ones meet only diagonally."""
    cubes = (np.arange(256)[:, None] >> np.arange(8) & 1).reshape(-1, 2, 2, 2)
    return np.array([max(ndimage.label(cube)[1], ndimage.label(1 - cube)[1]) > 1 for cube in cubes])


def _surface_net(field: Array) -> tuple[Array, Array]:
    """Mesh the surface where a grid is 0, in cells (Gibson, 1998).

    Each edge of the grid that crosses it gets a quad, which joins the four cubes round that edge.
    """
    is_inside = field > 0
    quads = []
    crossings = []
    for axis in range(3):
        along, across, beside = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        starts = np.argwhere(np.diff(is_inside, axis=axis))
        before = field[tuple(starts.T)]
        after = field[tuple((starts + along).T)]
        crossings.append(starts + np.outer(before / (before - after), along))
        cubes = np.ravel_multi_index((starts[:, None] - [across + beside, beside, 0 * along, across]).T, field.shape).T
        quads.append(np.where(before[:, None] > 0, cubes, cubes[:, ::-1]))
    _, corners, counts = np.unique(np.concatenate(quads).ravel(), return_inverse=True, return_counts=True)
    places = group_means(np.concatenate(crossings).repeat(4, axis=0), corners, counts)
    return places, triangulate(corners.reshape(-1, 4))


def _snapped(vertices: Array, triangles: Array, scan: Facets, reach: float) -> Wrap:
    """Undo the blur's shrinking: move the wrap along its normals to the scan, where that is within reach."""
    normals = vertex_normals(vertices, triangles)
    distances, nearest = scan.tree.query(vertices, distance_upper_bound=reach)
    is_on_scan = np.isfinite(distances)
    nearest[~is_on_scan] = 0
    agreement = np.maximum(row_dots(normals, scan.normals[nearest]), 0)
    trust = agreement * smoothstep(reach, reach / 2, np.minimum(distances, reach))
    lifts = blurred(neighbour_average(triangles), trust * scan.heights(vertices, nearest), _SNAP_BLUR_ROUNDS)
    return Wrap(vertices - lifts[:, None] * normals, triangles, is_on_scan)
