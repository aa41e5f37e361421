"""Models as onnxruntime sessions, their graphs prepared once and cached."""

import contextlib
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import onnxruntime

from accessd.vision import models
from accessd.vision.faces import Floats, Image
from accessd.vision.models import Model

RECIPE = 1


class Network:
    def __init__(self, graph: bytes | Path, threads: int) -> None:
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


@dataclass(frozen=True)
class Runtime:
    models_dir: Path
    cache_dir: Path
    threads: int

    def load(self, model: Model) -> Network:
        published = models.read(model, self.models_dir)
        if model not in (models.YUNET, models.SFACE):
            return Network(published, self.threads)
        # The name ends in the graph's own CRC: weights that rot on an SD card would still load.
        family = f"prepared-{model.sha256[0][:8]}"
        stem = f"{family}-{RECIPE}"
        for cached in self.cache_dir.glob(f"{stem}-*.onnx"):
            if cached.name == _cache_name(stem, cached.read_bytes()):
                return Network(cached, self.threads)
        from accessd.vision import graphs  # importing onnx costs more than a cached start

        prepare = graphs.prepare_yunet if model is models.YUNET else graphs.prepare_sface
        graph = prepare(published)
        with contextlib.suppress(OSError):  # on a full disk, a slow start is better than none
            self._keep(graph, _cache_name(stem, graph), family)
        return Network(graph, self.threads)

    def _keep(self, graph: bytes, name: str, family: str) -> None:
        for outdated in self.cache_dir.glob(f"{family}-*.onnx"):
            if outdated.name != name:
                outdated.unlink()
        with tempfile.TemporaryDirectory(dir=self.cache_dir) as scratch:
            draft = Path(scratch, name)
            draft.write_bytes(graph)
            draft.chmod(0o660)
            draft.replace(self.cache_dir / name)


def _cache_name(stem: str, graph: bytes) -> str:
    return f"{stem}-{zlib.crc32(graph):08x}.onnx"
