"""A network's 8-bit twin, which a CPU runs in its place if that CPU's 8-bit arithmetic is exact.

Without VNNI, x86 adds each pair of products in 16 bits, which can overflow.
"""

from functools import cache
from pathlib import Path

import numpy as np

from ..files import digest
from .sessions import onnxruntime, session_options

QUANTISED_SUFFIX = ".int8.onnx"
PROBE_FILE = f"probe{QUANTISED_SUFFIX}"  # a convolution that averages its input, with the greatest weights


def quantised_file(network: Path) -> Path:
    """The twin reads kernels out of the network's own file, so its name has that file's digest."""
    return network.with_name(f"{network.stem}.{digest(network)[:8]}{QUANTISED_SUFFIX}")


def file_for_cpu(network: Path) -> Path:
    twin = quantised_file(network)
    return twin if twin.is_file() and _is_exact(twin.with_name(PROBE_FILE)) else network


@cache
def _is_exact(probe: Path) -> bool:
    if not probe.is_file():
        return False
    session = onnxruntime.InferenceSession(probe, session_options(threads=1), ["CPUExecutionProvider"])
    (given,) = session.get_inputs()
    (mean,) = session.run(None, {given.name: np.full(given.shape, 255, np.uint8)})
    return bool((mean == 255).all())
