"""The two embedders that learn nothing. They are for comparison: no setting gives them a door."""

import numpy as np

from accessd.vision import geometry
from accessd.vision.eigenfaces import inner_face
from accessd.vision.faces import Detector, Embedding, Face, Floats, Image

ALIGNED_FACE = Face(16, 12, 80, 100, geometry.TEMPLATE)


class Pixels:
    """The mean squared error between aligned grey pictures."""

    name = "pixels"
    knows_mirror_images = False

    def embed(self, aligned: Image) -> Embedding:
        levels = (inner_face(aligned).ravel() / 255 - 0.5).astype(np.float32)
        return Embedding(_on_sphere(levels), is_face=True)


class Landmarks:
    """The mean squared error between the ten distances among eyes, nose and mouth's corners."""

    name = "landmarks"
    knows_mirror_images = False

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def embed(self, aligned: Image) -> Embedding:
        found = self._detector.refine(aligned, ALIGNED_FACE)
        unusual = _distances((found or ALIGNED_FACE).landmarks) - _distances(geometry.TEMPLATE)
        return Embedding(_on_sphere(unusual), is_face=found is not None)


def _distances(points: Floats) -> Floats:
    """As shares of their mean, so that the face's size does not count."""
    one, other = np.triu_indices(len(points), 1)
    distances: Floats = np.linalg.norm(points[one] - points[other], axis=1)
    return np.asarray(distances / distances.mean())


def _on_sphere(values: Floats) -> Floats:
    """Small values as a unit vector. One less the cosine of two is half their mean squared error.

    That holds to about a percent, as a small map fits a globe. Scaling would lose their size.
    """
    near_pole = values / np.sqrt(len(values))
    return np.append(near_pole, np.sqrt(1 - near_pole @ near_pole)).astype(np.float32)
