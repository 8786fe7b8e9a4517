"""Renders a seeded set of pictures on every core, a shard at a time, so that a stopped run carries on."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
from tqdm import tqdm

from ..model.ear_model import EarModel
from ..modelling.ict import IctHead
from ..modelling.real_ears import load_real_ears
from ..modelling.shape_model import build_shape_model
from .picture import Picture, load_pictures, save_pictures
from .scene import Framing, Studio

SHARD_SIZE = 250


def rendered_pictures(
    model: EarModel, real_ears: Path | None, data: Path, folder: Path, seed: int, framing: Framing, count: int
) -> list[Picture]:
    """The first `count` pictures, rendering those that `folder` lacks. Their ears vary as `real_ears` do."""
    folder.mkdir(parents=True, exist_ok=True)
    shards = [folder / f"{framing}_{index:04}.npz" for index in range(-(-count // SHARD_SIZE))]
    missing = [(index, path) for index, path in enumerate(shards) if not path.exists()]
    if missing:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            jobs = pool.map(partial(_render_shard, real_ears, data, seed, framing, min(count, SHARD_SIZE)), missing)
            list(tqdm(jobs, f"Rendering {framing}s", len(missing), unit="shard"))
    return [picture for path in shards for picture in load_pictures(path, model)][:count]


@cache
def _studio(real_ears: Path | None, data: Path) -> Studio:
    cv2.setNumThreads(1)
    head = IctHead.load(data)
    return Studio(*build_shape_model(head, load_real_ears(real_ears) if real_ears else None), head)


def _render_shard(
    real_ears: Path | None, data: Path, seed: int, framing: Framing, count: int, shard: tuple[int, Path]
) -> None:
    index, path = shard
    rng = np.random.default_rng([seed, get_args(Framing).index(framing), index])
    save_pictures(path, [_studio(real_ears, data).render(rng, framing) for _ in range(count)])
