"""A seeded training loop that carries on from its checkpoint."""

import json
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from ..errors import HeraError
from ..files import replacing
from ..geometry.arrays import Array
from .detector import Detector
from .encoder import Encoder

CHECKPOINT_VERSION = 1
_LOG_EVERY = 10
_SECONDS_BETWEEN_CHECKPOINTS = 90

BatchMaker = Callable[[Generator], dict[str, Array]]


class _Steps(Dataset[dict[str, Array]]):
    """Each step's batch depends only on its number, so workers and restarts change nothing."""

    def __init__(self, make_batch: BatchMaker, seed: int) -> None:
        self._make_batch, self._seed = make_batch, seed

    def __getitem__(self, step: int) -> dict[str, Array]:
        return self._make_batch(np.random.default_rng([self._seed, step]))


def optimise(
    network: Encoder | Detector, make_batch: BatchMaker, checkpoint: Path, steps: int, rate: float, seed: int
) -> None:
    """Train in place with AdamW and a cosine schedule. The log goes beside the checkpoint."""
    on_gpu = torch.cuda.is_available()
    device = torch.device("cuda" if on_gpu else "cpu")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    inherited = [weight for weight in network.backbone.parameters() if weight.requires_grad]
    new = [weight for name, weight in network.named_parameters() if not name.startswith("backbone.")]
    optimiser = torch.optim.AdamW([{"params": inherited}, {"params": new}], weight_decay=0.03, fused=True)
    done = _resume(checkpoint, network, optimiser)

    workers = max(1, (os.cpu_count() or 1) - 1) if on_gpu else 0
    batches = DataLoader(_Steps(make_batch, seed), None, sampler=range(done, steps), num_workers=workers)
    sums: dict[str, float] = defaultdict(float)
    saved_at = logged_at = time.monotonic()
    for step, batch in enumerate(tqdm(batches, checkpoint.stem, steps, initial=done, mininterval=2), done + 1):
        share = min(1, step / 60) * (0.01 + 0.99 * math.cos(math.pi / 2 * step / steps) ** 2)
        optimiser.param_groups[0]["lr"], optimiser.param_groups[1]["lr"] = rate * share, 3 * rate * share
        batch = {name: values.to(device).float() for name, values in batch.items()}
        batch["images"] = batch["images"].permute(0, 3, 1, 2)
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
            terms = network.losses(batch)
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(inherited + new, 20)
        optimiser.step()

        for name, term in terms.items():
            sums[name] += term.item() / _LOG_EVERY
        if step % _LOG_EVERY == 0:
            speed = _LOG_EVERY * len(batch["images"]) / (time.monotonic() - logged_at)
            with checkpoint.with_suffix(".jsonl").open("a", encoding="utf-8") as log:
                print(
                    json.dumps({"step": step, "loss": sum(sums.values()), **sums, "images_per_second": speed}), file=log
                )
            sums, logged_at = defaultdict(float), time.monotonic()
        if step == steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with replacing(checkpoint) as partial:
                torch.save({"format_version": CHECKPOINT_VERSION, "step": step, **state}, partial)
            saved_at = time.monotonic()
    network.cpu().eval()


def _resume(checkpoint: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
    if not checkpoint.exists():
        return 0
    state = torch.load(checkpoint, "cpu", weights_only=True)
    if state["format_version"] > CHECKPOINT_VERSION:
        raise HeraError(f"{checkpoint} was written by a newer HERA. Update HERA to resume it.")
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    return int(state["step"])
