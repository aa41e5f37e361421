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
EYE_REACH = 0.11
EYE_DROP = 0.028  # an eye's own square takes in the brow, so the eye is below its middle
# How far the eyes that are found are believed, against where the square has them: for the distance
# between two, which shrinks as the head turns, and for the place of a single one.
SPAN_TRUST, SINGLE_TRUST = 0.3, 0.7


class Cascade(threading.local):
    """A classifier holds the picture that it is working on, so each thread gets its own."""

    name = "cascade"
    finds_landmarks = False

    def __init__(self) -> None:
        folder = Path(cv2.__file__).with_name("data")
        self._faces = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        files = (folder / f"haarcascade_{side}eye_2splits.xml" for side in ("right", "left"))
        self._eyes = [cv2.CascadeClassifier(str(file)) for file in files]

    def find(self, image: Image, min_width_px: float) -> list[Face]:
        factor = min(1, SEARCH_FACE_PX / min_width_px)
        grey = geometry.grey(geometry.scaled(image, factor))
        # The square is wider than a passport crop.
        pad = max(max(grey.shape) // 16, SEARCH_FACE_PX)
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
        guesses = EYES * side + (x, y)
        found = [_eye(*each, grey, side) for each in zip(self._eyes, guesses, strict=True)]
        return _face(x, y, side, _eyes(guesses, *found)).mapped(*back)

    def follow(self, image: Image, face: Face) -> None:
        """It has no cheaper way than `refine`."""


def _eye(cascade: cv2.CascadeClassifier, guess: Floats, grey: Image, side: int) -> Floats | None:
    left, top = (max(0, int(at - side * 0.2)) for at in guess)
    patch = grey[top : top + int(side * 0.4), left : left + int(side * 0.4)]
    found = cascade.detectMultiScale(patch, 1.1, 2)
    centres = [(left + x + w / 2, top + y + h / 2 + side * EYE_DROP) for x, y, w, h in found]
    near = [centre for centre in centres if math.dist(centre, guess) < side * EYE_REACH]
    return np.array(min(near, key=lambda centre: math.dist(centre, guess))) if near else None


def _eyes(guesses: Floats, left: Floats | None, right: Floats | None) -> Floats:
    if left is not None and right is not None:
        stretch = (math.dist(*guesses) / math.dist(left, right)) ** (1 - SPAN_TRUST)
        return np.asarray((left + right) / 2 + np.outer([-0.5, 0.5], right - left) * stretch)
    errors = [eye - at for eye, at in zip((left, right), guesses, strict=True) if eye is not None]
    return guesses + SINGLE_TRUST * errors[0] if errors else guesses


def _face(x: float, y: float, side: float, eyes: Floats | None = None) -> Face:
    x, y, side = float(x), float(y), float(side)
    if eyes is None:
        eyes = (EYES * side + (x, y)).astype(np.float32)
    placed = geometry.similarity_transform(geometry.TEMPLATE[:2], eyes)
    left, top, width, height = (share * side for share in BOX)
    return Face(x + left, y + top, width, height, geometry.moved(geometry.TEMPLATE, placed))
