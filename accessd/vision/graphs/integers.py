"""SFace's layers in 8-bit integers.

Without VNNI, x86 adds each two neighbouring products in 16 bits, where they saturate. So two
neighbouring weights must not add up to more than one alone may be.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from accessd.vision.graphs.graph import FLOAT, Graph, Node, attributes, is_depthwise, per_input

# Of each channel of each convolution, over many faces: how low and how high it goes, and its
# mean after the activation. tools/fit_ranges.py writes it.
RANGES = Path(__file__).with_name("sface_ranges.npy")
# In integers these would make a third of the error, and save next to no time.
FLOAT_LAYERS = 4
MIDDLE = 128


def quantise_dense(graph: Graph) -> None:
    """In floats, this one layer is 26 MB that must come from memory for every face."""
    for node in graph.take_nodes():
        if node.op_type != "Gemm":
            graph.nodes.append(node)
            continue
        x, matrix, bias = node.input
        columns = graph.weights[matrix].T
        step = np.abs(columns).max(axis=0) / 64
        quantised = graph.add("DynamicQuantizeLinear", [x])
        graph.nodes[-1].output.extend(["dense_step", "dense_zero"])
        rounded = graph.constant(np.rint(columns / step), np.int8)
        total = graph.add("MatMulInteger", [quantised, rounded, "dense_zero"])
        scale = graph.add("Mul", ["dense_step", graph.constant(step)])
        scaled = graph.add("Mul", [graph.add("Cast", [total], to=FLOAT), scale])
        graph.add("Add", [scaled, bias], node.output[0])


def layers(graph: Graph) -> list[tuple[Node, Node]]:
    """Each convolution with its PRelu, once the norms are folded."""
    convolutions, activations = (
        [node for node in graph.nodes if node.op_type == op] for op in ("Conv", "PRelu")
    )
    return list(zip(convolutions, activations, strict=True))


def quantise_convolutions(graph: Graph) -> None:
    """A byte `b` stands for `step * (b - zero)`, where each channel has its own step and zero.

    onnxruntime knows only one of each for a tensor, so they go into the weights and biases.
    """
    stack = list(zip(layers(graph), _ranges(graph), strict=True))
    (_, entry), (low, high, mean) = stack[FLOAT_LAYERS - 1]
    last = graph.nodes.index(stack[-1][0][1])
    tail, graph.nodes = graph.nodes[last + 1 :], graph.nodes[: graph.nodes.index(entry)]
    slope = graph.constants_of(entry)[0].ravel()
    step, zero = _grid(low, high, slope, centred=False)
    grid = [graph.constant(step), graph.constant(zero, np.uint8)]
    x = _activated(graph, graph.add("QuantizeLinear", [entry.input[0], *grid]), slope, zero)
    for (conv, prelu), (low, high, next_mean) in stack[FLOAT_LAYERS:]:
        (kernel, bias), slope = graph.constants_of(conv), graph.constants_of(prelu)[0].ravel()
        kernel, kernel_step = _rounded(exact := kernel * per_input(step, conv), conv)
        # Rounding a weight shifts the output by its error times the mean input: shift it back.
        error = exact - kernel * kernel_step.reshape(-1, 1, 1, 1)
        bias = bias + (error * per_input(mean / step, conv)).sum(axis=(1, 2, 3))
        bias = bias + (kernel * per_input(MIDDLE - zero, conv)).sum(axis=(1, 2, 3)) * kernel_step
        # The depthwise layer that comes next pads every channel with the one byte.
        (step, zero), mean = _grid(low, high, slope, centred=not is_depthwise(conv)), next_mean
        offset = bias / step + zero - MIDDLE
        x = _convolved(graph, x, kernel, kernel_step / step, offset, attributes(conv))
        x = _activated(graph, x, slope, zero)
    back = [x, graph.constant(step), graph.constant(zero, np.uint8)]
    graph.add("DequantizeLinear", back, prelu.output[0])
    graph.nodes += tail


def _ranges(graph: Graph) -> Iterator[NDArray[Any]]:
    counts = [graph.constants_of(prelu)[0].size for _, prelu in layers(graph)]
    return iter(np.split(np.load(RANGES).astype(np.float64), np.cumsum(counts[:-1]), axis=1))


def _grid(
    low: NDArray[Any], high: NDArray[Any], slope: NDArray[Any], *, centred: bool
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The step and the zero that span a channel's values, before its activation and after."""
    high = np.maximum(high, low * slope)
    if centred:
        return np.maximum(high, -low) / 127, np.full(len(low), MIDDLE)
    step = (high - low) / 255
    return step, np.rint(-low / step)


def _rounded(kernel: NDArray[Any], conv: Node) -> tuple[NDArray[Any], NDArray[Any]]:
    largest = np.abs(kernel).max(axis=(1, 2, 3))
    if not is_depthwise(conv):
        largest = np.maximum(largest, np.abs(kernel[:, ::2] + kernel[:, 1::2]).max(axis=(1, 2, 3)))
    step = largest / 127
    return np.rint(kernel / step.reshape(-1, 1, 1, 1)), step


def _activated(graph: Graph, x: str, slope: NDArray[Any], zero: NDArray[Any]) -> str:
    """PRelu(x) = max(x, a * x), since no slope of these layers is above 1."""
    kernel = (np.sign(slope) * 127).reshape(-1, 1, 1, 1)
    scale = np.maximum(np.abs(slope), 1e-4) / 127
    layout = {"group": len(slope), "kernel_shape": [1, 1]}
    leak = _convolved(graph, x, kernel, scale, (zero - MIDDLE) * (1 - slope), layout)
    return graph.add("Max", [x, leak])


def _convolved(
    graph: Graph,
    x: str,
    kernel: NDArray[Any],
    scale: NDArray[Any],
    offset: NDArray[Any],
    layout: dict[str, Any],
) -> str:
    """Gives `scale * convolution + offset`, with bytes counted from the middle on both sides."""
    plain = [graph.constant(1), graph.constant(MIDDLE, np.uint8)]
    weights = [graph.constant(kernel, np.int8), graph.constant(scale), graph.constant(0, np.int8)]
    bias = graph.constant(np.rint(offset / scale), np.int32)
    return graph.add("QLinearConv", [x, *plain, *weights, *plain, bias], **layout)
