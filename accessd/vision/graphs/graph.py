"""An ONNX graph that can be edited."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import helper, numpy_helper

Node = onnx.NodeProto
FLOAT = onnx.TensorProto.FLOAT


class Graph:
    def __init__(self, published: bytes) -> None:
        """The `int8bq` files only store their weights in 8 bits: here they are plain constants."""
        model = onnx.load_from_string(published)
        self._opsets = list(model.opset_import)
        self.weights: dict[str, NDArray[Any]] = {
            tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer
        }
        self.outputs = list(model.graph.output)
        self.nodes: list[Node] = []
        self._names = 0
        for node in model.graph.node:
            if node.op_type == "DequantizeLinear":
                self.weights[node.output[0]] = _dequantised(node, *self.constants_of(node))
            elif node.op_type == "Reshape" and node.input[0] in self.weights:
                value, shape = self.constants_of(node)
                self.weights[node.output[0]] = value.reshape(shape)
            else:
                self.nodes.append(node)
        # SFace lists its weights among the inputs.
        self.input = next(value for value in model.graph.input if value.name not in self.weights)

    def take_nodes(self) -> list[Node]:
        """For a rewrite, which puts each back or adds others in its place."""
        taken, self.nodes = self.nodes, []
        return taken

    def add(self, op: str, inputs: Sequence[str], output: str = "", **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [output or self._name()], **attributes))
        return str(self.nodes[-1].output[0])

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = self._name()
        self.weights[name] = np.asarray(value, dtype)
        return name

    def constants_of(self, node: Node) -> list[NDArray[Any]]:
        return [self.weights[name] for name in node.input if name in self.weights]

    def serialised(self) -> bytes:
        used = {name for node in self.nodes for name in node.input}
        tensors = [numpy_helper.from_array(v, k) for k, v in self.weights.items() if k in used]
        graph = helper.make_graph(self.nodes, "prepared", [self.input], self.outputs, tensors)
        model = helper.make_model(graph, opset_imports=self._opsets, ir_version=10)
        return bytes(model.SerializeToString())

    def _name(self) -> str:
        self._names += 1
        return f"added_{self._names}"


def attributes(node: Node) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def per_input(values: NDArray[Any], conv: Node) -> NDArray[Any]:
    """A value for each of a convolution's input channels, shaped to multiply its kernel."""
    return values.reshape((-1, 1, 1, 1) if is_depthwise(conv) else (1, -1, 1, 1))


def is_depthwise(conv: Node) -> bool:
    return bool(attributes(conv)["group"] > 1)


def _dequantised(node: Node, *constants: NDArray[Any]) -> NDArray[Any]:
    block = attributes(node)
    stored, scale, zero = (each.astype(np.float32) for each in constants)
    scale, zero = (np.repeat(v, block["block_size"], block["axis"]) for v in (scale, zero))
    return np.asarray((stored - zero) * scale)
