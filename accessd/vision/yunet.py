"""The YuNet face detector."""

import functools
import math

import cv2
import numpy as np

from accessd.vision import geometry
from accessd.vision.faces import Face, Floats, Image
from accessd.vision.runtime import Network

STRIDES = (8, 16, 32)
MIN_SCORE = 0.5
MAX_OVERLAP = 0.3
# Cost grows with area, so the search runs on a picture in which the smallest face of interest is
# this wide, and landmarks come from a small window that shows one face at a size YuNet knows well.
SEARCH_FACE_PX = 11.5
WINDOW_PX = 128
WINDOW_SPAN = 1.6


class YuNet:
    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, image: Image, min_width_px: float) -> list[Face]:
        factor = min(1, SEARCH_FACE_PX / min_width_px)
        return [face.mapped(1 / factor) for face in self.detect(geometry.scaled(image, factor))]

    def refine(self, image: Image, face: Face) -> Face | None:
        window, *back = geometry.window(image, face, WINDOW_SPAN, WINDOW_PX)
        for seen in self.detect(window):
            found = seen.mapped(*back)
            if math.dist(found.centre, face.centre) < face.size / 3:
                return found
        return None

    def detect(self, image: Image) -> list[Face]:
        """The faces in a picture at its own size, best score first."""
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        (cells,) = self._network.run(padded)
        odds_against = np.exp(-np.maximum(cells[:, :2], -30))
        scores = ((1 + odds_against[:, 0]) * (1 + odds_against[:, 1])) ** -0.5
        likely = np.flatnonzero(scores >= MIN_SCORE)
        if not likely.size:
            return []
        cells, scores, grid = cells[likely], scores[likely], _grid(*padded.shape[:2])[likely]
        origin, stride = grid[:, :2], grid[:, 2:]
        size = np.exp(cells[:, 4:6]) * stride
        boxes = np.hstack([(origin + cells[:, 2:4]) * stride - size / 2, size]).tolist()
        faces = []
        for i in cv2.dnn.NMSBoxes(boxes, scores.tolist(), 0, MAX_OVERLAP):
            x, y, w, h = boxes[i]
            landmarks = (cells[i, 6:].reshape(5, 2) + origin[i]) * stride[i]
            faces.append(Face(x, y, w, h, landmarks, float(scores[i])))
        return faces


@functools.lru_cache(maxsize=8)
def _grid(height: int, width: int) -> Floats:
    """The column, row and stride of each cell of the output."""
    cells = [(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)]
    return np.array(cells, np.float32)
