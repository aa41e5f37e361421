"""Opening whatever `camera.source` names."""

import math
import time
from dataclasses import replace
from pathlib import Path

import cv2

from accessd.config.settings import PICAMERA, CameraSettings
from accessd.hardware.frames import Camera, Frame
from accessd.hardware.picamera import PiCamera
from accessd.hardware.recordings import Playback, Replay, open_reel
from accessd.hardware.streams import Stream

TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Upright:
    def __init__(self, camera: Camera, rotation: int) -> None:
        self._camera = camera
        self._turn = TURNS.get(rotation)

    def read(self, from_s: float = -math.inf) -> Frame | None:
        frame = self._camera.read(from_s)
        if frame is None or self._turn is None:
            return frame
        lores = None if frame.lores is None else cv2.rotate(frame.lores, self._turn)
        return replace(frame, image=cv2.rotate(frame.image, self._turn), lores=lores)

    def close(self) -> None:
        self._camera.close()


def open_camera(settings: CameraSettings, origin_s: float | None = None) -> Camera:
    """A recording plays from now, or goes on as if it had been playing since `origin_s`."""
    camera: Camera
    if settings.is_recording:
        reel = open_reel(Path(settings.source))
        camera = Playback(reel, time.monotonic() if origin_s is None else origin_s)
    else:
        camera = PiCamera(settings) if settings.source == PICAMERA else Stream(settings)
    return Upright(camera, settings.rotation)


def open_replay(recording: Path, settings: CameraSettings) -> Camera:
    return Upright(Replay(open_reel(recording)), settings.rotation)
