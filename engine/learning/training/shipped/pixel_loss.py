"""The paper's pixel loss, for a network that gives each pixel's place on the mesh and so needs no rasteriser."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....ear.ear_model import EarModel
from ....geometry.arrays import single
from ....geometry.images import spread
from ....reconstruction.surface import STRIDE

_TEXTURE_SIZE = 96
_EVERY_NTH_CELL = 3
_NOISE = 0.3  # of a pixel, against the N(0, 1) prior on the colour values


class PixelLoss(nn.Module):
    """Paints the ear with the colour model, shaded by its normals, and compares it with the photo.

    The colour values and the light are solved for each photo, so the gradient goes only to the UVs and the normals.
    """

    textures: Tensor

    def __init__(self, model: EarModel) -> None:
        super().__init__()
        colours = np.concatenate([model.colour.mean[None], model.colour.modes]).transpose(1, 0, 2)
        cells = model.mesh.charted.texels(_TEXTURE_SIZE, top_down=False)
        on_ear = cells.image(np.ones((len(cells.pixels), 1)))
        textures = cells.image(cells.interpolate(colours.reshape(len(colours), -1)))
        textures += (1 - on_ear) * spread(textures, on_ear, 2.0)
        self.register_buffer("textures", torch.from_numpy(single(textures)).permute(2, 0, 1)[None], persistent=False)

    def forward(self, images: Tensor, uvs: Tensor, normals: Tensor, weights: Tensor) -> Tensor:
        """The mean squared error of colours from 0 to 1, over the cells whose (B, H, W) weights are above 0."""
        used = weights.flatten(1).any(1)
        if not used.any():
            return 0 * uvs[0, 0, 0, 0]

        def thinned(maps: Tensor) -> Tensor:
            """(B, C, H, W) as (photos, N, C)."""
            return maps[used][:, :, ::_EVERY_NTH_CELL, ::_EVERY_NTH_CELL].flatten(2).transpose(1, 2)

        photos = thinned(functional.avg_pool2d(images, STRIDE)) / 255
        weights = thinned(weights[:, None])
        painted = functional.grid_sample(self.textures, 2 * thinned(uvs)[None] - 1, align_corners=False)
        painted = painted[0].permute(1, 2, 0).unflatten(2, (-1, 3))  # (photos, N, 1 + modes, 3)
        mean = painted[:, :, 0]
        lit = mean[:, :, None] * thinned(normals)[..., None]
        basis = (torch.cat([painted[:, :, 1:], lit], 2) * weights[..., None]).transpose(2, 3).flatten(1, 2)
        wanted = ((photos - mean) * weights).flatten(1)[..., None]
        with torch.no_grad():
            prior = _NOISE**2 * torch.eye(basis.shape[2], device=basis.device)
            values = torch.linalg.solve(basis.mT @ basis + prior, basis.mT @ wanted)
        return (basis @ values - wanted).square().sum() / (3 * weights.square().sum()).clamp(min=1)
