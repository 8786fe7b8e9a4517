"""Times the way from a JPEG to an ear through each interface, beside decoding it and running a bare ResNet-18.

python -m benchmarks.reconstruction PHOTOS [--scaling] [--blender COMMAND...]

Ten of the folder's photos are resized to 2 and to 12 megapixels. COMMAND starts a Blender that has HERA installed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image

import engine
from engine.learning.training.backbones import ResNet18

from .memory import run_watching_memory
from .timing import seconds

PHOTO_COUNT = 10
HERA = [sys.executable, "-m", "engine"]
BEST_PTS = ["--format", "pts"]
FAST_PTS = ["--quality", "fast", *BEST_PTS]
_ROUNDS = 3
_RESNET_SIZE = (224, 224)  # as in the paper
_SCALING_MEGAPIXELS = 0.3
_SCALING_COUNTS = (500, 5000)


class Trial(NamedTuple):
    megapixels: int
    fast_count: int  # the photos in a batch at that quality
    best_count: int


TRIALS = (Trial(megapixels=2, fast_count=300, best_count=60), Trial(megapixels=12, fast_count=150, best_count=40))


def spread_sample(folder: Path) -> list[Path]:
    """Pick the photos at even steps through the folder."""
    photos = sorted(path for path in folder.iterdir() if path.suffix in (".jpg", ".png"))
    stride = max(1, len(photos) // PHOTO_COUNT)
    return photos[::stride][:PHOTO_COUNT]


def resized(photos: list[Path], megapixels: float, folder: Path) -> list[Path]:
    folder.mkdir()
    for number, path in enumerate(photos):
        photo = Image.open(path).convert("RGB")
        zoom = (megapixels * 1e6 / (photo.width * photo.height)) ** 0.5
        size = (round(photo.width * zoom), round(photo.height * zoom))
        photo.resize(size).save(folder / f"{number}.jpg", quality=90)
    return sorted(folder.iterdir())


@torch.inference_mode()
def bare_resnet(network: ResNet18, photo: Path) -> object:
    pixels = np.array(Image.open(photo).convert("RGB").resize(_RESNET_SIZE, Image.Resampling.BILINEAR))
    return network(torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous().float())


def call_seconds(work: Callable[[Path], object], photos: list[Path]) -> float:
    """The time of a call in this process: the mean over the photos, and the median over a few rounds of that."""
    return seconds(lambda: [work(photo) for photo in photos], repeats=_ROUNDS) / len(photos)


def report(name: str, taken: float, baseline: float, note: str = "") -> None:
    print(f"  {name:40}{1000 * taken:7.1f} ms, {taken / baseline:5.2f} baselines{note}", flush=True)


def batch_seconds(program: list[str], options: list[str], photos: list[Path], count: int) -> tuple[float, str]:
    """The time a photo of the whole command, start-up included, and a note on its memory.

    The photos repeat until there are `count`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(count):
            os.link(photos[number % len(photos)], f"{scratch}/{number}.jpg")
        command = [*program, "reconstruct", scratch, "-o", f"{scratch}/out", *options]
        started = time.perf_counter()
        exit_code, peak_bytes = run_watching_memory(command)
        taken = time.perf_counter() - started
    if exit_code > 1:  # 1 only means that some photos gave no ear.
        sys.exit(f"{command} failed")
    return taken / count, f" over {count}; largest process {peak_bytes / 1e6:.0f} MB"


def report_panel(blender: list[str], photos: list[Path]) -> None:
    """Run `in_blender.py`, and print its figures without Blender's own messages."""
    script = Path(__file__).with_name("in_blender.py")
    printed = subprocess.check_output([*blender, "-b", "--python", script, "--", *photos], text=True)
    for line in printed.splitlines():
        if line.endswith("in Blender"):
            print(line)


def report_interfaces(trial: Trial, photos: list[Path], blender: list[str] | None) -> None:
    print(f"{trial.megapixels} MP, on the {engine.device_in_use()}, a photo:")
    baseline = call_seconds(partial(bare_resnet, ResNet18().eval()), photos)
    report("Decoding and a bare ResNet-18 in torch", baseline, baseline)
    report("Python, fast", call_seconds(partial(engine.reconstruct, quality="fast"), photos), baseline)
    report("Python, best", call_seconds(engine.reconstruct, photos), baseline)

    batches = {
        "fast, pts": (FAST_PTS, trial.fast_count),
        "best, pts": (BEST_PTS, trial.best_count),
        "best, glb and png": ([], trial.best_count),
    }
    programs = {"hera": HERA}
    if blender:
        programs["blender -b"] = [*blender, "-b", "-c", "hera"]
    for (name, program), (work, (options, count)) in product(programs.items(), batches.items()):
        taken, note = batch_seconds(program, options, photos, count)
        report(f"{name}, {work}", taken, baseline, note)
    if blender:
        report_panel(blender, photos)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--scaling", action="store_true", help="only 500 photos against 5,000")
    parser.add_argument("--blender", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    originals = spread_sample(arguments.photos)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.scaling:
            photos = resized(originals, _SCALING_MEGAPIXELS, Path(scratch) / "small")
            for count in _SCALING_COUNTS:
                taken, note = batch_seconds(HERA, FAST_PTS, photos, count)
                print(f"{taken * count:.1f} s{note}")
        else:
            for trial in TRIALS:
                photos = resized(originals, trial.megapixels, Path(scratch) / str(trial.megapixels))
                report_interfaces(trial, photos, arguments.blender)


if __name__ == "__main__":
    main()
