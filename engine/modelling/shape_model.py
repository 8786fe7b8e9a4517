"""Assembles the ear model's geometry."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array, single
from ..geometry.subdivision import catmull_clark
from ..model.ear_model import PARAMETER_COUNT, EarModel
from . import markup
from .cage import loft
from .ict import IctHead
from .unwrap import unwrap
from .variation import assumed_fields, learn_from_ears, principal_modes, split_modes

DENSE_POINT_COUNT = 480
MEAN_HEIGHT_MM = 62.0
_PLAIN_SKIN = (0.78, 0.58, 0.5)


def build_shape_model(head: IctHead, real_ears: Array | None = None) -> tuple[EarModel, Array]:
    """The model, in one plain colour until `colour_model` has seen photos, and the cage's modes beyond its 40.

    `real_ears` are (E, N, 3) positions of the dense points.
    """
    cage = loft(head)
    subdivide, quads = catmull_clark(cage.quads)
    lofted, bearing = subdivide @ cage.vertices, subdivide @ cage.bearing
    surface = markup.Surface(lofted, subdivide @ cage.station, np.arctan2(bearing[:, 1], bearing[:, 0]), cage.ribs)
    parts, dense_points = markup.parts(surface), markup.dense_points(surface, DENSE_POINT_COUNT)

    # Acoustic work needs the canal entrance to stay put, whatever the sliders say.
    mean, fields = cage.vertices, assumed_fields(cage, head)
    fields -= (subdivide[parts["Canal"]].mean(axis=0) @ fields)[:, None]
    to_points = subdivide[dense_points].toarray()
    if real_ears is not None:
        mean, fields = learn_from_ears(fields, mean, to_points, real_ears)
    modes, further_modes = split_modes(fields, to_points, PARAMETER_COUNT)
    model = EarModel(
        mean=single(subdivide @ mean),
        modes=single([subdivide @ mode for mode in modes]),
        faces=quads,
        uvs=unwrap(lofted, quads),
        colour_mean=np.tile(single(_PLAIN_SKIN), (len(lofted), 1)),
        colour_modes=np.zeros((PARAMETER_COUNT, len(lofted), 3), np.float32),
        landmarks=markup.landmarks(surface),
        dense_points=dense_points,
        cage_mean=mean,
        cage_modes=modes,
        cage_faces=cage.quads,
        parts=parts,
    )
    size = MEAN_HEIGHT_MM / model.height(np.zeros(PARAMETER_COUNT))
    model = model.resized(size)
    # Rounded as the file will be, so that colours are sampled alike from a fresh model and a loaded one.
    return replace(model, modes=single(model.modes.astype(np.float16))), single(size * further_modes)


def every_mode(model: EarModel, further_modes: Array) -> Array:
    """The whole of a built model's statistics, as (K, V, 3) principal modes."""
    subdivide, _ = catmull_clark(model.cage_faces)
    return single([subdivide @ mode for mode in principal_modes(np.concatenate([model.cage_modes, further_modes]))])
