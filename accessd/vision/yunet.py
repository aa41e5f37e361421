"""The YuNet face detector."""

import functools
import math
from dataclasses import replace

import cv2
import numpy as np

from accessd.vision import geometry
from accessd.vision.faces import Face, Floats, Image
from accessd.vision.network import Network

STRIDES = (8, 16, 32)
MIN_SCORE = 0.5
MAX_OVERLAP = 0.3
# Cost grows with area, so the search runs on a picture in which the smallest face of interest is
# this wide, and landmarks come from a small window that shows one face at a size YuNet knows well.
SEARCH_FACE_PX = 11.5
WINDOW_PX = 128
WINDOW_SPAN = 1.6
# Where the landmarks are put for the last look: YuNet is most exact on an upright face this large.
UPRIGHT: Floats = ((geometry.TEMPLATE - (56, 60)) * 0.8 + WINDOW_PX / 2).astype(np.float32)
# To follow a face, that look alone will do: if the face is plain, and its landmarks are this near
# to where they were expected, in face sizes. From the search's landmarks, it would cost accuracy.
SURE_SCORE = 0.9
MAX_SURPRISE = 0.06


class YuNet:
    name = "yunet"
    finds_landmarks = True

    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, image: Image, min_width_px: float) -> list[Face]:
        factor = min(1, SEARCH_FACE_PX / min_width_px)
        return [face.mapped(1 / factor) for face in self.detect(geometry.scaled(image, factor))]

    def refine(self, image: Image, face: Face) -> Face | None:
        """Each look starts from whole pixels. Processors differ in a float's last bit, and every
        warp would make more of that, until a Pi and a PC gave different embeddings.
        """
        box = Face(
            round(face.x), round(face.y), round(face.width), round(face.height), face.landmarks
        )
        window, *back = geometry.window(image, box, WINDOW_SPAN, WINDOW_PX)
        for seen in self.detect(window):
            found = seen.mapped(*back)
            if math.dist(found.centre, face.centre) < face.size / 3:
                return replace(found, landmarks=(self._upright(image, found) or found).landmarks)
        return None

    def follow(self, image: Image, face: Face) -> Face | None:
        if not _is_sure(face) or not (found := self._upright(image, face)) or not _is_sure(found):
            return None
        moves = np.linalg.norm(found.landmarks - face.landmarks, axis=1)
        return found if moves.mean() <= MAX_SURPRISE * face.size else None

    def detect(self, image: Image) -> list[Face]:
        """The faces in a picture at its own size, best score first."""
        scores, boxes, landmarks = self._cells(image)
        faces = []
        for i in cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, MAX_OVERLAP):
            x, y, width, height = boxes[i].tolist()
            faces.append(Face(x, y, width, height, landmarks[i], float(scores[i])))
        return faces

    def _upright(self, image: Image, face: Face) -> Face | None:
        """Averaged over the cells that see the face, since each errs in its own way."""
        matrix = geometry.similarity_transform(face.landmarks.round(), UPRIGHT)
        scores, boxes, landmarks = self._cells(geometry.warped(image, matrix, WINDOW_PX))
        off_centre = np.linalg.norm(boxes[:, :2] + boxes[:, 2:] / 2 - WINDOW_PX / 2, axis=1)
        weights = scores**8 * (off_centre < WINDOW_PX / 6)
        if not weights.any():
            return None
        weights = weights / weights.sum()
        back = cv2.invertAffineTransform(matrix).astype(np.float32)
        box, points = weights @ boxes, np.tensordot(weights, landmarks, 1)
        width, height = (box[2:] * math.hypot(*back[0, :2])).tolist()
        x, y = geometry.moved(box[:2] + box[2:] / 2, back).tolist()
        score = float(scores[weights.argmax()])
        return Face(
            x - width / 2, y - height / 2, width, height, geometry.moved(points, back), score
        )

    def _cells(self, image: Image) -> tuple[Floats, Floats, Floats]:
        """The score, box and landmarks of each cell that sees a face."""
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        (cells,) = self._network.run(padded)
        odds_against = np.exp(-np.maximum(cells[:, :2], -30))
        scores = ((1 + odds_against[:, 0]) * (1 + odds_against[:, 1])) ** -0.5
        likely = np.flatnonzero(scores >= MIN_SCORE)
        cells, grid = cells[likely], _grid(*padded.shape[:2])[likely]
        origin, stride = grid[:, :2], grid[:, 2:]
        size = np.exp(cells[:, 4:6]) * stride
        boxes = np.hstack([(origin + cells[:, 2:4]) * stride - size / 2, size])
        landmarks = (cells[:, 6:].reshape(-1, 5, 2) + origin[:, None]) * stride[:, None]
        return scores[likely], boxes, landmarks


def _is_sure(face: Face) -> bool:
    return (face.score or 0) >= SURE_SCORE


@functools.lru_cache(maxsize=8)
def _grid(height: int, width: int) -> Floats:
    """The column, row and stride of each cell of the output."""
    cells = [(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)]
    return np.array(cells, np.float32)
