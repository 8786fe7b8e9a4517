"""Where the 8-bit twin of a network lies. A CPU runs that in the network's place."""

from pathlib import Path

from ..files import digest

QUANTISED_SUFFIX = ".int8.onnx"


def quantised_file(network: Path) -> Path:
    """The twin reads kernels out of the network's own file, so its name has that file's digest."""
    return network.with_name(f"{network.stem}.{digest(network)[:8]}{QUANTISED_SUFFIX}")
