"""Video files and folders of frames, in place of a camera."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from accessd.core.errors import AccessdError
from accessd.core.names import number_order
from accessd.hardware.frames import CameraError, Frame

FOLDER_FPS = 10
FRAME_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".webp", ".tif", ".tiff")


class Reel(Protocol):
    """Stepping is apart from looking, so that frames which are already late cost little."""

    interval_s: float

    def step(self) -> float | None:
        """Move to the next frame and give its position, or None at the end."""

    def picture(self) -> NDArray[Any]: ...

    def close(self) -> None: ...


class Video:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
        if not self._capture.isOpened():
            raise AccessdError(f"{path} is damaged or not a video. Use an MP4, MKV or AVI file.")
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self.interval_s = 1 / fps if fps > 0 else 1 / FOLDER_FPS
        self._position_s = -self.interval_s

    def step(self) -> float | None:
        if not self._capture.grab():
            return None
        stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        # Raw H.264, which the Pi's own tools record, carries no time stamps.
        stamped = stamp_s > self._position_s
        self._position_s = stamp_s if stamped else self._position_s + self.interval_s
        return self._position_s

    def picture(self) -> NDArray[Any]:
        decoded, image = self._capture.retrieve()
        if not decoded:
            raise CameraError(f"{self._path} is damaged at {self._position_s:.1f} s.")
        return image

    def close(self) -> None:
        self._capture.release()


class Folder:
    interval_s = 1 / FOLDER_FPS

    def __init__(self, path: Path) -> None:
        files = [file for file in path.iterdir() if file.suffix.lower() in FRAME_SUFFIXES]
        self._files = sorted(
            (f for f in files if not f.name.startswith(".")),
            key=lambda file: number_order(file.name),
        )
        if not self._files:
            raise AccessdError(f"{path} holds no frames. Put JPEG or PNG files directly in it.")
        self._index = -1

    def step(self) -> float | None:
        self._index += 1
        return self._index / FOLDER_FPS if self._index < len(self._files) else None

    def picture(self) -> NDArray[Any]:
        file = self._files[self._index]
        image = None
        with suppress(OSError, cv2.error):
            image = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)
        if image is None:
            raise CameraError(f"The frame {file} is damaged or not a picture. Remove it.")
        return image

    def close(self) -> None:
        self._files = []


def open_reel(path: Path) -> Reel:
    if not path.exists():
        raise AccessdError(
            f"There is no video or folder of frames at {path}. Correct the path; a live camera is "
            "picamera2, a device number or an rtsp:// address."
        )
    if path.suffix.lower() in FRAME_SUFFIXES and not path.is_dir():
        raise AccessdError(f"{path} is one picture, not a recording. Use `accessd identify` on it.")
    return Folder(path) if path.is_dir() else Video(path)


class Replay:
    """Every frame, as fast as it is asked for, on the recording's own clock."""

    def __init__(self, reel: Reel) -> None:
        self._reel = reel

    def read(self, from_s: float = -math.inf) -> Frame | None:
        while (position_s := self._reel.step()) is not None and position_s < from_s:
            pass
        return None if position_s is None else Frame(self._reel.picture(), position_s, position_s)

    def close(self) -> None:
        self._reel.close()


class Playback:
    """In real time from `origin_s`. As with a camera, frames that nobody came for are gone."""

    def __init__(
        self,
        reel: Reel,
        origin_s: float,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._reel = reel
        self._origin_s = origin_s
        self._clock = clock
        self._sleep = sleep

    def read(self, from_s: float = -math.inf) -> Frame | None:
        now_s = self._clock() - self._origin_s
        position_s: float | None = -math.inf
        while position_s is not None and (
            position_s + self._reel.interval_s <= now_s or self._origin_s + position_s < from_s
        ):
            position_s = self._reel.step()
        if position_s is None:
            return None
        frame = Frame(self._reel.picture(), self._origin_s + position_s, position_s)
        self._sleep(max(0, frame.time_s - self._clock()))
        return frame

    def close(self) -> None:
        self._reel.close()
