"""One ONNX graph as an onnxruntime session."""

from typing import cast

import numpy as np
import onnxruntime

from accessd.vision.faces import Floats, Image


class Network:
    def __init__(self, graph: bytes, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Idle workers would otherwise spin, in a closed box with no fan.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        first = self._session.get_inputs()[0]
        self._input = first.name
        self._channels_last = first.shape[3:] == [3]
        self.side_px = next((n for n in first.shape[2:3] if isinstance(n, int)), None)  # if fixed

    def run(self, image: Image) -> list[Floats]:
        """Every output for one height x width x channels picture, without the batch axis."""
        planes = image if self._channels_last else image.transpose(2, 0, 1)
        batch = np.ascontiguousarray(planes[None], np.float32)
        outputs = cast(list[Floats], self._session.run(None, {self._input: batch}))
        return [output[0] for output in outputs]
