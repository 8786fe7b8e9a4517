"""Compares and times every GPU path of this machine against its CPU, and prints the tables of benchmarks/README.md.

python -m benchmarks.gpu [--only inference|training] [--photos N]

It needs no data. The exit code is 1 if a GPU fails, or gives other results than the CPU.
"""

import argparse
import importlib.util
import os
import platform
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from unittest import mock

import numpy as np

from engine.ear.ear import Ear
from engine.errors import HeraError
from engine.inputs.photo import read_photo
from engine.parallel import usable_cores
from engine.reconstruction.gpu import insisted
from engine.reconstruction.gpu.providers import available_providers
from engine.reconstruction.gpu.verdicts import standing_verdicts
from engine.reconstruction.reconstructor import Reconstructor
from engine.reconstruction.sessions import onnxruntime, open_session, run_session, session_options
from engine.reconstruction.settings import Device, Settings

from .gpu_tables import SAMPLE, Row, print_table
from .timing import seconds

_SHAPES = {"detector": (1, 3, 384, 512), "encoder": (1, 3, 128, 128), "surface": (1, 3, 256, 176)}
_MOST_OUTPUT_ERROR = 0.01  # of an output's largest value
_PHOTOS_FOR_AUTO = 15  # times as many, since it tries a GPU only after a while


def inference_rows(photo_count: int) -> Iterator[Row]:
    (reference,) = Reconstructor(device="cpu").every_ear(read_photo(SAMPLE), Settings())
    yield _row("CPU", "cpu", reference, photo_count)
    yield _row("CPU, one thread", "cpu", reference, photo_count, threads=1)
    for provider in available_providers():
        with mock.patch.object(insisted, "available_providers", return_value=[provider]):
            try:
                yield _row(provider, "gpu", reference, photo_count)
            except HeraError as error:
                yield Row([provider], fault=str(error))
    # The verdicts of earlier runs must not count, and those of this one must not last.
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, XDG_CACHE_HOME=cache):
        row = _row("`auto`", "auto", reference, _PHOTOS_FOR_AUTO * photo_count)
        yield row._replace(note=" ".join([row.note, *(verdict.reason for verdict in standing_verdicts().values())]))


def _row(name: str, device: Device, reference: Ear, photo_count: int, threads: int = 0) -> Row:
    moments = [time.perf_counter()]
    reconstructor = Reconstructor(device=device, threads=threads)
    for _ in range(1 + photo_count):
        (ear,) = reconstructor.every_ear(read_photo(SAMPLE), Settings())
        moments.append(time.perf_counter())
    first, *later = np.diff(moments)
    note = f"It ended on the {reconstructor.device}." if device == "auto" else ""

    network_seconds = []
    errors = []
    for network, shape in _SHAPES.items():
        batch = {"images": np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)}
        run = partial(reconstructor.runtime.run_batch, network, batch)
        network_seconds.append(seconds(run, photo_count))
        if device == "gpu":
            exact = run_session(open_session(reconstructor.weights.networks[network], session_options(0)), batch)
            errors += [np.abs(a - b).max() / max(np.abs(b).max(), 1) for a, b in zip(run(), exact, strict=True)]
    error = np.max(errors, initial=0)
    cells = [
        name,
        *(f"{1000 * each:.0f} ms" for each in (first, statistics.mean(later))),
        *(f"{1000 * each:.1f} ms" for each in network_seconds),
        f"{error:.0e}" if errors else "",
        f"{np.linalg.norm(ear.vertices - reference.vertices, axis=1).mean():.3f} mm",
    ]
    return Row(cells, note, fault="" if error <= _MOST_OUTPUT_ERROR else "Its outputs are not the CPU's.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["inference", "training"])
    parser.add_argument("--photos", type=int, default=10, help="how often each thing is timed")
    arguments = parser.parse_args()
    print(f"{platform.platform()}, {usable_cores()} cores, ONNX Runtime {onnxruntime.__version__}\n")
    fault_count = 0
    if arguments.only != "training":
        networks = [network.capitalize() for network in _SHAPES]
        heading = ["Inference", "First photo", "Later photos", *networks, "Outputs differ by", "Ear differs by"]
        fault_count += print_table(heading, inference_rows(arguments.photos))
    if arguments.only != "inference":
        if importlib.util.find_spec("torch"):
            from .gpu_training import HEADING, training_rows

            fault_count += print_table(HEADING, training_rows())
        else:
            print("Training is left out, since the `train` extra is not installed.")
    return 1 if fault_count else 0


if __name__ == "__main__":
    sys.exit(main())
