"""Whether the camera can see at all. A covered lens gives frames as steadily as any other."""

import cv2
import numpy as np

from accessd.core.events import Reason
from accessd.recognition.quality import MIN_BRIGHTNESS
from accessd.vision import geometry
from accessd.vision.faces import Image

# So coarse that a sensor's noise averages out, and a door frame is still an edge.
CELLS = (32, 24)
MIN_EDGE = 6  # grey levels; the shading of a lens or of a finger on it is smoother
# Longer than someone's coat fills the picture, or the exposure takes to settle.
BLIND_S = 5.0
ADVICE = {
    Reason.CAMERA_DARK: "The picture is too dark to show a face. Check the light and the lens.",
    Reason.CAMERA_COVERED: "The picture is blank. Check that nothing covers the lens.",
}


def blindness(image: Image) -> Reason | None:
    cells = cv2.resize(geometry.grey(image), CELLS, interpolation=cv2.INTER_AREA)
    if cells.max() < MIN_BRIGHTNESS:
        return Reason.CAMERA_DARK
    edges = np.abs(cv2.Laplacian(cells, cv2.CV_32F)[1:-1, 1:-1])
    return Reason.CAMERA_COVERED if edges.max() < MIN_EDGE else None


class View:
    def __init__(self) -> None:
        self._clear_s: float | None = None

    def lasting_blindness(self, image: Image, now_s: float) -> Reason | None:
        reason = blindness(image)
        if reason is None or self._clear_s is None:
            self._clear_s = now_s
        return reason if now_s - self._clear_s >= BLIND_S else None
