"""The YuNet face detector."""

import math

import cv2
import numpy as np

from accessd.vision import geometry
from accessd.vision.faces import Face, Image
from accessd.vision.runtime import Network

STRIDES = (8, 16, 32)
MIN_SCORE = 0.6
MAX_OVERLAP = 0.3
# Cost grows with area, so the search runs on a picture in which the smallest face of interest is
# this wide, and landmarks come from a small window that shows one face at a size YuNet knows well.
SEARCH_FACE_PX = 18
WINDOW_PX = 128
WINDOW_SPAN = 2.0


class YuNet:
    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, image: Image, min_width_px: float) -> list[Face]:
        factor = SEARCH_FACE_PX / min_width_px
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
        outputs = self._network.run(padded)
        boxes, points, scores = [], [], []
        for level, stride in enumerate(STRIDES):
            is_face, is_object, box, landmarks = outputs[level::3]
            score = np.sqrt(is_face * is_object).ravel()
            cells = np.flatnonzero(score >= MIN_SCORE)
            if not cells.size:
                continue
            origin = np.column_stack(np.divmod(cells, padded.shape[1] // stride)[::-1])
            size = np.exp(box[cells, 2:]) * stride
            boxes += np.hstack([(origin + box[cells, :2]) * stride - size / 2, size]).tolist()
            points += list((landmarks[cells].reshape(-1, 5, 2) + origin[:, None]) * stride)
            scores += score[cells].tolist()
        faces = []
        for i in cv2.dnn.NMSBoxes(boxes, scores, 0, MAX_OVERLAP):
            x, y, w, h = boxes[i]
            faces.append(Face(x, y, w, h, points[i].astype(np.float32), scores[i]))
        return faces
