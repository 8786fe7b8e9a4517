"""ONNX Runtime's ways to a GPU: which of them this machine has, and how a session is opened on each."""

import importlib.util
import shutil
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ...files import digest
from ..sessions import Session, onnxruntime, open_session, session_options
from .verdicts import cache_folder

Provider = Literal["CUDA", "WebGPU", "CoreML"]

_FULL_NAMES: dict[Provider, str] = {
    "CUDA": "CUDAExecutionProvider",
    "WebGPU": "WebGpuExecutionProvider",
    "CoreML": "CoreMLExecutionProvider",
}
_CUDA_OPTIONS = {
    "cudnn_conv_algo_search": "HEURISTIC",  # The default times every algorithm for each new size of picture.
    "use_tf32": "0",  # The default rounds each product's factors to 10 bits.
}
_COREML_OPTIONS = {
    "ModelFormat": "MLProgram",
    "MLComputeUnits": "CPUAndGPU",  # The Neural Engine has only half precision.
    "RequireStaticInputShapes": "1",  # Changing shapes are slow in Core ML, so the detector is left to the CPU.
}


def available_providers() -> list[Provider]:
    """The best first. No driver is opened, so a provider may yet fail."""
    present = set(onnxruntime.get_available_providers()) | {device.ep_name for device in _webgpu_devices()}
    return [provider for provider, full_name in _FULL_NAMES.items() if full_name in present]


def set_up_in_words(provider: Provider) -> str:
    """All that a verdict on the provider holds for."""
    adapters = sorted(f"{each.device.vendor_id:04x}:{each.device.device_id:04x}" for each in _webgpu_devices())
    return " ".join([f"{provider} in ONNX Runtime {onnxruntime.__version__}", *adapters])


def open_on(provider: Provider, path: Path) -> Session:
    """This opens the driver, so it is for the GPU's process alone."""
    options = session_options(threads=1)
    if provider == "CUDA":
        _load_cuda_libraries()
        session = open_session(path, options, [(_FULL_NAMES[provider], _CUDA_OPTIONS)])
    elif provider == "WebGPU":
        # The plug-in takes one device, and then lets Dawn choose the adapter whichever that was.
        options.add_provider_for_devices(_webgpu_devices()[:1], {})
        session = open_session(path, options, providers=None)
    else:
        session = _open_on_coreml(path, options)
    # ONNX Runtime only warns of a provider that it could not start, and runs on the CPU.
    if _FULL_NAMES[provider] not in session.get_providers():
        raise RuntimeError("It did not start.")
    return session


@cache
def _load_cuda_libraries() -> None:
    """CUDA and cuDNN from pip, or from PyTorch, lie where the system's loader does not look."""
    onnxruntime.preload_dlls()


def _open_on_coreml(path: Path, options: Any) -> Session:
    # ONNX Runtime trusts whatever it finds in its cache: another network's, another version's, or half of one.
    compiled = cache_folder() / "coreml" / f"{onnxruntime.__version__}-{digest(path)[:16]}"
    is_whole = compiled / "whole"
    if not is_whole.exists():
        shutil.rmtree(compiled, ignore_errors=True)
    compiled.mkdir(parents=True, exist_ok=True)
    is_whole.unlink(missing_ok=True)
    coreml_options = _COREML_OPTIONS | {"ModelCacheDirectory": str(compiled)}
    session = open_session(path, options, [(_FULL_NAMES["CoreML"], coreml_options)])
    is_whole.touch()
    return session


@cache
def _webgpu_devices() -> list[Any]:
    """The adapters that the operating system lists."""
    if importlib.util.find_spec("onnxruntime_ep_webgpu") is None:
        return []
    import onnxruntime_ep_webgpu

    try:
        onnxruntime.register_execution_provider_library("webgpu", onnxruntime_ep_webgpu.get_library_path())
    except Exception:  # The plug-in needs system libraries that a machine without a GPU may lack.
        return []
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == _FULL_NAMES["WebGPU"]]
