"""Writes the detector and the encoder again in 8-bit arithmetic, which a CPU runs two to three times as fast.

The surface network is left as it is, since its maps set the ear's shape.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

from ..files import write_whole
from ..geometry.arrays import Array
from ..inputs.photo import read_one_of_many
from ..reconstruction.quantised import PROBE_FILE, QUANTISED_SUFFIX, quantised_file
from ..reconstruction.runtime import Runtime
from ..reconstruction.search import find_ears
from ..reconstruction.sessions import onnxruntime
from ..reconstruction.settings import Settings
from ..weight_files import DETECTOR_FILE, ENCODER_FILE

_QUANTISED_OPERATORS = ["Conv", "Add", "Relu", "Clip", "MaxPool"]
_MOST_PHOTOS = 120
_LARGEST_SAMPLE = 450  # pixels a side. Calibration keeps every layer's output in memory.
_FEWEST_SHARED_BYTES = 1024
_PROBE_CHANNELS = 16


class _Recorder(Runtime):
    """Keeps what each network is shown."""

    def __init__(self, files: dict[str, Path]) -> None:
        super().__init__(files, "cpu")
        self.shown: dict[str, list[Array]] = defaultdict(list)

    def run(self, network: str, image: Array, **others: Array) -> list[Array]:
        if max(image.shape) <= _LARGEST_SAMPLE:
            self.shown[network].append(image)
        return super().run(network, image, **others)


class _Samples:
    """ONNX Runtime's `CalibrationDataReader`."""

    def __init__(self, images: list[Array]) -> None:
        self._images: Iterator[Array] = iter(images)

    def get_next(self) -> dict[str, Array] | None:
        image = next(self._images, None)
        return None if image is None else {"images": np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32)}


def quantise(folder: Path, photos: Sequence[Path]) -> None:
    """The range of each layer's values is taken from a search of some of the photos."""
    for earlier in folder.glob(f"*{QUANTISED_SUFFIX}"):
        earlier.unlink()
    files = {Path(name).stem: folder / name for name in (DETECTOR_FILE, ENCODER_FILE)}
    recorder = _Recorder(files)
    for path in photos[:: max(1, len(photos) // _MOST_PHOTOS)]:
        find_ears(recorder, read_one_of_many(path), Settings())
    for network, file in files.items():
        if samples := recorder.shown[network]:
            model = _quantised(file, samples)
            _share_kernels(model, file)
            write_whole(quantised_file(file), model.SerializeToString())
    write_whole(folder / PROBE_FILE, _probe().SerializeToString())


def _probe() -> onnx.ModelProto:
    channels = _PROBE_CHANNELS
    constants = {  # in the order of QLinearConv's inputs
        "input_scale": np.float32(1),
        "input_zero": np.uint8(0),
        "kernel": np.full((channels, channels, 1, 1), 127, np.int8),
        "kernel_scale": np.float32(1 / 127 / channels),
        "kernel_zero": np.int8(0),
        "output_scale": np.float32(1),
        "output_zero": np.uint8(0),
    }
    given, mean = (helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, [1, channels, 4, 4]) for name in "xy")
    node = helper.make_node("QLinearConv", [given.name, *constants], [mean.name])
    initializers = [numpy_helper.from_array(np.asarray(values), name) for name, values in constants.items()]
    graph = helper.make_graph([node], "probe", [given], [mean], initializers)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])


def _quantised(file: Path, samples: list[Array]) -> onnx.ModelProto:
    from onnxruntime.quantization import QuantType, quantize_static

    with tempfile.TemporaryDirectory() as scratch:
        folded = Path(scratch, "folded.onnx")
        quantised = Path(scratch, "quantised.onnx")
        # Loading a network folds its batch norms into its kernels.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        quantize_static(
            folded,
            quantised,
            _Samples(samples),
            op_types_to_quantize=[*_QUANTISED_OPERATORS, "Gemm"],
            nodes_to_exclude=_last_layers(onnx.load(folded).graph),
            per_channel=True,
            activation_type=QuantType.QUInt8,
        )
        return onnx.load(quantised)


def _last_layers(graph: onnx.GraphProto) -> list[str]:
    """The nodes from which no convolution or dense layer follows. They stay in floats, for smooth outputs."""
    feeds_a_layer: set[str] = set()
    last = []
    for node in reversed(graph.node):
        is_inner = not feeds_a_layer.isdisjoint(node.output)
        if not is_inner:
            last.append(node.name)
        if is_inner or node.op_type in ("Conv", "Gemm"):
            feeds_a_layer.update(node.input)
    return last


def _share_kernels(model: onnx.ModelProto, file: Path) -> None:
    """Point at the bytes of any kernel that `file` holds already, so that it is shipped once."""
    content = file.read_bytes()
    for initializer in model.graph.initializer:
        values = numpy_helper.to_array(initializer)
        if values.nbytes >= _FEWEST_SHARED_BYTES and (offset := content.find(values.tobytes())) >= 0:
            initializer.CopyFrom(numpy_helper.from_array(values, initializer.name))
            set_external_data(initializer, file.name, offset, values.nbytes)
            initializer.ClearField("raw_data")
