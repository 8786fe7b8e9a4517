"""Joins an ear to an opening in a head, in the ear's model frame. No vertex of the head moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ...ear.ear import Ear
from ...geometry.arrays import Array, single, smoothstep
from ...geometry.loops import inverse_distance_weights
from ...geometry.mesh import boundary_loops
from .bare_skin import BareSkin
from .bridge import bridge_of_quads, bridge_with_triangles
from .neighbourhood import Neighbourhood
from .opening import Opening, cut
from .outlines import along_edges
from .patch import Mix, Patch
from .polygons import Polygons
from .root import Root
from .settling import settled
from .skin_finder import SkinFinder
from .skin_places import clear_of_old_ear, mirrored_in_root

_MARGIN_MM = 10
_LEAST_SHARE_OF_QUADS = 0.75  # along the border of a head that counts as one of quads
_MOST_OUTLINE_POINTS = 600


@dataclass(frozen=True, kw_only=True)
class Graft(Patch):
    """The new vertices are the ear's and then the bridge's, in mm. The first polygons are the ear's.

    The collar and the bridge take the values of the skin that they replace. The pinna takes those of the skin's mirror
    image in its root.
    """

    ear: Ear
    root: Root
    is_inside_out: bool  # whether each polygon's corners run backwards, as the head's do
    keys: Array  # (K, N, 3) mm: how each of the ear's keys moves the new vertices

    @cached_property
    def is_pinna(self) -> Array:
        """Mark the (F,) polygons that keep the ear's own skin."""
        return np.pad(self.root.is_pinna, (0, len(self.sizes) - len(self.root.is_pinna)))

    def following(self, values: Array) -> Array:
        """The pinna follows its root as a whole."""
        carried = super().following(values)
        pinna, from_root = self._pinna_from_root
        carried[pinna] = from_root @ single(carried[self.root.loop])
        return carried

    @cached_property
    def _pinna_from_root(self) -> tuple[Array, Array]:
        pinna = np.flatnonzero(self.root.depths > 0)
        return pinna, inverse_distance_weights(self.points[pinna], self.points[self.root.loop])


def graft(ear: Ear, head: Polygons, uv_maps: Sequence[Array] = ()) -> Graft:
    """Work out the join, for a head that is already in the ear's model frame. A UV map has a row for each corner."""
    near = Neighbourhood.of(head, _MARGIN_MM)
    surface = ear.surface.astype(float)
    (rim,) = boundary_loops(ear.mesh.faces)
    middle = surface[rim, :2].mean(0)
    root = Root.of(ear.mesh, surface)
    opening = cut(near.polygons, surface[rim])
    border = near.polygons.vertices[opening.border]
    skin = BareSkin.of(near.polygons, opening)

    surface = settled(surface, root, rim, skin.heights)
    is_in_quads = np.mean(near.polygons.sizes[opening.border_polygons] == 4) >= _LEAST_SHARE_OF_QUADS
    loops = (surface[rim, :2], border[:, :2], middle)
    bridge = (bridge_of_quads(*loops) if is_in_quads else None) or bridge_with_triangles(*loops)
    points = np.vstack([surface, _raised(bridge.places, skin, surface[rim], border)])

    # Until the mixes are found, the border's vertices are numbered after the new ones.
    numbers = np.r_[rim, len(surface) + np.arange(len(bridge.places) + len(border))]
    faces = ear.mesh.faces.tolist() + [numbers[face].tolist() for face in bridge.faces]
    corners = np.array([vertex for face in faces for vertex in (face[::-1] if opening.is_inside_out else face)])
    sizes = np.array([len(face) for face in faces])
    places = np.vstack([points, border])[:, :2]
    pinna = np.flatnonzero(root.depths > 0)
    places[pinna] = mirrored_in_root(surface[pinna], surface[root.loop])
    places = clear_of_old_ear(places, surface[root.loop], border, skin.foot, middle)
    finder = SkinFinder(near.polygons, skin.samples, [uvs[near.corners] for uvs in uv_maps])
    vertex_mix, corner_mix, polygon_mix = finder.mixes(places, corners, sizes)

    # What is left of an n-gon that was cut comes back as triangles.
    removed = np.unique(near.sources[opening.removed])
    left_over = np.setdiff1d(np.flatnonzero(np.isin(near.sources, removed)), opening.removed)
    left_over_corners = np.flatnonzero(np.isin(near.polygons.polygon_of_corner, left_over))
    corner_mix = corner_mix.followed_by(Mix.copying(left_over_corners))
    polygon_mix = polygon_mix.followed_by(Mix.copying(left_over))
    stands_for = _welded_along_border(opening)
    in_head = np.r_[~np.arange(len(points)), near.vertices[opening.border]]
    return Graft(
        removed=removed,
        points=points,
        corners=np.r_[in_head[corners], near.vertices[stands_for[near.polygons.corners[left_over_corners]]]],
        sizes=np.r_[sizes, near.polygons.sizes[left_over]],
        twins=np.c_[near.vertices, near.vertices[stands_for]][stands_for != np.arange(len(stands_for))],
        vertex_mix=Mix(near.vertices[vertex_mix.sources[: len(points)]], vertex_mix.weights[: len(points)]),
        corner_mix=corner_mix._replace(sources=near.corners[corner_mix.sources]),
        polygon_mix=polygon_mix._replace(sources=near.sources[polygon_mix.sources]),
        ear=ear,
        root=root,
        is_inside_out=opening.is_inside_out,
        keys=_keys(ear, root, rim, points, border),
    )


def _raised(places: Array, skin: BareSkin, rim: Array, border: Array) -> Array:
    """The (M, 3) points over (M, 2) places. They leave the smooth skin to meet a border that is rough or coarse."""
    outline = along_edges(border)
    outline = outline[:: len(outline) // _MOST_OUTLINE_POINTS + 1]
    misses = inverse_distance_weights(places, outline[:, :2]) @ (outline[:, 2] - skin.heights(outline))
    shares = _shares_of_the_way(places, rim[:, :2], border[:, :2])
    return np.c_[places, skin.heights(places) + shares**2 * misses]


def _shares_of_the_way(points: Array, inner: Array, outer: Array) -> Array:
    """How far each of (N, D) points is on the way from one loop to another, from 0 to 1."""
    to_inner, to_outer = (cKDTree(along_edges(loop)).query(points)[0] for loop in (inner, outer))
    return to_inner / (to_inner + to_outer)


def _welded_along_border(opening: Opening) -> Array:
    """Files from other programs split vertices along seams, which would leave the bridge's edge open."""
    return np.where(np.isin(opening.welded, opening.border), opening.welded, np.arange(len(opening.welded)))


def _keys(ear: Ear, root: Root, rim: Array, points: Array, border: Array) -> Array:
    """The (K, N, 3) moves. They die away from the root to the border, so that no slider moves the head."""
    moves = single(ear.size * ear.key_moves)
    # The ear stays where it is on the head, so a key that moves the rim loses what it does to the root as a whole.
    moves_rim = moves[:, rim].any((1, 2))
    moves[moves_rim] -= moves[moves_rim][:, root.loop].mean(1, keepdims=True)
    on_bridge = inverse_distance_weights(points[len(root.depths) :], points[rim]) @ moves[:, rim]
    moves = np.concatenate([moves, on_bridge], 1)

    on_skin = np.r_[np.flatnonzero(root.depths < 0), len(root.depths) : len(points)]
    shares = _shares_of_the_way(points[on_skin], points[root.loop], border)
    moves[:, on_skin] *= single(smoothstep(1, 0, shares))[:, None]
    return moves
