"""The Raspberry Pi's camera modules, through picamera2."""

import math
import time
from typing import Any

import cv2
import numpy as np

from accessd.config.settings import CameraSettings
from accessd.core.errors import AccessdError
from accessd.hardware.frames import STALL_S, CameraError, Frame

# Longer exposures blur someone who is walking.
FRAME_DURATION_US = 33_333
LORES_WIDTH = 160
# From video's range of brightness, 16 to 235, to the main stream's.
FULL_RANGE = np.interp(range(256), (16, 235), (0, 255)).round().astype(np.uint8)


class PiCamera:
    def __init__(self, settings: CameraSettings) -> None:
        try:
            from picamera2 import Picamera2
        except (ImportError, ValueError) as error:  # ValueError: built against another NumPy
            raise AccessdError(
                f"Cannot import picamera2: {error}. Install python3-picamera2 with apt, and make "
                "the environment with --system-site-packages, keeping the system's NumPy."
            ) from error
        self._lores = LORES_WIDTH, max(2, LORES_WIDTH * settings.height // settings.width // 2 * 2)
        try:
            self._camera = Picamera2()
            self._camera.configure(_configuration(self._camera, settings, self._lores))
            self._camera.start()
        except (RuntimeError, IndexError, OSError) as error:
            raise CameraError(
                f"Cannot open the Pi camera: {error}. Check the ribbon cable, and that no other "
                "program is using it."
            ) from error

    def read(self, from_s: float = -math.inf) -> Frame:
        width, height = self._lores
        try:
            while True:
                # With no time limit, a stalled or unplugged camera blocks for ever.
                with self._camera.captured_request(wait=STALL_S) as request:
                    if (now_s := time.monotonic()) >= from_s:
                        # Its rows are padded, and the colour planes come after them.
                        lores = cv2.LUT(request.make_array("lores")[:height, :width], FULL_RANGE)
                        return Frame(request.make_array("main"), now_s, lores=lores)
        except TimeoutError:
            self._camera.cancel_all_and_flush()  # or close() hangs behind the stale job
            raise CameraError("The Pi camera gives no frames. Check the ribbon cable.") from None

    def close(self) -> None:
        self._camera.close()


def _configuration(camera: Any, settings: CameraSettings, lores: tuple[int, int]) -> Any:
    mode = _full_view_mode(camera.sensor_modes, settings)
    frame_us = max(FRAME_DURATION_US, round(1e6 / mode["fps"]) if mode else 0)
    wanted = {"FrameDurationLimits": (frame_us, frame_us), "LensPosition": 1 / settings.focus_m}
    return camera.create_video_configuration(
        # Named for the order of bits in a word: in memory this is B, G, R, as OpenCV wants.
        main={"format": "RGB888", "size": (settings.width, settings.height)},
        lores={"format": "YUV420", "size": lores},  # a Pi 4 offers no other format here
        sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]} if mode else {},
        controls={name: value for name, value in wanted.items() if name in camera.camera_controls},
        buffer_count=4,
    )


def _full_view_mode(modes: list[dict[str, Any]], settings: CameraSettings) -> dict[str, Any] | None:
    """Left to choose for a small picture, picamera2 takes a mode that crops the sensor's middle."""

    def view(mode: dict[str, Any]) -> int:
        _, _, width, height = mode["crop_limits"]
        return int(width * height)

    def cost(mode: dict[str, Any]) -> tuple[bool, int, int]:
        width, height = mode["size"]
        enlarges = width < settings.width or height < settings.height
        return enlarges, -width if enlarges else width, -mode["bit_depth"]

    raw = [mode for mode in modes if "crop_limits" in mode]
    widest = max(map(view, raw), default=0)
    return min((mode for mode in raw if view(mode) >= widest * 0.95), key=cost, default=None)
