"""What detectors and embedders exchange."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

# BGR or grey, 8 bits. OpenCV's stubs do not keep the element type.
Image = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Face:
    """A face in a picture, in that picture's pixels."""

    x: float
    y: float
    width: float
    height: float
    # (5, 2): the eyes, the nose tip and the mouth's corners, each pair left to right as seen.
    landmarks: Floats
    # The detector's own score, from 0 to 1; None for a detector that has none.
    score: float | None = None

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def size(self) -> float:
        """Stands for nearness. Unlike the width, it hardly changes when the head turns."""
        return math.sqrt(self.width * self.height)

    def mapped(self, scale: float, left: float = 0, top: float = 0) -> "Face":
        """This face in the picture that ours was cut from, at (left, top), and shrunk by scale."""
        landmarks = (self.landmarks * scale + (left, top)).astype(np.float32)
        x, y = self.x * scale + left, self.y * scale + top
        return Face(x, y, self.width * scale, self.height * scale, landmarks, self.score)


class Detector(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def finds_landmarks(self) -> bool:
        """Or only guesses them."""

    def find(self, image: Image, min_width_px: float) -> list[Face]:
        """Roughly where the faces are, as cheaply as faces of that width allow."""

    def refine(self, image: Image, face: Face) -> Face | None:
        """The same face with landmarks fit to align on, or None if a closer look finds none."""

    def follow(self, image: Image, face: Face) -> Face | None:
        """A refined face again, a moment later and at less cost; or None if that takes `refine`."""


@dataclass(frozen=True, eq=False)
class Embedding:
    vector: Floats  # unit length
    is_face: bool  # False where the embedder itself sees too little of a face to go on


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Tags templates: those of two embedders are never compared."""

    @property
    def knows_mirror_images(self) -> bool:
        """Whether a face's mirror image is as good to it as another photo."""

    def embed(self, aligned: Image) -> Embedding: ...


def unit(vectors: NDArray[Any]) -> Floats:
    """One vector, or each row, at unit length."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = (vectors / np.maximum(lengths, 1e-12)).astype(np.float32)
    return scaled
