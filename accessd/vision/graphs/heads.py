"""YuNet at any size, with one output."""

from typing import Any

import numpy as np
from onnx import helper

from accessd.vision.graphs.graph import FLOAT, Graph, Node, attributes
from accessd.vision.yunet import STRIDES


def join_heads(graph: Graph) -> None:
    """Declared for 640x640, YuNet works at any multiple of 32 once its sizes are freed.

    Its twelve heads become three, which give one output with a row for each cell: the class and
    object logits, the box and the landmarks. onnxruntime pads every head to 16 channels anyway.
    """
    _, _, height, width = graph.input.type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    makers = {node.output[0]: node for node in graph.nodes}
    heads = [
        [_ancestry(f"{part}_{stride}", makers) for part in ("cls", "obj", "bbox", "kps")]
        for stride in STRIDES
    ]
    replaced = {node.output[0] for level in heads for head in level for node in head}
    graph.nodes = [node for node in graph.nodes if node.output[0] not in replaced]
    graph.add("Concat", [_joined(graph, level) for level in heads], "cells", axis=1)
    graph.outputs = [helper.make_tensor_value_info("cells", FLOAT, [1, "cells", 16])]


def _ancestry(output: str, makers: dict[str, Node]) -> list[Node]:
    """A head's nodes: a 1x1 convolution, a depthwise one, and those that lay out its output."""
    nodes = [makers[output]]
    while sum(node.op_type == "Conv" for node in nodes) < 2:
        nodes.insert(0, makers[nodes[0].input[0]])
    return nodes


def _joined(graph: Graph, heads: list[list[Node]]) -> str:
    x = heads[0][0].input[0]
    for layer, group in enumerate((1, 16)):
        parts = zip(*(graph.constants_of(head[layer]) for head in heads), strict=True)
        constants = [graph.constant(np.concatenate(each)) for each in parts]
        wanted: dict[str, Any] = attributes(heads[0][layer]) | {"group": group}
        x = graph.add("Conv", [x, *constants], **wanted)
    channels_last = graph.add("Transpose", [x], perm=[0, 2, 3, 1])
    return graph.add("Reshape", [channels_last, graph.constant([1, -1, 16], np.int64)])
