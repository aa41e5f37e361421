"""The built-in models, each prepared once for this machine and kept."""

import contextlib
import re
import tempfile
import zlib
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

    @classmethod
    def of(cls, settings: RecognitionSettings, cache_dir: Path) -> "Runtime":
        return cls(settings.models_folder, cache_dir, settings.threads, settings.allow_int8)

    def load(self, model: Model) -> Network:
        published = models.read(model, self.models_dir)
        # One file for each family, so that a setting and its opposite can be compared at no cost.
        floats_only = model is models.SFACE and not self.allow_int8
        family = f"prepared-{model.sha256[0][:8]}{'f' * floats_only}"
        stem = f"{family}-{RECIPE}-{_machine()}"
        for cached in self.cache_dir.glob(f"{stem}-*.onnx"):
            form = cached.name.split("-")[-2]
            with contextlib.suppress(FileNotFoundError):  # another process has replaced it
                if cached.name == _cache_name(stem, form, graph := cached.read_bytes()):
                    self.forms[model] = form
                    return Network(graph, self.threads)
        # Importing onnx costs more than a cached start.
        from accessd.vision.graphs.forms import FORMS, INT8
        from accessd.vision.tuning import fastest

        best, graph = fastest(
            published, [f for f in FORMS[model] if f is not INT8 or self.allow_int8]
        )
        with contextlib.suppress(OSError):  # on a full disk, a slow start is better than none
            self._keep(graph, _cache_name(stem, best.name, graph), family)
        self.forms[model] = best.name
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


def _machine() -> str:
    """An SD card can move to another Pi, where another form is fastest, or one goes wrong."""
    abilities = re.findall(r"(?m)^(?:flags|Features)\s*:(.*)", Path("/proc/cpuinfo").read_text())
    return f"{zlib.crc32(f'{onnxruntime.__version__}{abilities[:1]}'.encode()):08x}"


def _cache_name(stem: str, form: str, graph: bytes) -> str:
    """It ends in the graph's own CRC: weights that rot on an SD card would still load."""
    return f"{stem}-{form}-{zlib.crc32(graph):08x}.onnx"
