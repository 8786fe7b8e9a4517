"""Networks to and from the ONNX files that ship."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from ...files import replacing
from ...reconstruction.sessions import NETWORK_FORMAT_VERSION

_HALF_SUFFIX = ".half"
_BYTES_SUFFIX = ".bytes"
_SCALES_SUFFIX = ".scales"
# Smaller tensors are left as they are.
_FEWEST_IN_HALVES = 1024
_FEWEST_IN_BYTES = 30_000


def export(
    network: nn.Module,
    path: Path,
    inputs: dict[str, tuple[int, ...]],
    outputs: Sequence[str],
    any_size: bool = False,
    in_bytes: bool = False,
) -> None:
    """Write a network whose kernels keep their own names, in half precision or, `in_bytes`, in 8 bits.

    ONNX Runtime widens them once, as it loads. `inputs` has each input's shape, without the batch.
    """
    free_axes = {"images": {2: "height", 3: "width"}, outputs[0]: {2: "rows", 3: "columns"}} if any_size else {}
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            tuple(torch.zeros(1, *shape) for shape in inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=free_axes,
            do_constant_folding=False,  # Folding batch norms away would leave nothing to train on from.
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for initializer in list(model.graph.initializer):
        size = math.prod(initializer.dims)
        if in_bytes and size > _FEWEST_IN_BYTES:
            _store_in_bytes(model.graph, initializer)
        elif size > _FEWEST_IN_HALVES:
            _store_in_halves(model.graph, initializer)
    helper.set_model_props(model, {"format_version": str(NETWORK_FORMAT_VERSION)})
    with replacing(path) as partial:
        onnx.save(model, partial)


def _store_in_halves(graph: onnx.GraphProto, initializer: onnx.TensorProto) -> None:
    name = initializer.name
    halves = numpy_helper.to_array(initializer).astype(np.float16)
    initializer.CopyFrom(numpy_helper.from_array(halves, name + _HALF_SUFFIX))
    graph.node.insert(0, helper.make_node("Cast", [initializer.name], [name], to=onnx.TensorProto.FLOAT))


def _store_in_bytes(graph: onnx.GraphProto, initializer: onnx.TensorProto) -> None:
    """Symmetric quantisation, with a scale for each output channel."""
    name = initializer.name
    values = numpy_helper.to_array(initializer)
    scales = np.abs(values).max(tuple(range(1, values.ndim)), keepdims=True) / 127 + 1e-12
    initializer.CopyFrom(numpy_helper.from_array(np.round(values / scales).astype(np.int8), name + _BYTES_SUFFIX))
    graph.initializer.append(numpy_helper.from_array(scales, name + _SCALES_SUFFIX))
    graph.node.insert(0, helper.make_node("Mul", [name + ".whole", name + _SCALES_SUFFIX], [name]))
    graph.node.insert(0, helper.make_node("Cast", [initializer.name], [name + ".whole"], to=onnx.TensorProto.FLOAT))


def load_weights(network: nn.Module, path: Path) -> None:
    """Start a network from an exported one. A layer that the file lacks stays as it is."""
    graph = onnx.load(path).graph
    stored = {each.name.removesuffix(_HALF_SUFFIX): numpy_helper.to_array(each) for each in graph.initializer}
    for name in [name.removesuffix(_BYTES_SUFFIX) for name in stored if name.endswith(_BYTES_SUFFIX)]:
        stored[name] = stored[name + _BYTES_SUFFIX] * stored[name + _SCALES_SUFFIX]
    # The exporter keeps one copy of equal tensors.
    stored |= {
        node.output[0]: stored[node.input[0]]
        for node in graph.node
        if node.op_type == "Identity" and node.input[0] in stored
    }
    for name, values in network.state_dict().items():
        if name in stored:
            values.copy_(torch.from_numpy(stored[name].astype(np.float32)))
