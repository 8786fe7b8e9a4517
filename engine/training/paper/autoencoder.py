"""The paper's autoencoder: a crop becomes a code vector, then a coloured mesh, then a picture again.

Poses and landmarks are in the units of a crop of CROP_SIZE, whatever the picture's own size.
This module also runs on Python 3.9.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...geometry.arrays import Array
from ...geometry.camera import place
from ...model.ear_model import PARAMETER_COUNT, EarModel, decode
from ...pipeline.crop import CROP_SIZE, Window, resting_pose
from ..backbones import ResNet18
from ..renderer import TORCH, Renderer
from ..step import Trainable
from .presets import Preset

# How far azimuth and elevation may leave the resting pose. The second rotation that fits the same landmarks, from which
# the canal is hidden, lies beyond.
_ANGLE_REACH = (50.0, 35.0)
# What one unit of the network's output means: degrees, crop pixels, and a share of the resting scale.
_POSE_STEP = (25.0, 15.0, 30.0, 10.0, 10.0, 0.2)
_SCALE_RANGE = (0.5, 1.5)


class Code(NamedTuple):
    pose: Tensor  # (B, 6)
    shape: Tensor  # (B, K), in the basis that is being trained
    colour: Tensor  # (B, 40)


def _fix(module: nn.Module, **arrays: Array | tuple[float, ...]) -> None:
    """Constants that follow a module to its device, and stay out of its checkpoints."""
    for name, array in arrays.items():
        values = torch.tensor(np.asarray(array))
        module.register_buffer(name, values.float() if values.is_floating_point() else values.long(), persistent=False)


class ImageNetEncoder(nn.Module):
    """ResNet-18 and one linear layer. It starts by answering the mean ear at rest."""

    rest: Tensor
    middle: Tensor
    step: Tensor

    def __init__(self, model: EarModel, shape_count: int) -> None:
        super().__init__()
        self.backbone = ResNet18(freeze_early_layers=False)
        self.head = nn.Linear(512, 6 + shape_count + PARAMETER_COUNT)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        landmarks, rest = model.mean[model.landmarks], resting_pose(model.mean[model.landmarks], Window.whole_crop())
        _fix(
            self,
            rest=np.array(rest),
            middle=landmarks.mean(0, keepdims=True),
            step=(*_POSE_STEP[:5], _POSE_STEP[5] * rest.scale),
        )

    def forward(self, crops: Tensor) -> Tensor:
        features = self.backbone(crops)[-1].mean((2, 3))
        with torch.autocast(crops.device.type, enabled=False):
            values = self.head(features.float())
            change = values[:, :6] * self.step
            # The ear turns and grows about its middle, not its canal, so that each value does one thing.
            pose = self.rest + change
            drift = (place(self.middle, pose, TORCH) - place(self.middle, self.rest, TORCH))[:, 0, :2] - change[:, 3:5]
            return torch.cat([pose[:, :3], pose[:, 3:5] - drift, pose[:, 5:], values[:, 6:]], 1)


class Autoencoder(Trainable):
    largest_gradient, weight_decay = 1.0, 0.0
    mean: Tensor
    basis: Tensor
    deviations: Tensor
    to_whitened: Tensor
    colour_mean: Tensor
    colour_modes: Tensor
    is_pinna: Tensor
    triangles: Tensor
    landmarks: Tensor
    rest: Tensor
    reach: Tensor

    def __init__(self, encoder: nn.Module, model: EarModel, modes: Array, preset: Preset, render: Renderer) -> None:
        """`modes` are (K, V, 3), one SD each. Without whitening, they are scaled to unit length (eq. 1)."""
        super().__init__()
        self.encoder, self._preset, self._render = encoder, preset, render
        deviations = np.ones(len(modes)) if preset.whitened else np.maximum(np.linalg.norm(modes, axis=(1, 2)), 1)
        basis = modes / deviations[:, None, None]
        to_whitened = basis.reshape(len(basis), -1) @ np.linalg.pinv(model.modes.reshape(PARAMETER_COUNT, -1), 1e-5)
        is_pinna = np.isin(np.arange(len(model.mean)), model.pinna)[:, None] * 1.0
        rest = np.array(resting_pose(model.mean[model.landmarks], Window.whole_crop()))
        _fix(
            self,
            mean=model.mean,
            basis=basis,
            deviations=deviations,
            to_whitened=to_whitened,
            rest=rest,
            reach=_ANGLE_REACH,
        )
        _fix(self, colour_mean=model.colour_mean, colour_modes=model.colour_modes, is_pinna=is_pinna)
        _fix(self, triangles=model.triangles, landmarks=model.landmarks)

    def encode(self, crops: Tensor) -> Code:
        values = self.encoder(crops).float()
        angles = self.rest[:2] + self.reach * torch.tanh((values[:, :2] - self.rest[:2]) / self.reach)
        return Code(torch.cat([angles, values[:, 2:6]], 1), values[:, 6:-PARAMETER_COUNT], values[:, -PARAMETER_COUNT:])

    def forward(self, crops: Tensor) -> Tensor:
        """The (B, 86) code vector of eq. 7, its shape whitened whatever basis was trained."""
        code = self.encode(crops)
        return torch.cat([code.pose, code.shape @ self.to_whitened, code.colour], 1)

    def decode(self, code: Code, size: int) -> tuple[Tensor, Tensor, Tensor]:
        """The pictures from 0 to 1, their masks and the (B, 55, 2) landmarks (eqs. 11 to 13)."""
        view = place(decode(self.mean, self.basis, code.shape), code.pose, TORCH)
        colours = decode(self.colour_mean, self.colour_modes, code.colour)
        # The collar hides what lies behind it, but in a photo it is often hair, so it is left out of the mask.
        painted = torch.cat([colours, self.is_pinna.expand(len(colours), -1, -1)], 2)
        images, _ = self._render(view * (size / CROP_SIZE), painted, self.triangles, size)
        return images[:, :3], images[:, 3:].detach(), view[:, self.landmarks, :2]

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The unweighted terms of eq. 14."""
        crops, true, is_labelled = batch["images"], batch["landmarks"], batch["is_labelled"]
        code = self.encode(crops)
        with torch.autocast(crops.device.type, enabled=False):
            images, mask, landmarks = self.decode(code, crops.shape[-1])
            pixel = ((images - crops / 255).square() * mask).sum((1, 2, 3)) / (3 * mask.sum((1, 2, 3))).clamp(min=1)
            error = (landmarks - true).norm(dim=2).mean(1) / (true.amax(1) - true.amin(1)).norm(dim=1)
            zoom = code.pose[:, 5] / self.rest[5]
            return {
                "pixel": pixel.mean(),
                "landmark": (error * is_labelled).sum() / is_labelled.sum().clamp(min=1),
                # Eq. 17, read as a mean of squares. docs/paper.md says why.
                "prior": (code.shape / self.deviations).square().mean() + code.colour.square().mean(),
                "scale": (zoom - zoom.clamp(*_SCALE_RANGE)).square().mean(),
            }

    def total(self, terms: dict[str, Tensor]) -> Tensor:
        weighted = [weight * term for name, term in terms.items() if (weight := getattr(self._preset, name))]
        return torch.stack(weighted).sum()
