"""The faces at the door, searched for only when the picture has changed."""

import math

import cv2
import numpy as np

from accessd.config.settings import RecognitionSettings
from accessd.hardware.frames import Frame
from accessd.recognition.tracking import GONE_S
from accessd.vision import geometry
from accessd.vision.faces import Detector, Face, Image

# Without this, a face at the limit would come and go.
STILL_CLOSE = 0.8
# Someone may arrive, or stand, too faintly to count as a change.
HEARTBEAT_S = 1.0
# Pictures are compared in cells so coarse that a sensor's noise averages out.
CELLS_PER_FACE = 7
CHANGED_LEVELS = 8
CHANGED_CELLS = 3


class Lookout:
    def __init__(self, settings: RecognitionSettings, detector: Detector) -> None:
        self._settings = settings
        self._detector = detector
        self._faces: list[Face] = []
        self._cells: Image = np.empty(0)
        self._searched_s = self._unsettled_s = -math.inf

    def close_px(self, frame: Frame) -> float:
        return self._settings.close * float(max(frame.image.shape[:2]))

    def faces(self, frame: Frame) -> list[Face]:
        """In a still scene, the very ones that the last search found.

        One search can miss a face, and a stranger who is missed lets in the colleague behind. So
        searching goes on for a while after faces have moved, come or gone.
        """
        cells, now_s = self._cells_of(frame), frame.time_s
        changed, unsettled = self._has_changed(cells), now_s - self._unsettled_s <= GONE_S
        if changed or unsettled or now_s - self._searched_s >= HEARTBEAT_S:
            faces = self._search(frame)
            if (changed and faces) or len(faces) != len(self._faces):
                self._unsettled_s = now_s
            self._faces, self._cells, self._searched_s = faces, cells, now_s
        return self._faces

    def _search(self, frame: Frame) -> list[Face]:
        """Of the whole picture, even while a face is followed: someone may step in front."""
        height, width = frame.image.shape[:2]
        zone, min_width_px = self._settings.zone, self.close_px(frame) * STILL_CLOSE
        return [
            face
            for face in self._detector.find(frame.image, min_width_px)
            if face.width >= min_width_px
            and zone.holds(face.centre[0] / width, face.centre[1] / height)
        ]

    def _cells_of(self, frame: Frame) -> Image:
        """Of the zone alone, so that a busy corridor beside it costs nothing."""
        picture, zone = frame.smallest, self._settings.zone
        factor = CELLS_PER_FACE / (self._settings.close * max(picture.shape[:2]))
        cells = geometry.grey(geometry.scaled(picture, min(1, factor)))
        height, width = cells.shape
        rows = slice(math.floor(zone.top * height), math.ceil(zone.bottom * height))
        return cells[rows, math.floor(zone.left * width) : math.ceil(zone.right * width)]

    def _has_changed(self, cells: Image) -> bool:
        """Since the last search and not the last frame, so that slow changes add up."""
        if cells.shape != self._cells.shape:
            return True
        changed = np.count_nonzero(cv2.absdiff(cells, self._cells) > CHANGED_LEVELS)
        return bool(changed >= CHANGED_CELLS)
