"""Rewrites that change no result. Two keep onnxruntime in the blocked layout that x86 likes."""

import numpy as np

from accessd.vision.graphs.graph import Graph, attributes, is_depthwise, per_input

BLOCK = 16  # channels


def fold_norms(graph: Graph) -> None:
    """Each convolution takes in the batch normalisation that follows it."""
    source = iter(graph.take_nodes())
    for node in source:
        if node.op_type != "Conv":
            graph.nodes.append(node)
            continue
        norm = next(source)
        gain, shift, mean, variance = graph.constants_of(norm)
        gain = gain / np.sqrt(variance + np.float32(attributes(norm)["epsilon"]))
        kernel = graph.constant(graph.constants_of(node)[0] * gain.reshape(-1, 1, 1, 1))
        bias = graph.constant(shift - mean * gain)
        graph.add("Conv", [node.input[0], kernel, bias], norm.output[0], **attributes(node))


def pad_channels(graph: Graph) -> None:
    """MiniFASNet was pruned to counts like 13 and 103. Channels of zeros fill its blocks."""
    for node in graph.take_nodes():
        if node.op_type not in ("Conv", "PRelu"):
            graph.nodes.append(node)
            continue
        constants, wanted = [], attributes(node)
        for value in graph.constants_of(node):
            # The smaller sizes are the kernel's sides and the picture's colours.
            gaps = [(0, -size % BLOCK if size > BLOCK / 2 else 0) for size in value.shape]
            constants.append(graph.constant(np.pad(value, gaps)))
        if node.op_type == "Conv" and is_depthwise(node):
            wanted["group"] = len(graph.weights[constants[0]])
        graph.add(node.op_type, [node.input[0], *constants], node.output[0], **wanted)


def replace_prelu(graph: Graph) -> None:
    """PRelu(x) = (1 - a) * (relu(x) + a / (1 - a) * x), and only PRelu breaks the layout.

    The inner product is a 1x1 depthwise convolution, and the outer factor moves into the weights
    of the one layer that follows.
    """
    nodes = graph.take_nodes()
    takers = {node.input[0]: node for node in nodes if node.input}
    for node in nodes:
        if node.op_type != "PRelu":
            graph.nodes.append(node)
            continue
        x, y, slope = node.input[0], node.output[0], graph.constants_of(node)[0].ravel()
        ratio = graph.constant((slope / (1 - slope)).reshape(-1, 1, 1, 1))
        positive = graph.add("Relu", [x])
        leak = graph.add("Conv", [x, ratio], group=len(slope), kernel_shape=[1, 1])
        graph.add("Add", [leak, positive], y)
        weights, taker = graph.weights, takers[y]
        if taker.op_type == "Conv":
            weights[taker.input[1]] = weights[taker.input[1]] * per_input(1 - slope, taker)
        else:
            _, gain, _, mean, _ = taker.input  # of a batch normalisation
            weights[gain], weights[mean] = weights[gain] * (1 - slope), weights[mean] / (1 - slope)
