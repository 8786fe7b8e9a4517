"""A seeded training loop. Stopped at any point, it carries on from its checkpoint to the same result."""

import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from ...errors import HeraError
from ...files import check_version, replacing
from .by_reference import ByReference
from .drafts import DraftedBatches
from .log import STEPS_PER_ROW, Log, Row
from .step import Stepper, Trainable
from .world import World, cores_of_this_process

CHECKPOINT_VERSION = 1
CHECKPOINT_FILE = "checkpoint.pt"
_SECONDS_BETWEEN_CHECKPOINTS = 20
_MOST_SAVING_SHARE = 0.03  # of a run's time; checkpoints that are slow to write come less often
_MOST_LOADERS = 16  # for one GPU; a spawned loader imports its own torch

Batch = dict[str, Any]  # of arrays or tensors. Its `images` are (B, H, W, 3) bytes.
BatchMaker = Callable[[Generator, int], Batch]  # It draws a batch of the given size.


@dataclass(frozen=True)
class Plan:
    steps: int
    batch: int  # over all processes
    rate_at: Callable[[int], float]  # the learning rate of each step, counted from 1
    seed: int
    scratch: Path  # a private folder, through which spawned loaders are given pictures
    cpu_loaders: int = 0  # processes that make batches while a CPU trains
    cpu_bfloat16: bool = False  # used only where the processor has instructions for it


class _Batches(Dataset[Batch]):
    """A batch depends only on the seed, the step and the rank, so loaders and restarts change nothing."""

    def __init__(self, make_batch: ByReference[BatchMaker], plan: Plan, world: World) -> None:
        self._make_batch = make_batch
        self._seed = plan.seed
        self._rank = world.rank
        self._size = plan.batch // world.size

    def __getitem__(self, step: int) -> Batch:
        return self._make_batch.value(np.random.default_rng([self._seed, step, self._rank]), self._size)


def optimise(
    network: Trainable,
    make_batch: BatchMaker,
    plan: Plan,
    folder: Path,
    world: World,
    on_checkpoint: Callable[[int], None] = lambda step: None,
) -> None:
    """Train in place, and leave the network on the CPU. `folder` gets the checkpoint, `log.jsonl` and `losses.png`."""
    if plan.batch % world.size or plan.batch < 2 * world.size:
        raise HeraError(f"A batch of {plan.batch} does not give {world.size} processes an equal share of 2 or more.")
    stepper = Stepper(network, world.device, half=_uses_bfloat16(plan, world), distributed=world.size > 1)
    folder.mkdir(parents=True, exist_ok=True)
    steps_done, rows = _resume(folder / CHECKPOINT_FILE, stepper)
    if steps_done > plan.steps:
        raise HeraError(f"This run has already done {steps_done} steps, more than the {plan.steps} asked for.")
    log = Log(folder / "log.jsonl", rows, world)

    progress = tqdm(
        _remaining_batches(make_batch, plan, world, steps_done),
        desc=_progress_label(world),
        total=plan.steps,
        initial=steps_done,
        unit="step",
        disable=not world.is_leader,
    )
    next_save_time = 0.0
    for step, batch in enumerate(progress, start=steps_done + 1):
        log.add(stepper(batch, plan.rate_at(step)))
        is_last = step == plan.steps
        if step % STEPS_PER_ROW != 0 and not is_last:
            continue
        row = log.write_row(step, images_per_step=plan.batch)
        progress.set_postfix(loss=row["loss"])
        if world.is_leader and (is_last or time.monotonic() > next_save_time):
            started = time.monotonic()
            _save_checkpoint(folder / CHECKPOINT_FILE, stepper, step, log.rows)
            log.draw(folder / "losses.png")
            on_checkpoint(step)
            saving_seconds = time.monotonic() - started
            next_save_time = started + max(_SECONDS_BETWEEN_CHECKPOINTS, saving_seconds / _MOST_SAVING_SHARE)
    network.cpu().eval()


def _uses_bfloat16(plan: Plan, world: World) -> bool:
    if world.device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return plan.cpu_bfloat16 and bool(torch.cpu._is_avx512_bf16_supported())


def _remaining_batches(make_batch: BatchMaker, plan: Plan, world: World, steps_done: int) -> Iterator[Batch]:
    # When a CPU trains, its loaders develop their drafts too, and so stay out of the training's time.
    if isinstance(make_batch, DraftedBatches) and world.device.type != "cpu":
        for draft in _loaded(make_batch.packed_draft, plan, world, steps_done):
            yield make_batch.develop_packed(draft, world.device)
    else:
        yield from _loaded(make_batch, plan, world, steps_done)


def _loaded(make_batch: BatchMaker, plan: Plan, world: World, steps_done: int) -> Iterator[Batch]:
    with closing(ByReference(make_batch, plan.scratch / f"loaders_{world.rank}.bin")) as shared:
        yield from DataLoader(
            _Batches(shared, plan, world),
            batch_size=None,  # Each item is a whole batch already.
            sampler=range(steps_done, plan.steps),
            num_workers=_loader_count(plan, world),
            pin_memory=world.device.type == "cuda",
        )


def _loader_count(plan: Plan, world: World) -> int:
    """One core is left to the training itself."""
    wanted = _MOST_LOADERS if world.device.type == "cuda" else plan.cpu_loaders
    return min(wanted, cores_of_this_process() - 1)


def _progress_label(world: World) -> str:
    label = f"Training on {world.device.type.upper()}"
    return f"{label} x {world.size}" if world.size > 1 else label


def _save_checkpoint(checkpoint: Path, stepper: Stepper, step: int, rows: list[Row]) -> None:
    state = {
        "format_version": CHECKPOINT_VERSION,
        "step": step,
        "network": stepper.network.state_dict(),
        "optimiser": stepper.optimiser.state_dict(),
        "log": rows,
    }
    with replacing(checkpoint) as partial:
        torch.save(state, partial)


def _resume(checkpoint: Path, stepper: Stepper) -> tuple[int, list[Row]]:
    """Load the checkpoint into the stepper, if there is one. Returns the number of steps done, and their log."""
    if not checkpoint.exists():
        return 0, []
    with checkpoint.open("rb") as file:
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise HeraError(
                f"{checkpoint} is cut off or damaged. Put back a whole copy, or delete it to train again from step 0."
            ) from error
    check_version(state["format_version"], CHECKPOINT_VERSION, checkpoint)
    stepper.network.load_state_dict(state["network"])
    stepper.optimiser.load_state_dict(state["optimiser"])
    return state["step"], state["log"]
