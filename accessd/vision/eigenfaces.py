"""Eigenfaces: a face as its coordinates along the main ways in which training faces differ."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from accessd.vision import geometry
from accessd.vision.faces import Embedding, Floats, Image, unit

COMPONENTS = 80
INNER_FACE = np.s_[4:100, 18:94]  # of the aligned picture, leaving out most of the background
SIZE_PX = (40, 48)


def normalised(aligned: Image) -> Floats:
    """Pixels as a unit vector, with contrast evened out region by region against uneven light."""
    grey = geometry.grey(aligned[INNER_FACE])
    small = cv2.resize(grey, SIZE_PX, interpolation=cv2.INTER_AREA)
    even = cv2.createCLAHE(4, (3, 3)).apply(small).astype(np.float32)
    smooth = cv2.GaussianBlur(even, (0, 0), 0.8)  # forgives a pixel of misalignment
    return unit((smooth - smooth.mean()).ravel())


@dataclass(frozen=True, eq=False)
class Eigenfaces:
    mean: Floats
    components: Floats  # one eigenface in each row, orthonormal
    weights: Floats
    max_distance: float = np.inf  # from face space; beyond it, a picture is not of a face
    knows_mirror_images = False  # light from the other side is another face to it

    @classmethod
    def fit(cls, faces: Floats) -> "Eigenfaces":
        """Principal components of normalised faces, one in each row."""
        mean = faces.mean(axis=0)
        centred = faces - mean
        # Turk and Pentland's shortcut: there are fewer photos than pixels.
        variances, mixes = np.linalg.eigh(centred @ centred.T)
        top = np.flatnonzero(variances > variances[-1] * 1e-3)[::-1][:COMPONENTS]
        spread = np.sqrt(variances[top])
        # Half whitened. Unweighted, the first few components decide everything; fully whitened,
        # a small training set's photos all come out unlike each other.
        return cls(mean, mixes[:, top].T @ centred / spread[:, None], 1 / np.sqrt(spread))

    @cached_property
    def name(self) -> str:
        return f"eigenfaces-{hashlib.sha256(self.components.tobytes()).hexdigest()[:12]}"

    def project(self, face: Floats) -> tuple[Floats, float]:
        """A normalised face's unit vector in face space, and its distance from that space."""
        centred = face - self.mean
        coordinates = self.components @ centred
        distance = np.linalg.norm(centred - coordinates @ self.components)
        return unit(coordinates * self.weights), float(distance)

    def embed(self, aligned: Image) -> Embedding:
        vector, distance = self.project(normalised(aligned))
        return Embedding(vector, is_face=distance <= self.max_distance)

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        np.savez(content, self.mean, self.components, self.weights, self.max_distance)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Eigenfaces":
        mean, components, weights, max_distance = np.load(io.BytesIO(content)).values()
        return cls(mean, components, weights, float(max_distance))
