"""For soak.py: a picamera2 before which people pass as fast as the recognizer can judge them.

Its frames are stamped by a clock that runs as it would at a real door, a fifth of a second each.
"""

import os
import random
import time
from collections.abc import Iterator
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any, ClassVar

import cv2

from accessd.demo import orl
from accessd.hardware import picamera
from accessd.recognition.tracking import GONE_S
from accessd.vision.faces import Image

STAFF = ("s5", "s6", "s10", "s11", "s12")
STRANGERS = ("s26", "s27", "s28", "s29", "s30")
FRAMES, FRAME_S = 3, 0.2


def visitors(count: int) -> list[str]:
    return random.Random(0).choices(STAFF + STRANGERS, k=count)


class Picamera2:
    sensor_modes: ClassVar[list[Any]] = []
    camera_controls: ClassVar[dict[str, Any]] = {}

    def __init__(self) -> None:
        self._now_s = time.monotonic()
        self._frames = self._film(int(os.environ["SOAK_APPROACHES"]))
        vars(picamera)["time"] = SimpleNamespace(monotonic=lambda: self._now_s)

    def __getattr__(self, setting_up: str) -> Any:
        return lambda *_, **__: None

    def captured_request(self, wait: float) -> nullcontext[SimpleNamespace]:
        image, after_s = next(self._frames)
        self._now_s += after_s
        small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        streams = {"main": image.copy(), "lores": cv2.cvtColor(small, cv2.COLOR_BGR2YUV_I420)}
        return nullcontext(SimpleNamespace(make_array=streams.__getitem__))

    def _film(self, count: int) -> Iterator[tuple[Image, float]]:
        photos, hall = orl.people(), orl.empty_frame()
        hall[40:, 40:200] += 30  # a door frame, or the lens would seem covered
        faces = {subject: orl.frame(photos[subject][-1]) for subject in STAFF + STRANGERS}
        for subject in visitors(count):
            yield from [(faces[subject], FRAME_S)] * FRAMES
            yield hall, GONE_S + FRAME_S
        while True:
            time.sleep(FRAME_S)
            yield hall, 0
