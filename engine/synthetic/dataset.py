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
from .picture import Picture, load_pictures, save_pictures
from .scene import Framing, Studio

SHARD_SIZE = 250


def rendered_pictures(model_file: Path, data: Path, folder: Path, framing: Framing, count: int) -> list[Picture]:
    """The first `count` pictures, rendering those that `folder` lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    shards = [folder / f"{framing}_{index:04}.npz" for index in range(-(-count // SHARD_SIZE))]
    missing = [(index, path) for index, path in enumerate(shards) if not path.exists()]
    if missing:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            jobs = pool.map(partial(_render_shard, model_file, data, framing, min(count, SHARD_SIZE)), missing)
            list(tqdm(jobs, f"Rendering {framing}s", len(missing), unit="shard"))
    return [picture for path in shards for picture in load_pictures(path)][:count]


@cache
def _studio(model_file: Path, data: Path) -> Studio:
    cv2.setNumThreads(1)
    return Studio(EarModel.load(model_file), IctHead.load(data))


def _render_shard(model_file: Path, data: Path, framing: Framing, count: int, shard: tuple[int, Path]) -> None:
    index, path = shard
    rng = np.random.default_rng([get_args(Framing).index(framing), index])
    save_pictures(path, [_studio(model_file, data).render(rng, framing) for _ in range(count)])
