"""Which of a model's forms is fastest on this machine. What wins on x86 may lose on ARM."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from accessd.vision.faces import Floats
from accessd.vision.graphs.forms import REFERENCE, Form
from accessd.vision.network import Network
from accessd.vision.sketch import sketch

RUNS = 5
# A later form is less exact, so it must win by more than timings waver.
CLEARLY_FASTER = 0.9


def fastest(
    published: bytes, forms: Sequence[Form], on_progress: Callable[[], None] = lambda: None
) -> tuple[Form, bytes]:
    """Of those that this onnxruntime runs, and that give the reference's output."""
    if len(forms) == 1:
        return forms[0], forms[0].of(published)
    best, best_s = (REFERENCE, REFERENCE.of(published)), math.inf
    expected = _output(Network(best[1], threads=1))
    for form in forms:
        on_progress()
        graph = form.of(published)
        if (took_s := _tried_s(graph, expected, form.tolerance, on_progress)) < best_s:
            best, best_s = (form, graph), took_s * CLEARLY_FASTER
    return best


def _tried_s(
    graph: bytes, expected: Floats, tolerance: float, on_progress: Callable[[], None]
) -> float:
    try:
        network = Network(graph, threads=1)
        error = np.linalg.norm(_output(network) - expected) / np.linalg.norm(expected)
    except Exception:  # older releases lack some kernels; their errors have no common base
        return math.inf
    return _time_s(network, on_progress) if error <= tolerance else math.inf


def _output(network: Network) -> Floats:
    return network.run(sketch(network.side_px or 0)[:, :, ::-1])[0]  # SFace takes red first


def _time_s(network: Network, on_progress: Callable[[], None]) -> float:
    """On this thread's own clock, so that other work on the machine counts for little."""
    times = []
    for _ in range(RUNS):
        on_progress()
        began_s = time.thread_time()
        _output(network)
        times.append(time.thread_time() - began_s)
    return min(times)
