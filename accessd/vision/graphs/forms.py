"""The forms that each model can take, the most exact first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from accessd.vision import models
from accessd.vision.graphs.graph import Graph
from accessd.vision.graphs.heads import join_heads
from accessd.vision.graphs.integers import quantise_convolutions, quantise_dense
from accessd.vision.graphs.layers import fold_norms, pad_channels, replace_prelu


@dataclass(frozen=True)
class Form:
    name: str
    rewrites: Sequence[Callable[[Graph], None]]
    tolerance: float = 1e-3  # the length of its output's error, over that of the reference's output

    def of(self, published: bytes) -> bytes:
        graph = Graph(published)
        for rewrite in self.rewrites:
            rewrite(graph)
        return graph.serialised()


REFERENCE = Form("plain", [])
INT8 = Form("int8", [fold_norms, quantise_convolutions, replace_prelu, quantise_dense], 0.15)
_MINIFASNET = [REFERENCE, Form("blocked", [pad_channels, replace_prelu])]
FORMS = {
    models.YUNET: [Form("joined", [join_heads])],
    models.SFACE: [
        Form("plain", [fold_norms, quantise_dense], 0.04),
        Form("blocked", [fold_norms, replace_prelu, quantise_dense], 0.04),
        INT8,
    ],
    models.MINIFASNET_V2: _MINIFASNET,
    models.MINIFASNET_V1SE: _MINIFASNET,
}
