"""Loads ONNX Runtime, and opens and runs its sessions."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..files import check_version
from ..geometry.arrays import Array
from ..platforms import check_system

check_system()
# ONNX Runtime reads this once, as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime as onnxruntime  # noqa: E402

NETWORK_FORMAT_VERSION = 1

Session = Any  # an `InferenceSession`, which has no type stubs
Batch = dict[str, Array]  # a network's inputs by name, of any numeric type

_LOG_ONLY_ERRORS = 3


def session_options(threads: int) -> Any:
    """With `threads` at 0, every core is used."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _LOG_ONLY_ERRORS
    options.intra_op_num_threads = threads
    # Each session has its own threads, and idle ones that spin would starve the others'.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def open_session(path: Path, options: Any, providers: Sequence[Any] | None = ("CPUExecutionProvider",)) -> Session:
    """`providers` is None if the options name a plug-in's device."""
    session = onnxruntime.InferenceSession(path, options, providers, enable_fallback=False)
    check_version(int(session.get_modelmeta().custom_metadata_map["format_version"]), NETWORK_FORMAT_VERSION, path)
    return session


def run_session(session: Session, batch: Batch) -> list[Array]:
    return session.run(None, {name: np.ascontiguousarray(values, np.float32) for name, values in batch.items()})
