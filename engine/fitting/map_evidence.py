"""Turns the surface network's maps into evidence for the fitter: a point and a normal for each quad of the cage."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..ear.ear_model import EarModel
from ..ear.mesh import EarMesh
from ..geometry.arrays import Array, unit
from ..geometry.camera import Pose, Side, to_view, view_axes
from ..geometry.mesh import vertex_normals
from ..geometry.raster import Fragments
from .evidence import Evidence, Tangents
from .pooling import Quads

_LOOKUP_SIZE = 448  # texels
_PIXEL_ERROR_MM = 0.12  # that every cell has, whatever the network says
_OUTLIER_SIGMAS = 3.0
# Neighbouring cells err together. These are the areas, in square mm, that count as one measurement.
_POINT_AREA = 1.5
_NORMAL_AREA = 20.0
_DEPTH_WIDENING = 1.7  # Depths err together over wider areas still.
# How much a cell counts that is behind hair, or on the skin round the ear.
_COVERED_WEIGHT = 0.3
_COLLAR_WEIGHT = 0.2


@dataclass(frozen=True)
class SurfaceMaps:
    """The N cells that show the ear, in the view frame of the photo."""

    uvs: Array  # (N, 2)
    points: Array  # (N, 3) pixels
    normals: Array  # (N, 3)
    uv_errors: Array  # (N,) mm
    depth_errors: Array  # (N,) pixels
    normal_errors: Array  # (N,) radians
    cover: Array  # (N,) the chance of hair or jewellery
    cell_area: float  # square pixels for which each cell counts
    angles: tuple[float, float]  # azimuth and elevation
    inverse_distance: float


@dataclass(frozen=True)
class MatchedCells:
    """The cells of some maps of one photo, each matched with the point of the mesh that its UV names."""

    model: EarModel
    side: Side
    corners: Array  # (N, 3) vertices
    barycentric: Array  # (N, 3)
    points: Array  # (N, 3) pixels
    normals: Array  # (N, 3)
    information: Array  # (N, 3, 3) the inverse covariance of each point
    normal_errors: Array  # (N,) radians
    areas: Array  # (N,) square mm of the picture for which each counts
    cover: Array  # (N,)

    @classmethod
    def of(cls, model: EarModel, side: Side, maps: SurfaceMaps, pixels_per_mm: float) -> "MatchedCells":
        lookup, texel_at = _uv_lookup(model.mesh)
        column, row = np.clip(maps.uvs * _LOOKUP_SIZE, 0, _LOOKUP_SIZE - 1).astype(int).T
        on_mesh = texel_at[row, column] >= 0
        texels = texel_at[row, column][on_mesh]
        corners = lookup.corners[texels]
        normals = maps.normals[on_mesh]

        # A wrong UV slides a point along the surface, and a wrong depth moves it along the line of sight.
        along_surface = np.eye(3) - normals[:, :, None] * normals[:, None]
        covariance = along_surface * (pixels_per_mm * maps.uv_errors[on_mesh, None, None]) ** 2
        covariance += np.eye(3) * (pixels_per_mm * _PIXEL_ERROR_MM) ** 2
        covariance[:, 2, 2] += (_DEPTH_WIDENING * maps.depth_errors[on_mesh]) ** 2
        cover = maps.cover[on_mesh]
        areas = maps.cell_area / pixels_per_mm**2 * (1 - (1 - _COVERED_WEIGHT) * cover)
        areas[np.isin(corners[:, 0], model.mesh.parts["Collar"])] *= _COLLAR_WEIGHT
        return cls(
            model=model,
            side=side,
            corners=corners,
            barycentric=lookup.weights[texels],
            points=maps.points[on_mesh],
            normals=normals,
            information=np.linalg.inv(covariance),
            normal_errors=maps.normal_errors[on_mesh],
            areas=areas,
            cover=cover,
        )

    def evidence(self, surface: Array, pose: Pose, share: float = 1.0) -> Evidence:
        """Where the middle of each quad should be, and how it should face, judged from a (V, 3) surface at `pose`.

        The fitter need not see every cell. The cells on one quad of the cage move almost as one, so their misses are
        pooled, each weighted by its information matrix. All that the maps say counts `share` times.
        """
        in_view = to_view(surface, pose, self.side)
        misses = self.points - self._at_cells(in_view)
        misses[:, 2] -= np.median(misses[:, 2])
        pulls = np.einsum("nij,nj->ni", self.information, misses)
        squared_sigmas = (pulls * misses).sum(1)
        weights = share * self.areas / (1 + squared_sigmas / _OUTLIER_SIGMAS**2)  # Cauchy's loss

        quads = Quads.under(self.corners)
        seen = quads.seen_points(in_view, self.information, pulls, weights / _POINT_AREA)

        axes = view_axes(*pose.angles, self.side)
        fitted_normals = unit(self._at_cells(vertex_normals(surface, self.model.mesh.triangles))) @ axes.T
        normal_weights = weights / (_NORMAL_AREA * self.normal_errors**2)
        normal_information = np.bincount(quads.of_observation, normal_weights)
        turns = quads.sums(self.normals - fitted_normals, normal_weights) / normal_information[:, None]
        tangents = _tangents(self.model, surface, axes, quads.middles, turns, normal_information)
        return Evidence(self.side, *seen, tangents)

    def cover_of(self, vertices: Array) -> Array:
        """The chance that each vertex is behind hair or jewellery. It is 0 for those that the ear itself hides."""
        corners = self.corners.ravel()
        vertex_count = len(self.model.mean)
        totals = np.bincount(corners, self.cover.repeat(3), vertex_count)
        counts = np.bincount(corners, minlength=vertex_count)
        return (totals / np.maximum(counts, 1))[vertices]

    def _at_cells(self, values: Array) -> Array:
        """Interpolate (V, C) values of the vertices at the cells' points of the mesh."""
        return np.einsum("nk,nkc->nc", self.barycentric, values[self.corners])


