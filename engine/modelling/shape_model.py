"""Assembles the ear model's geometry."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array, single
from ..model.ear_model import PARAMETER_COUNT, EarModel
from . import markup
from .cage import loft
from .ict import IctHead
from .subdivision import catmull_clark
from .unwrap import unwrap
from .variation import shape_modes

DENSE_POINT_COUNT = 200
MEAN_HEIGHT_MM = 62.0
_PLAIN_SKIN = (0.78, 0.58, 0.5)


def build_shape_model(head: IctHead) -> tuple[EarModel, Array]:
    """The model, in one plain colour until `colour_model` has seen photos, and every mode of its statistics."""
    cage = loft(head)
    subdivide, quads = catmull_clark(cage.quads)
    mean, bearing = subdivide @ cage.vertices, subdivide @ cage.bearing
    surface = markup.Surface(mean, subdivide @ cage.station, np.arctan2(bearing[:, 1], bearing[:, 0]), cage.ribs)
    parts = markup.parts(surface)

    # Acoustic work needs the canal entrance to stay put, whatever the sliders say.
    at_canal = subdivide[parts["Canal"]].mean(axis=0)
    modes, all_modes = (each - (at_canal @ each)[:, None] for each in shape_modes(cage, head, PARAMETER_COUNT))
    model = EarModel(
        mean=mean.astype(np.float32),
        modes=np.array([subdivide @ mode for mode in modes], np.float32),
        faces=quads,
        uvs=unwrap(mean, quads),
        colour_mean=np.tile(np.array(_PLAIN_SKIN, np.float32), (len(mean), 1)),
        colour_modes=np.zeros((PARAMETER_COUNT, len(mean), 3), np.float32),
        landmarks=markup.landmarks(surface),
        dense_points=markup.dense_points(surface, DENSE_POINT_COUNT),
        cage_mean=cage.vertices,
        cage_modes=modes,
        cage_faces=cage.quads,
        parts=parts,
    )
    size = MEAN_HEIGHT_MM / model.height(np.zeros(PARAMETER_COUNT))
    model = model.resized(size)
    # Rounded as the file will be, so that colours are sampled alike from a fresh model and a loaded one.
    model = replace(model, modes=single(model.modes.astype(np.float16)))
    return model, size * np.array([subdivide @ mode for mode in all_modes], np.float32)
