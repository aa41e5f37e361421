"""Rewrites of the published ONNX graphs into equal ones that onnxruntime loads and runs fast.

Raise `runtime.RECIPE` with any change here, so that cached graphs are prepared again.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Weights = dict[str, NDArray[Any]]


def with_float_weights(published: bytes) -> onnx.ModelProto:
    """The `int8bq` files only store their weights in 8 bits: make them plain constants."""
    model = onnx.load_from_string(published)
    weights = _weights(model)
    nodes = []
    for node in model.graph.node:
        if node.op_type == "DequantizeLinear":
            block = _attributes(node)
            stored, scale, zero = (weights[name].astype(np.float32) for name in node.input)
            scale, zero = (np.repeat(v, block["block_size"], block["axis"]) for v in (scale, zero))
            weights[node.output[0]] = (stored - zero) * scale
        elif node.op_type == "Reshape" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]].reshape(weights[node.input[1]])
        else:
            nodes.append(node)
    return _rebuilt(model, nodes, weights)


def prepare_yunet(published: bytes) -> bytes:
    """Declared for 640x640, YuNet works at any multiple of 32 once its sizes are freed."""
    model = with_float_weights(published)
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[1].dim_param = f"cells_{output.name}"
    return bytes(model.SerializeToString())


def prepare_sface(published: bytes) -> bytes:
    """SFace without PRelu, which drops onnxruntime out of its blocked layout 27 times a run.

    PRelu(x) = (1 - a) * (relu(x) + a / (1 - a) * x). The inner product is a 1x1 depthwise
    convolution, which keeps the layout, and the outer factor moves into the next layer's weights.
    """
    model = with_float_weights(published)
    weights = _weights(model)
    nodes: list[onnx.NodeProto] = []
    owed = np.ones(3, np.float32)  # the factor that the last PRelu left for the next layer
    source = iter(model.graph.node)
    for node in source:
        if node.op_type == "Conv":
            norm, prelu = next(source), next(source)
            nodes += _convolution(node, norm, owed, weights)
            nodes += _activation(prelu, weights)
            owed = 1 - weights[prelu.input[1]].ravel()
            continue
        if node.op_type == "BatchNormalization" and nodes[-1].op_type == "Add":
            _, gain, _, mean, _ = node.input
            weights[gain], weights[mean] = weights[gain] * owed, weights[mean] / owed
        nodes.append(node)
    return bytes(_rebuilt(model, nodes, weights).SerializeToString())


def _convolution(
    conv: onnx.NodeProto, norm: onnx.NodeProto, owed: NDArray[Any], weights: Weights
) -> list[onnx.NodeProto]:
    """The convolution with its batch normalisation and the owed factor folded in."""
    gain, shift, mean, variance = (weights[name] for name in norm.input[1:])
    gain = gain / np.sqrt(variance + np.float32(_attributes(norm)["epsilon"]))
    depthwise = _attributes(conv)["group"] > 1
    owed = owed.reshape(-1, 1, 1, 1) if depthwise else owed.reshape(1, -1, 1, 1)
    kernel, bias = conv.input[1], f"{conv.output[0]}_bias"
    weights[kernel] = weights[kernel] * gain.reshape(-1, 1, 1, 1) * owed
    weights[bias] = shift - mean * gain
    return [helper.make_node("Conv", [*conv.input, bias], norm.output, **_attributes(conv))]


def _activation(prelu: onnx.NodeProto, weights: Weights) -> list[onnx.NodeProto]:
    x, y = prelu.input[0], prelu.output[0]
    slope = weights[prelu.input[1]].reshape(-1, 1, 1, 1)
    weights[f"{y}_ratio"] = slope / (1 - slope)
    return [
        helper.make_node("Relu", [x], [f"{y}_positive"]),
        helper.make_node(
            "Conv", [x, f"{y}_ratio"], [f"{y}_leak"], group=len(slope), kernel_shape=[1, 1]
        ),
        helper.make_node("Add", [f"{y}_leak", f"{y}_positive"], [y]),
    ]


def _rebuilt(
    model: onnx.ModelProto, nodes: Iterable[onnx.NodeProto], weights: Weights
) -> onnx.ModelProto:
    nodes = list(nodes)
    used = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        model.graph.name,
        # SFace lists its weights among the inputs.
        [value for value in model.graph.input if value.name in used - weights.keys()],
        model.graph.output,
        [numpy_helper.from_array(value, name) for name, value in weights.items() if name in used],
    )
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=10)


def _weights(model: onnx.ModelProto) -> Weights:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
