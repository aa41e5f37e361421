"""Which of a model's forms is fastest on this machine. What wins on x86 may lose on ARM."""

import time
from collections.abc import Sequence

import cv2
import numpy as np

from accessd.vision.faces import Image
from accessd.vision.graphs.forms import REFERENCE, Form
from accessd.vision.network import Network

RUNS = 5
# A later form is less exact, so it must win by more than timings waver.
CLEARLY_FASTER = 0.9


def fastest(published: bytes, forms: Sequence[Form]) -> tuple[Form, bytes]:
    """Of those that this onnxruntime runs, and that give the reference's output."""
    if len(forms) == 1:
        return forms[0], forms[0].of(published)
    best, best_s = (REFERENCE, REFERENCE.of(published)), float("inf")
    reference = Network(best[1], threads=1)
    picture = sketch(reference.side_px or 0)
    (expected,) = reference.run(picture)
    del reference  # one at a time, for a Pi with little memory
    for form in forms:
        graph = form.of(published)
        try:
            network = Network(graph, threads=1)
            error = np.linalg.norm(network.run(picture)[0] - expected) / np.linalg.norm(expected)
        except Exception:  # older releases lack some kernels; their errors have no common base
            continue
        if error <= form.tolerance and (took_s := _time_s(network, picture)) < best_s:
            best, best_s = (form, graph), took_s * CLEARLY_FASTER
    return best


def sketch(side_px: int) -> Image:
    """A drawing of a face, since no photo of one may ship."""
    picture = np.full((112, 112, 3), 70, np.uint8)
    cv2.ellipse(picture, (56, 60), (42, 56), 0, 0, 360, (170, 140, 120), cv2.FILLED)
    for x, y, width, shade in (
        (38, 42, 10, 70),
        (74, 42, 10, 70),
        (38, 52, 7, 40),
        (74, 52, 7, 40),
    ):
        cv2.ellipse(picture, (x, y), (width, 3), 0, 0, 360, (shade,) * 3, cv2.FILLED)
    for y, width in ((75, 8), (92, 15)):
        cv2.ellipse(picture, (56, y), (width, 3), 0, 0, 360, (130, 80, 80), cv2.FILLED)
    return cv2.resize(cv2.GaussianBlur(picture, (0, 0), 1.5), (side_px, side_px))


def _time_s(network: Network, picture: Image) -> float:
    """On this thread's own clock, so that other work on the machine counts for little."""
    times = []
    for _ in range(RUNS):
        began_s = time.thread_time()
        network.run(picture)
        times.append(time.thread_time() - began_s)
    return min(times)
