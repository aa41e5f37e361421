"""The built-in models, each prepared once for this machine and kept."""

import contextlib
import ctypes
import re
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import onnxruntime

from accessd.config.settings import RecognitionSettings
from accessd.vision import models
from accessd.vision.models import Model
from accessd.vision.network import Network

RECIPE = 2


@dataclass(frozen=True)
class Runtime:
    models_dir: Path
    cache_dir: Path
    threads: int
    allow_int8: bool = True
    forms: dict[Model, str] = field(default_factory=dict)  # of the models loaded so far
    # Preparing may take a slow machine minutes, and must not be taken for a stall and begun again.
    on_progress: Callable[[], None] = lambda: None

    @classmethod
    def of(cls, settings: RecognitionSettings, cache_dir: Path) -> "Runtime":
        return cls(settings.models_folder, cache_dir, settings.threads, settings.allow_int8)

    def load(self, model: Model) -> Network:
        published = models.read(model, self.models_dir)
        family = f"prepared-{model.sha256[0][:8]}"
        edition = f"{family}-{RECIPE}-{_machine()}"
        # Both are kept, so that a trial of the other setting leaves the door's own graph alone.
        stem = f"{edition}-{'floats' if model is models.SFACE and not self.allow_int8 else 'any'}"
        if cached := self._cached(stem):
            form, graph = cached
        else:
            form, graph = self._prepared(model, published)
            with contextlib.suppress(OSError):  # on a full disk, a slow start is better than none
                for old in self.cache_dir.glob(f"{family}-*.onnx"):
                    if old.name.startswith(stem) or not old.name.startswith(edition):
                        old.unlink(missing_ok=True)
                self._keep(graph, _cache_name(stem, form, graph))
        self.forms[model] = form
        return Network(graph, self.threads)

    def _cached(self, stem: str) -> tuple[str, bytes] | None:
        for file in self.cache_dir.glob(f"{stem}-*.onnx"):
            form = file.name.split("-")[-2]
            with contextlib.suppress(OSError):  # just replaced, or on a bad block
                if file.name == _cache_name(stem, form, graph := file.read_bytes()):
                    return form, graph
        return None

    def _prepared(self, model: Model, published: bytes) -> tuple[str, bytes]:
        # Importing onnx costs more than a cached start.
        from accessd.vision.graphs.forms import FORMS, INT8
        from accessd.vision.tuning import fastest

        forms = [form for form in FORMS[model] if form is not INT8 or self.allow_int8]
        best, graph = fastest(published, forms, self.on_progress)
        # glibc would keep the losers' 100 MB for as long as the door runs.
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
        return best.name, graph

    def _keep(self, graph: bytes, name: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.cache_dir) as scratch:
            draft = Path(scratch, name)
            draft.write_bytes(graph)
            draft.chmod(0o660)
            draft.replace(self.cache_dir / name)


def _machine() -> str:
    """An SD card can move to another Pi, where another form is fastest, or one goes wrong."""
    traits = [onnxruntime.__version__]
    with contextlib.suppress(OSError):
        processor = Path("/proc/cpuinfo").read_text()
        traits += sorted(set(re.findall(r"(?m)^(?:flags|Features|CPU part)\s*:(.*)", processor)))
    return f"{zlib.crc32(str(traits).encode()):08x}"


def _cache_name(stem: str, form: str, graph: bytes) -> str:
    """It ends in the graph's own CRC: weights that rot on an SD card would still load."""
    return f"{stem}-{form}-{zlib.crc32(graph):08x}.onnx"
