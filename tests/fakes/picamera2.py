"""picamera2 0.3.38 with a Camera Module 2 that looks at $FAKE_PI/scene.npy (BGR).

With no such file there is no camera; while $FAKE_PI/stall exists it gives no frames.
"""

import os
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

SENSOR = (3280, 2464)
MODES = [
    {"size": (640, 480), "crop_limits": (1000, 752, 1280, 960), "fps": 103.3, "bit_depth": 10},
    {"size": (1640, 1232), "crop_limits": (0, 0, *SENSOR), "fps": 41.9, "bit_depth": 10},
    {"size": (1920, 1080), "crop_limits": (680, 692, 1920, 1080), "fps": 47.6, "bit_depth": 10},
    {"size": SENSOR, "crop_limits": (0, 0, *SENSOR), "fps": 21.2, "bit_depth": 10},
]
# Formats are named for their bits in a word, so their bytes are the other way round.
FROM_BGR = {
    "RGB888": lambda image: image,
    "BGR888": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2RGB),
    "XBGR8888": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2RGBA),
}
STRIDE_ALIGNMENT = 64


class WouldHangError(BaseException):
    """Raised where the real library blocks for ever."""


def _cut_to_shape(view, size):
    """libcamera keeps the middle of a sensor whose shape is not the picture's."""
    height, width = view.shape[:2]
    x = max(0, width - height * size[0] // size[1]) // 2
    y = max(0, height - width * size[1] // size[0]) // 2
    return view[y : height - y, x : width - x]


class Request:
    def __init__(self, image, lores):
        height, self._width, self._channels = image.shape
        row = self._width * self._channels
        self._buffer = np.full((height, row + -row % STRIDE_ALIGNMENT), 0xAA, np.uint8)
        self._buffer[:, :row] = image.reshape(height, row)
        self._lores = lores

    def make_array(self, stream):
        rows = self._buffer[:, : self._width * self._channels]
        main = rows.reshape(-1, self._width, self._channels).copy()
        if stream == "main":
            return main
        if stream != "lores" or not self._lores:
            raise RuntimeError(f"Stream {stream!r} is not defined")
        small = cv2.resize(main, self._lores["size"], interpolation=cv2.INTER_AREA)
        planes = cv2.cvtColor(small, cv2.COLOR_BGR2YUV_I420)  # in video's range
        padding = -planes.shape[1] % STRIDE_ALIGNMENT
        return np.pad(planes, ((0, 0), (0, padding)), constant_values=0xAA)

    def release(self):
        self._buffer[:] = 0  # the camera has it back


class Picamera2:
    has_autofocus = False
    last = None

    def __init__(self):
        self._folder = Path(os.environ["FAKE_PI"])
        if not (self._folder / "scene.npy").exists():
            raise RuntimeError("No camera number 0 found")
        self.camera_controls = {"FrameDurationLimits": (9_680, 11_767_556, None)}
        if self.has_autofocus:
            self.camera_controls["LensPosition"] = (0.0, 32.0, 1.0)
        self.started = self.stale_job = False
        self.held = 0
        Picamera2.last = self

    @property
    def sensor_modes(self):
        if self.started:
            raise RuntimeError("Camera must be stopped before configuring")
        return MODES

    def create_video_configuration(
        self, main, lores=None, sensor=None, controls=None, buffer_count=6
    ):
        even = tuple(side - side % 2 for side in main["size"])
        streams = {"main": {"format": "XBGR8888"} | main | {"size": even}, "lores": lores}
        return streams | {"sensor": sensor, "controls": controls, "buffers": buffer_count}

    def configure(self, config):
        if lores := config["lores"]:
            if min(np.subtract(config["main"]["size"], lores["size"])) < 0:
                raise RuntimeError("lores stream dimensions may not exceed main stream")
            if lores["format"] != "YUV420":
                raise RuntimeError("lores stream must be YUV")
        if unknown := set(config["controls"] or ()) - set(self.camera_controls):
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        wanted = (config["sensor"] or {}).get("output_size", config["main"]["size"])
        self.mode = next(m for m in MODES if min(np.subtract(m["size"], wanted)) >= 0)
        self.config = config

    def start(self):
        self.started = True

    @contextmanager
    def captured_request(self, wait=None):
        assert self.started
        time.sleep(1 / 30)
        try:
            scene = np.load(self._folder / "scene.npy")
        except FileNotFoundError:  # unplugged, which shows only as a stall
            scene = None
        if (
            scene is None
            or (self._folder / "stall").exists()
            or self.held >= self.config["buffers"]
        ):
            if wait in (None, True):
                raise WouldHangError
            self.stale_job = True
            raise TimeoutError
        share = np.divide(self.mode["crop_limits"], SENSOR * 2)
        x, y, width, height = (share * (scene.shape[1::-1] * 2)).astype(int)
        size = self.config["main"]["size"]
        image = cv2.resize(_cut_to_shape(scene[y : y + height, x : x + width], size), size)
        request = Request(FROM_BGR[self.config["main"]["format"]](image), self.config["lores"])
        self.held += 1
        try:
            yield request
        finally:
            self.held -= 1
            request.release()

    def cancel_all_and_flush(self):
        self.stale_job = False

    def close(self):
        if self.stale_job:
            raise WouldHangError
        self.started = False
