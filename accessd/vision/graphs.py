"""Rewrites of the published ONNX graphs into ones that onnxruntime loads and runs fast.

Raise `runtime.RECIPE` with any change here, so that cached graphs are prepared again.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from accessd.vision.yunet import STRIDES

FLOAT = onnx.TensorProto.FLOAT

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
    """Declared for 640x640, YuNet works at any multiple of 32 once its sizes are freed.

    Its twelve heads become three, which give one output with a row for each cell: the class and
    object logits, the box and the landmarks. onnxruntime pads every head to 16 channels anyway.
    """
    model = with_float_weights(published)
    graph, weights = model.graph, _weights(model)
    _, _, height, width = graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    makers = {node.output[0]: node for node in graph.node}
    heads = [
        [_ancestry(f"{part}_{stride}", makers) for part in ("cls", "obj", "bbox", "kps")]
        for stride in STRIDES
    ]
    replaced = {node.output[0] for level in heads for head in level for node in head}
    nodes = [node for node in graph.node if node.output[0] not in replaced]
    for stride, level in zip(STRIDES, heads, strict=True):
        nodes += _joined_heads(level, f"cells_{stride}", weights)
    nodes.append(helper.make_node("Concat", [f"cells_{s}" for s in STRIDES], ["cells"], axis=1))
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("cells", FLOAT, [1, "cells", 16]))
    return bytes(_rebuilt(model, nodes, weights).SerializeToString())


def _ancestry(output: str, makers: dict[str, onnx.NodeProto]) -> list[onnx.NodeProto]:
    """A head's nodes: a 1x1 convolution, a depthwise one, and those that lay out its output."""
    nodes = [makers[output]]
    while sum(node.op_type == "Conv" for node in nodes) < 2:
        nodes.insert(0, makers[nodes[0].input[0]])
    return nodes


def _joined_heads(
    heads: list[list[onnx.NodeProto]], name: str, weights: Weights
) -> list[onnx.NodeProto]:
    nodes, x = [], heads[0][0].input[0]
    for layer, group in enumerate((1, 16)):
        _, *constants = heads[0][layer].input
        for slot, constant in enumerate(constants, 1):
            weights[constant] = np.concatenate([weights[head[layer].input[slot]] for head in heads])
        attributes: dict[str, Any] = _attributes(heads[0][layer]) | {"group": group}
        nodes.append(helper.make_node("Conv", [x, *constants], [f"{name}_{layer}"], **attributes))
        x = nodes[-1].output[0]
    weights["rows"] = np.array([1, -1, 16])
    return [
        *nodes,
        helper.make_node("Transpose", [x], [f"{name}_last"], perm=[0, 2, 3, 1]),
        helper.make_node("Reshape", [f"{name}_last", "rows"], [name]),
    ]


def prepare_sface(published: bytes) -> bytes:
    """SFace without PRelu, which drops onnxruntime out of its blocked layout 27 times a run.

    PRelu(x) = (1 - a) * (relu(x) + a / (1 - a) * x). The inner product is a 1x1 depthwise
    convolution, which keeps the layout, and the outer factor moves into the next layer's weights.
    """
    model = with_float_weights(published)
    weights = _weights(model)
    nodes: list[onnx.NodeProto] = []
    owed = np.ones(3, np.float32)  # the factor that the last PRelu left for the next layer
    activations = {node.output[0] for node in model.graph.node if node.op_type == "PRelu"}
    source = iter(model.graph.node)
    for node in source:
        if node.op_type == "Conv":
            norm, prelu = next(source), next(source)
            nodes += _convolution(node, norm, owed, weights)
            nodes += _activation(prelu, weights)
            owed = 1 - weights[prelu.input[1]].ravel()
        elif node.op_type == "Gemm":
            nodes += _dense_in_8_bits(node, weights)
        else:
            if node.op_type == "BatchNormalization" and node.input[0] in activations:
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


def _dense_in_8_bits(gemm: onnx.NodeProto, weights: Weights) -> list[onnx.NodeProto]:
    """In floats, this one layer is 26 MB that must come from memory for every face.

    The weights keep to 7 bits, because full products saturate on older x86.
    """
    x, matrix, bias = gemm.input
    y, columns = gemm.output[0], weights[matrix].T
    step = np.abs(columns).max(axis=0) / 64
    weights[matrix], weights[f"{y}_step"] = np.rint(columns / step).astype(np.int8), step
    quantised, x_step, x_zero = f"{x}_quantised", f"{x}_step", f"{x}_zero"
    return [
        helper.make_node("DynamicQuantizeLinear", [x], [quantised, x_step, x_zero]),
        helper.make_node("MatMulInteger", [quantised, matrix, x_zero], [f"{y}_sum"]),
        helper.make_node("Cast", [f"{y}_sum"], [f"{y}_float"], to=FLOAT),
        helper.make_node("Mul", [x_step, f"{y}_step"], [f"{y}_scale"]),
        helper.make_node("Mul", [f"{y}_float", f"{y}_scale"], [f"{y}_scaled"]),
        helper.make_node("Add", [f"{y}_scaled", bias], [y]),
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
