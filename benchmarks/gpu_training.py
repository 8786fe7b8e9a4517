"""The training half of `benchmarks.gpu`. The sample stands in for every kind of picture."""

import copy
import json
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr
from dataclasses import replace
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator, default_rng
from PIL import Image

import engine
from engine.learning.synthetic.picture import EarLabel, Picture
from engine.learning.training import onnx_files, renderer
from engine.learning.training.drafts import DraftedBatches
from engine.learning.training.loop import Batch, BatchMaker, Plan, optimise
from engine.learning.training.shipped.lookalikes import Lookalike
from engine.learning.training.shipped.recipe import ROUNDS, network_and_batches
from engine.learning.training.shipped.sources import Sources
from engine.learning.training.step import Stepper, Trainable
from engine.learning.training.world import World
from engine.weight_files import SHIPPED_WEIGHTS

from .gpu_tables import SAMPLE, Row
from .timing import seconds
from .training import MODEL, RATE, network_and_batch

HEADING = ["Training", "Batch", "Drafting", "Developing", "A whole step", "Pictures differ by", "Loss differs by"]
_CPU = torch.device("cpu")
_PAPERS_BATCH = 32
_STEPS = {"cpu": 20, "cuda": 200}
_REPEATS = 9
_MOST_PICTURE_ERROR = 0.1  # levels, on average. A value that rounds the other way can change a whole JPEG block.
_MOST_LOSS_ERROR = 0.02  # of the loss


def training_rows() -> Iterator[Row]:
    devices = [_CPU, torch.device("cuda", 0)] if torch.cuda.is_available() else [_CPU]
    sources = _sources()
    for file, schedule in ROUNDS[0].items():
        network, batches = network_and_batches(file, MODEL, sources)
        onnx_files.load_weights(network, SHIPPED_WEIGHTS / file)
        for device in devices:
            yield _row(Path(file).stem.capitalize(), network, batches, schedule.batch, device)
    autoencoder, batch = network_and_batch(renderer.render, _PAPERS_BATCH)
    for device in devices:
        yield _row("The paper's", autoencoder, partial(_always, batch), _PAPERS_BATCH, device)


def _always(batch: Batch, rng: Generator, size: int) -> Batch:
    return batch


def _sources() -> Sources:
    (ear,) = engine.reconstruct(SAMPLE, device="cpu")
    label = EarLabel.of(MODEL, ear.side, ear.pose, ear.surface, is_clear=True)
    photo = Image.open(SAMPLE)
    real = Picture(np.array(photo.convert("RGBA")), [label])
    renders = [replace(real, cover=np.zeros(real.image.shape[:2], np.uint8))]
    scene = np.array(photo)
    return Sources(renders, renders, [scene], [scene], [[real]], [[real]], [Lookalike(scene, label.window)])


def _row(name: str, network: Trainable, batches: BatchMaker, size: int, device: torch.device) -> Row:
    where = "CPU" if device == _CPU else torch.cuda.get_device_name(device)
    cells = [f"{name}, {where}", str(size), "", ""]
    on_cpu = on_device = batches(default_rng(0), size)
    if isinstance(batches, DraftedBatches):
        draft = batches.packed_draft(default_rng(0), size)
        on_device = batches.develop_packed(draft, device)
        drafting = seconds(partial(batches.packed_draft, default_rng(0), size), _REPEATS)
        # Reading a value makes the host wait for the device.
        developing = seconds(lambda: batches.develop_packed(draft, device)["images"][0, 0, 0, 0].item(), _REPEATS)
        cells[2:] = [f"{1000 * each:.0f} ms" for each in (drafting, developing)]
    cells.append(f"{1000 * _step_seconds(network, batches, size, device):.0f} ms")
    if device == _CPU:
        return Row([*cells, "", ""])
    picture_error = (on_device["images"].cpu().float() - on_cpu["images"]).abs().mean().item()
    loss_error = abs(_loss(network, on_device, device) / _loss(network, on_cpu, _CPU) - 1)
    agrees = picture_error <= _MOST_PICTURE_ERROR and loss_error <= _MOST_LOSS_ERROR
    fault = "" if agrees else "Its batch or its loss is not the CPU's."
    return Row([*cells, f"{picture_error:.3f} levels", f"{loss_error:.2%}"], fault=fault)


def _loss(network: Trainable, batch: Batch, device: torch.device) -> float:
    return Stepper(copy.deepcopy(network), device, half=False)(batch, RATE)["loss"].item()


def _step_seconds(network: Trainable, batches: BatchMaker, size: int, device: torch.device) -> float:
    """In the real loop, with its loaders. The first row of its log holds the start-up."""
    with tempfile.TemporaryDirectory() as name, redirect_stderr(StringIO()):
        folder = Path(name)
        plan = Plan(_STEPS[device.type], size, lambda _: RATE, seed=0, scratch=folder, cpu_loaders=1, cpu_bfloat16=True)
        optimise(copy.deepcopy(network), batches, plan, folder, World(device=device))
        rows = [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]
    return size / float(np.median([row["images_per_second"] for row in rows[1:]]))
