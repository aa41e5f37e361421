"""USB and network cameras, through OpenCV."""

import math
import threading
import time

import cv2

from accessd.config.settings import CameraSettings
from accessd.hardware.frames import STALL_S, CameraError, Frame

OPEN_TIMEOUT_S = 10


class Stream:
    """Drivers queue frames, so a thread reads all the time and keeps only the last."""

    def __init__(self, settings: CameraSettings) -> None:
        self._capture = _open_address(settings) if "://" in settings.source else _open_usb(settings)
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._running = True
        self._wait_s: float = OPEN_TIMEOUT_S  # the first frame may have to wait for a key frame
        self._reader = threading.Thread(target=self._keep_reading, name="camera", daemon=True)
        self._reader.start()

    def read(self, from_s: float = -math.inf) -> Frame:
        def is_ready() -> bool:
            return not self._running or bool(self._newest and self._newest.time_s >= from_s)

        with self._changed:
            self._changed.wait_for(is_ready, self._wait_s)
            frame, self._newest = self._newest, None
        if frame is None:
            raise CameraError("The camera gives no frames. Check its cable and power.")
        self._wait_s = STALL_S
        return frame

    def close(self) -> None:
        self._running = False
        self._reader.join(STALL_S)

    def _keep_reading(self) -> None:
        while self._running:
            delivered, image = self._capture.read()
            if delivered and image.ndim == 2:  # OpenCV leaves a V4L2 camera's BGR24 as one long row
                image = image.reshape(-1, int(self._capture.get(cv2.CAP_PROP_FRAME_WIDTH)), 3)
            with self._changed:
                if delivered:
                    self._newest = Frame(image, time.monotonic())
                else:
                    self._running = False
                self._changed.notify()
        self._capture.release()


def _open_address(settings: CameraSettings) -> cv2.VideoCapture:
    # The timeouts, 30 s by default, work only as opening parameters.
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, OPEN_TIMEOUT_S * 1000]
    timeouts += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, int(STALL_S * 1000)]
    capture = cv2.VideoCapture(settings.source, cv2.CAP_FFMPEG, timeouts)
    if not capture.isOpened():
        # No part of the address is safe to show: cameras take passwords anywhere in it.
        raise CameraError(
            "Cannot open the network camera. Check the address, path and password in "
            "camera.source, and the network."
        )
    return capture


def _open_usb(settings: CameraSettings) -> cv2.VideoCapture:
    source = settings.source
    capture = cv2.VideoCapture(int(source)) if source.isdecimal() else cv2.VideoCapture(source)
    if not capture.isOpened():
        raise CameraError(
            f"Cannot open camera {source}. Check that it is the right one, plugged in and not in "
            "use, and that this user is in the video group."
        )
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
    return capture
