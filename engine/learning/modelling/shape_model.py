"""Assembles the ear model's geometry: the template's mesh, with statistics from scans, photos and assumptions."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...ear.cage import Cage
from ...ear.ear_model import PARAMETER_COUNT, EarModel
from ...ear.linear_basis import LinearBasis
from ...ear.mesh import EarMesh
from ...geometry.arrays import Array, single
from ...geometry.subdivision import catmull_clark
from . import markup
from .ict import IctHead
from .lofting import loft
from .scan_corrections import canal_pit, deeper_hollows, uncrowded
from .standard_frame import similarity_fields, standardised
from .statistics import ear_covariance, principal_modes, with_safe_sliders, with_statistics
from .texture_layout import with_texture_layout
from .unwrap import unwrap
from .variation import assumed_fields

DENSE_POINT_COUNT = 480
_PLAIN_SKIN = (0.78, 0.58, 0.5)  # sRGB

# The weight of each source's fields, where the scans' is 1. Its square is the weight of the covariance.
_ASSUMED_WEIGHT = 0.45
_PHOTO_WEIGHT = 0.5
_CORRECTION_WEIGHT = 0.5  # The depths of the canal and of the hollows vary too.
_MEAN_DEEPENING = 0.35  # the share of `deeper_hollows` that the mean gets

_PHOTO_NOISE_MM = 0.3  # the SD of the error in a photographed ear's dense points
_FREE_POSE_SD = 10.0  # so large that its size and pose have next to no prior


class ShapeModeller:
    """Makes shape models that share one template, whose collar lies on ICT's head."""

    def __init__(self, head: IctHead) -> None:
        self._head = head
        self.loft = loft(head)

    @cached_property
    def template(self) -> EarModel:
        """The lofted mesh with its markup, in one plain colour, and with no variation."""
        lofted = self.loft
        subdivision, quads = catmull_clark(lofted.quads)
        vertices = subdivision @ lofted.vertices
        cosine, sine = (subdivision @ lofted.bearing).T
        surface = markup.Surface(vertices, subdivision @ lofted.station, np.arctan2(sine, cosine), lofted.ribs)
        mesh = EarMesh(
            rest=single(vertices),
            faces=quads,
            uvs=unwrap(vertices, quads),
            landmarks=markup.landmarks(surface),
            parts=markup.parts(surface),
        )
        zero_modes = np.zeros((PARAMETER_COUNT, len(vertices), 3), np.float32)
        return EarModel(
            mesh=mesh,
            modes=zero_modes,
            colour=LinearBasis(np.tile(single(_PLAIN_SKIN), (len(vertices), 1)), zero_modes),
            cage=Cage(lofted.quads, single(lofted.vertices), zero_modes[:, : len(lofted.vertices)]),
            dense_points=markup.dense_points(surface, DENSE_POINT_COUNT),
        )

    def assumed_fields(self, mean: Array) -> Array:
        """The (N, C, 3) fields by which a (C, 3) cage is assumed to vary."""
        return assumed_fields(replace(self.loft, vertices=mean), self._head)

    def assumed(self, mean: Array) -> EarModel:
        """A model about a (C, 3) cage, with the assumed variation alone."""
        return with_statistics(self.template, mean, self.assumed_fields(mean))

    def learned(self, scanned: Array, photographed: Array | None = None) -> EarModel:
        """A model of the scans' (E, C, 3) standardised cages, and the (P, N, 3) dense points of ears in photos."""
        template = self.template
        scans_mean = scanned.mean(0)
        pit = canal_pit(template, scans_mean)
        hollows = deeper_hollows(template, scans_mean)
        mean = standardised(template, uncrowded(template, self.loft, scans_mean) + pit + _MEAN_DEEPENING * hollows)
        fields = np.concatenate(
            [
                ear_covariance(scanned, scans_mean),
                _ASSUMED_WEIGHT * self.assumed_fields(scans_mean),
                _CORRECTION_WEIGHT * np.array([pit, hollows]),
            ]
        )
        without_photos = with_statistics(template, mean, fields)
        if photographed is None or not len(photographed):
            return without_photos

        photo_fields = _likeliest_cage_moves(without_photos, photographed) / np.sqrt(len(photographed))
        fields = np.concatenate([fields, _PHOTO_WEIGHT * photo_fields])
        model = with_safe_sliders(with_statistics(template, mean, fields))
        return replace(model, mesh=with_texture_layout(model.mesh))


def from_own_scans(template: EarModel, cages: Array) -> EarModel:
    """A model of (E, C, 3) cages that were registered with `template`. The fewer they are, the more its modes count."""
    cages = np.array([standardised(template, cage) for cage in cages])
    mean = cages.mean(0)
    borrowed_weight = max(_ASSUMED_WEIGHT, len(cages) ** -0.25)
    fields = np.concatenate([ear_covariance(cages, mean), borrowed_weight * template.cage.all_modes])
    return with_safe_sliders(with_statistics(template, mean, fields))


def every_mode(model: EarModel) -> Array:
    """The whole of a built model's statistics, as (K, V, 3) orthogonal modes."""
    return principal_modes(np.ascontiguousarray(model.full_basis.modes))


def _likeliest_cage_moves(model: EarModel, ears: Array) -> Array:
    """The (P, C, 3) moves of the whole cage that best explain (P, N, 3) positions of the dense points.

    This is ridge regression on the model's modes, with each ear's size and pose left free.
    """
    points = model.mean[model.dense_points]
    modes = model.full_basis.modes[:, model.dense_points]
    basis = np.concatenate([modes, _FREE_POSE_SD * similarity_fields(points)]).reshape(-1, points.size)  # (K + 7, 3 N)
    offsets = (ears - points).reshape(len(ears), -1)  # (P, 3 N)
    normal_matrix = basis @ basis.T + _PHOTO_NOISE_MM**2 * np.eye(len(basis))
    values = np.linalg.solve(normal_matrix, basis @ offsets.T)  # (K + 7, P)
    return np.tensordot(values[: len(modes)].T, model.cage.all_modes, 1)
