"""From a JPEG to an ear, through each interface, beside decoding it and running the paper's bare ResNet-18.

python -m benchmarks.reconstruction PHOTOS [--blender COMMAND...]

Ten of the folder's photos are resized to 2 and to 12 megapixels. COMMAND starts a Blender that has HERA installed.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import engine
from engine.training.backbones import ResNet18

from .timing import seconds

COUNT = 10
_CLICKS = """
import bpy, sys, time
times = []
for photo in sys.argv[sys.argv.index("--") + 1 :]:
    started = time.perf_counter()
    bpy.ops.hera.reconstruct(filepath=photo)
    times.append(1000 * (time.perf_counter() - started))
print(f"The panel's operator: {times[0]:.0f} ms cold, {sorted(times[1:])[len(times) // 2]:.0f} ms warm")
"""


def resized(photos: list[Path], megapixels: int, folder: Path) -> list[Path]:
    folder.mkdir()
    for number, path in enumerate(photos):
        photo = Image.open(path).convert("RGB")
        zoom = (megapixels * 1e6 / (photo.width * photo.height)) ** 0.5
        photo.resize((round(photo.width * zoom), round(photo.height * zoom))).save(folder / f"{number}.jpg", quality=90)
    return sorted(folder.iterdir())


def report(name: str, work: Callable[[Path], object], photos: list[Path]) -> None:
    queue = cycle(photos)
    print(f"  {name:40}{1000 * seconds(lambda: work(next(queue)), 3 * len(photos)):7.1f} ms", flush=True)


@torch.inference_mode()
def bare_resnet(network: ResNet18, photo: Path) -> object:
    pixels = np.array(Image.open(photo).convert("RGB").resize((224, 224), Image.Resampling.BILINEAR))
    return network(torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous().float())


def report_batch(name: str, command: list[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as output:
        run = partial(
            subprocess.run, [*command, "reconstruct", str(folder), "-o", output], capture_output=True, text=True
        )
        if (trial := run()).returncode > 1:
            sys.exit(trial.stderr)
        print(f"  {name:40}{1000 * seconds(run, 1, 0) / COUNT:7.1f} ms, with start-up and the glb and png files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--blender", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    found = sorted(path for path in arguments.photos.iterdir() if path.suffix in (".jpg", ".png"))
    with tempfile.TemporaryDirectory() as scratch:
        for megapixels in (2, 12):
            folder = Path(scratch) / str(megapixels)
            photos = resized(found[:: max(1, len(found) // COUNT)][:COUNT], megapixels, folder)
            print(f"{megapixels} MP, on the {engine.device_in_use()}, a photo:")
            report("Python, fast", partial(engine.reconstruct, quality="fast"), photos)
            report("Python, best", engine.reconstruct, photos)
            report("Decoding and a bare ResNet-18 in torch", partial(bare_resnet, ResNet18().eval()), photos)
            report_batch("hera reconstruct", [sys.executable, "-m", "engine"], folder)
            if arguments.blender:
                report_batch("blender -b -c hera reconstruct", [*arguments.blender, "-b", "-c", "hera"], folder)
                printed = subprocess.check_output(
                    [*arguments.blender, "-b", "--python-expr", _CLICKS, "--", *photos], text=True
                )
                print(" ", *(line for line in printed.splitlines() if line.startswith("The panel")))


if __name__ == "__main__":
    main()