def _tangents(
    model: EarModel, surface: Array, axes: Array, middles: Array, turns: Array, information: Array
) -> Tangents:
    """The two lines across each quad, from the middle of one edge to that of the opposite one.

    Each quad's normal should change by its row of the (Q, 3) `turns`, which are known with (Q,) `information`.
    """
    # Subdivision makes four faces in a row of each quad. The second corner of each is the middle of one of its edges.
    quads = middles - (len(surface) - len(model.cage.faces))
    edge_points = model.mesh.faces[:, 1].reshape(-1, 4)[quads]
    ends = np.stack([edge_points[:, :2], edge_points[:, 2:]], axis=2)  # (Q, line, end)
    lines = surface[ends[..., 1]] - surface[ends[..., 0]]
    normals = unit(unit(np.cross(lines[:, 0], lines[:, 1])) @ axes.T + turns)
    # The lengths are the mean ear's, so that shortening a line does not pay.
    lengths = np.linalg.norm(model.mean[ends[..., 1]] - model.mean[ends[..., 0]], axis=2)
    weighted = normals[:, None] * (np.sqrt(information)[:, None] / lengths)[..., None]
    return Tangents(ends.reshape(-1, 2), weighted.reshape(-1, 3))


@lru_cache(maxsize=2)
def _uv_lookup(mesh: EarMesh) -> tuple[Fragments, Array]:
    """The mesh drawn in UV space, and the (S, S) number of the fragment at each texel, or -1."""
    fragments = mesh.charted.texels(_LOOKUP_SIZE, top_down=False)
    numbers = np.full(_LOOKUP_SIZE**2, -1)
    numbers[fragments.pixels] = np.arange(len(fragments.pixels))
    return fragments, numbers.reshape(_LOOKUP_SIZE, -1)
