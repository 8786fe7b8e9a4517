"""Run the shipped recipe for a limited time, on what `pack_training_data` wrote. A second call carries on.

python -m scripts.train_packed PACKED RESULTS [--steps N] [--minutes M]

It is for a Linux GPU machine without a network. The exit code is 0 when the run has finished, and 3 if time ran out.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import time
import zipfile
from pathlib import Path

from PIL import Image

LIBRARIES_FILE = "libraries.tar.xz"

_ROOT = Path(__file__).resolve().parents[1]
_OUT_OF_TIME = 3
_JPEG_QUALITY = 95
_LARGEST_ZIPPED = 2**21  # bytes. Larger files come back on their own, so that none is over 16 MiB.


def unpack(packed: Path, folder: Path) -> None:
    """Make `data/`, in which the photos have their own names again, and `libraries/`."""
    is_whole = folder / "unpacked"
    if is_whole.exists():
        return
    for path in packed.rglob("*.*"):
        copy = folder / "data" / path.relative_to(packed)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.name == LIBRARIES_FILE:
            with tarfile.open(path) as archive:
                archive.extractall(folder / "libraries", filter="data")
        elif path.suffix == ".avif":
            Image.open(path).save(copy.with_suffix(".jpg"), quality=_JPEG_QUALITY)
        else:
            shutil.copyfile(path, copy)
    is_whole.touch()


def train(folder: Path, steps: int, seconds: float) -> int:
    options = ["--preset", "shipped", "--init", "shipped", "--steps", str(steps), "--resume"]
    search_path = os.pathsep.join(filter(None, [str(folder / "libraries"), os.environ.get("PYTHONPATH")]))
    process = subprocess.Popen(
        [sys.executable, "-m", "engine", "train", str(folder / "data"), "-o", str(folder / "run"), *options],
        cwd=_ROOT,
        env=os.environ | {"PYTHONPATH": search_path},
        start_new_session=True,  # Its loaders and renderers can then be stopped with it.
    )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        print("Time is up. The same command will carry on from here.")
        return _OUT_OF_TIME
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def collect(folder: Path, results: Path) -> None:
    """Hand over the newest version of each file of weights, the labels, and the logs."""
    run = folder / "run"
    places = [*sorted(run.glob("round_*")), run, *folder.glob("hera-private/*")]
    newest = {path.name: path for place in places for path in place.glob("[!.]*") if path.suffix in (".onnx", ".npz")}
    results.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(results / "small_files.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, path in newest.items():
            if path.stat().st_size > _LARGEST_ZIPPED:
                shutil.copyfile(path, results / name)
            else:
                archive.write(path, name)
        for path in [*run.glob("*/*/log.jsonl"), *run.glob("*/*/losses.png")]:
            archive.write(path, path.relative_to(run))


def main() -> int:
    started = time.monotonic()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("packed", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--steps", type=int, default=1000, help="for each network in each round; default: 1000")
    parser.add_argument("--minutes", type=float, default=9.5, help="default: 9.5")
    parser.add_argument("--work", type=Path, default=_ROOT / "runs" / "packed", help="default: runs/packed")
    arguments = parser.parse_args()
    folder = arguments.work.absolute()
    if not any(arguments.packed.rglob("*.avif")):
        parser.error(f"{arguments.packed} was not written by scripts.pack_training_data.")
    unpack(arguments.packed, folder)
    exit_code = train(folder, arguments.steps, 60 * arguments.minutes - (time.monotonic() - started))
    collect(folder, arguments.results)
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
