"""Parts a picture of skin into what runs along lines, and what comes in spots.

Folds, their shadows and highlights, creases and hairs all run along lines. Freckles and moles do not.
"""

import numpy as np

from ...geometry.arrays import Array, single
from ...geometry.images import blurred, from_planes, sampled

_ORIENTATION_SIGMA = 4.0  # cells
_STEP = 2.0  # cells
_STEPS_EACH_WAY = 4


def structure_tensor(image: Array) -> Array:
    """Return (H, W, 3): each squared gradient of a (H, W, 1) image, and that square as a vector at twice its angle."""
    down, across = np.gradient(image[..., 0])
    return from_planes([across**2 + down**2, across**2 - down**2, 2 * across * down])


def along_lines(image: Array, cells: Array) -> Array:
    """Replace these (N,) cells of a (G, G, 1) image by its median along the line through each. Spots vanish."""
    _, cosine, sine = blurred(structure_tensor(image), _ORIENTATION_SIGMA).transpose(2, 0, 1).reshape(3, -1)
    angle = np.arctan2(sine, cosine) / 2
    tangents = single(_STEP * np.c_[-np.sin(angle), np.cos(angle)])  # (G * G, 2), each of either sign

    size = len(image)
    row, column = np.divmod(np.r_[cells, cells], size)
    places = single(np.c_[column, row] + 0.5)
    step = np.r_[tangents[cells], -tangents[cells]]
    samples = [image.ravel()[cells]]
    for _ in range(_STEPS_EACH_WAY):
        # The midpoint rule, which keeps to a curved fold.
        column, row = np.clip(places + step / 2, 0, size - 1).astype(int).T
        tangent = tangents.take(row * size + column, 0)
        step = tangent * np.where(np.einsum("nc,nc->n", tangent, step) < 0, -1, 1).astype(np.float32)[:, None]
        places = places + step
        samples += np.split(sampled(image, places)[:, 0], 2)
    lines = image.copy()
    lines.ravel()[cells] = np.sort(np.stack(samples, 1), 1)[:, _STEPS_EACH_WAY]
    return lines
