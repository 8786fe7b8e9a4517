"""The refiner and its loss: a close-up and a drawing of the fit in, each point's move and its certainty out."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...pipeline.refine import HEIGHT, IMAGE_CHANNELS, POINT_CHANNELS, WIDTH
from ..backbones import Residual, conv_unit, doubled
from ..step import Trainable

_WIDTH, _PATTERNS = 96, 48


class Correction(NamedTuple):
    moves: Tensor  # (B, N, 3) pixels of the close-up's view frame
    sharpness: Tensor  # (B, N, 3, 3) upper triangular; turns a miss into standard deviations
    covered: Tensor  # (B, N) the logit that hair or jewellery is in the way


class Refiner(Trainable):
    """A small U-Net compares the two pictures. Each point reads it where it lies, and confers with the others."""

    largest_gradient = 5.0

    def __init__(self, point_count: int) -> None:
        super().__init__()
        self.inputs = {"images": (IMAGE_CHANNELS, HEIGHT, WIDTH), "points": (point_count, POINT_CHANNELS)}
        self.outputs = Correction._fields
        self.stem = nn.Sequential(nn.Conv2d(IMAGE_CHANNELS, 32, 4, 2, 1, bias=False), nn.BatchNorm2d(32), nn.ReLU())
        self.fine = nn.Sequential(conv_unit(32, 64, 3, stride=2), Residual(64, 64))
        self.middle = nn.Sequential(conv_unit(64, 96, 3, stride=2), Residual(96, 96))
        self.coarse = nn.Sequential(conv_unit(96, 96, 3, stride=2), Residual(96, 96))
        self.middle_again, self.fine_again = conv_unit(96, 64, 3), conv_unit(64, 64, 3)
        self.identity = nn.Parameter(0.3 * torch.randn(point_count, _WIDTH))
        self.read = nn.Linear(32 + 64 + POINT_CHANNELS, _WIDTH)
        self.context = nn.Linear(96, _WIDTH)
        self.norm = nn.LayerNorm(_WIDTH)
        self.confer = nn.Sequential(nn.Linear(point_count, _PATTERNS), nn.ReLU(), nn.Linear(_PATTERNS, point_count))
        self.think = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 128), nn.ReLU(), nn.Linear(128, _WIDTH))
        self.answer = nn.Linear(_WIDTH, 8)
        self.answer.weight.data *= 0.1

    def forward(self, images: Tensor, points: Tensor) -> Correction:
        stem = self.stem(images)
        fine = self.fine(stem)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        fine = self.fine_again(fine + doubled(self.middle_again(middle + doubled(coarse))))

        places = points[..., :2] * points.new_tensor([2 / WIDTH, 2 / HEIGHT]) - 1
        seen = [functional.grid_sample(each, places[:, None], align_corners=False)[:, :, 0] for each in (stem, fine)]
        tokens = self.read(torch.cat([torch.cat(seen, 1).transpose(1, 2), places, points[..., 2:]], 2))
        tokens = tokens + self.identity + self.context(coarse.mean((2, 3)))[:, None]
        tokens = tokens + self.confer(self.norm(tokens).transpose(1, 2)).transpose(1, 2)
        moves, logs, skew, covered = self.answer(tokens + self.think(tokens)).float().split([3, 3, 1, 1], 2)
        (across, down, deep), zero = (0.5 * logs.clamp(-4, 3).exp()).unbind(2), torch.zeros_like(skew[..., 0])
        rows = [across, across * skew[..., 0], zero, zero, down, zero, zero, zero, deep]
        return Correction(
            2 * moves, torch.stack(rows, 2).reshape(-1, len(self.identity), 3, 3), 3 * covered[..., 0] - 2
        )

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The weighted terms, for a batch from `refiner_batches`."""
        moves, sharpness, covered = self(batch["images"], batch["points"])
        miss = moves - batch["moves"]
        sigmas = ((sharpness * miss[:, :, None]).sum(3).square().sum(2) + 0.01).sqrt()
        # Laplace's distribution. Alone it would give up on whatever is hard, such as depth.
        unlikeliness = 2 * sigmas - sharpness.diagonal(0, 2, 3).log().sum(2)
        cover_miss = functional.binary_cross_entropy_with_logits(covered, batch["cover"].clamp(min=0), reduction="none")
        return {
            "likelihood": 0.5 * unlikeliness.mean(),
            "across": 0.5 * (miss[..., :2].square().sum(2) + 0.01).sqrt().mean(),
            "depth": 0.5 * miss[..., 2].abs().mean(),
            "cover": 0.7 * (cover_miss * (batch["cover"] >= 0)).mean(),
        }
