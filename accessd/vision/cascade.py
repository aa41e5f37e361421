"""The Viola-Jones face detector. It needs no download, and gives no landmarks of its own."""

import math
import threading
from pathlib import Path

import cv2
import numpy as np

from accessd.vision import geometry
from accessd.vision.faces import Face, Floats, Image

SEARCH_FACE_PX = 20
WINDOW_PX = 192
WINDOW_SPAN = 1.8
# In sides of the cascade's square: YuNet's box and eyes around the same faces, as medians.
# Giving YuNet's kind of box lets one set of gates serve both detectors.
BOX = (0.09, -0.03, 0.82, 1.1)
EYES: Floats = np.array([[0.31, 0.385], [0.69, 0.385]], np.float32)
EYE_REACH = 0.08


class Cascade(threading.local):
    """A classifier holds the picture that it is working on, so each thread gets its own."""

    name = "cascade"
    finds_landmarks = False

    def __init__(self) -> None:
        folder = Path(cv2.__file__).with_name("data")
        self._faces = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self._eyes = cv2.CascadeClassifier(str(folder / "haarcascade_eye.xml"))

    def find(self, image: Image, min_width_px: float) -> list[Face]:
        factor = min(1, SEARCH_FACE_PX / min_width_px)
        grey = geometry.grey(geometry.scaled(image, factor))
        pad = max(grey.shape) // 16  # the square is wider than a passport crop
        grey = cv2.copyMakeBorder(grey, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
        side = int(min_width_px * factor / BOX[2])
        squares = self._faces.detectMultiScale(grey, 1.15, 3, minSize=(side, side))
        back = (1 / factor, -pad / factor, -pad / factor)
        return [_face(x, y, side).mapped(*back) for x, y, side, _ in squares]

    def refine(self, image: Image, face: Face) -> Face | None:
        window, *back = geometry.window(image, face, WINDOW_SPAN, WINDOW_PX)
        grey = geometry.grey(window)
        least = WINDOW_PX // 2
        squares = self._faces.detectMultiScale(grey, 1.05, 4, minSize=(least, least))
        if not len(squares):
            return None
        x, y, side, _ = max(squares, key=lambda square: square[2])
        left, right = (self._eye(grey, guess, side) for guess in EYES * side + (x, y))
        eyes = np.array([left, right], np.float32) if left and right else None
        return _face(x, y, side, eyes).mapped(*back)

    def follow(self, image: Image, face: Face) -> None:
        """It has no cheaper way than `refine`."""

    def _eye(self, grey: Image, guess: Floats, side: int) -> tuple[float, float] | None:
        left, top = (max(0, int(at - side * 0.2)) for at in guess)
        patch = grey[top : top + int(side * 0.4), left : left + int(side * 0.4)]
        found = self._eyes.detectMultiScale(patch, 1.1, 3)
        centres = [(left + x + w / 2, top + y + h / 2) for x, y, w, h in found]
        near = [centre for centre in centres if math.dist(centre, guess) < side * EYE_REACH]
        return min(near, key=lambda centre: math.dist(centre, guess), default=None)


def _face(x: float, y: float, side: float, eyes: Floats | None = None) -> Face:
    """Aligned on the eyes if both were found, and on the square otherwise."""
    x, y, side = float(x), float(y), float(side)
    if eyes is None:
        eyes = (EYES * side + (x, y)).astype(np.float32)
    placed = geometry.similarity_transform(geometry.TEMPLATE[:2], eyes)
    left, top, width, height = (share * side for share in BOX)
    return Face(x + left, y + top, width, height, geometry.moved(geometry.TEMPLATE, placed))
