"""Eigenfaces: a face as its coordinates along the main ways in which training faces differ."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from accessd.vision import geometry
from accessd.vision.faces import Embedding, Floats, Image, unit

# A stored basis depends on these.
INNER_FACE = np.s_[4:100, 18:94]  # of the aligned picture, leaving out most of the background
SIZE_PX = (40, 48)
CLAHE_LIMIT = 4
BLUR_PX = 0.8  # forgives a pixel of misalignment


def inner_face(aligned: Image) -> Image:
    return cv2.resize(geometry.grey(aligned[INNER_FACE]), SIZE_PX, interpolation=cv2.INTER_AREA)


def normalised(aligned: Image) -> Floats:
    """Pixels as a unit vector, with contrast evened out region by region against uneven light."""
    even = cv2.createCLAHE(CLAHE_LIMIT, (3, 3)).apply(inner_face(aligned)).astype(np.float32)
    smooth = cv2.GaussianBlur(even, (0, 0), BLUR_PX)
    return unit((smooth - smooth.mean()).ravel())


class Untrained:
    """Stands in until there is a basis. Its vector is the normalised face itself."""

    name = "eigenfaces"
    knows_mirror_images = False

    def embed(self, aligned: Image) -> Embedding:
        return Embedding(normalised(aligned), is_face=True)


@dataclass(frozen=True, eq=False)
class Eigenfaces:
    mean: Floats
    components: Floats  # one eigenface in each row, orthonormal
    # From the coordinates to what is compared: a matrix or, in an older basis, a weight for each.
    projection: Floats
    max_distance: float = np.inf  # from face space; beyond it, a picture is not of a face
    knows_mirror_images = False  # light from the other side is another face to it

    @cached_property
    def name(self) -> str:
        learnt = self.projection.tobytes() if self.projection.ndim == 2 else b""
        return f"eigenfaces-{hashlib.sha256(self.components.tobytes() + learnt).hexdigest()[:12]}"

    def project(self, faces: Floats) -> Floats:
        """A normalised face, or one in each row, as a unit vector in face space."""
        matrix = self.projection if self.projection.ndim == 2 else np.diag(self.projection)
        return unit((faces - self.mean) @ self.components.T @ matrix)

    def rebuilt(self, faces: Floats, count: int | None = None) -> Floats:
        """From so many of the eigenfaces."""
        leading = self.components[:count]
        return np.asarray(self.mean + (faces - self.mean) @ leading.T @ leading)

    def distance(self, faces: Floats) -> Floats:
        """From face space."""
        return np.asarray(np.linalg.norm(faces - self.rebuilt(faces), axis=-1))

    def embed(self, aligned: Image) -> Embedding:
        face = normalised(aligned)
        return Embedding(self.project(face), bool(self.distance(face) <= self.max_distance))

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        np.savez(content, self.mean, self.components, self.projection, self.max_distance)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Eigenfaces":
        mean, components, projection, max_distance = np.load(io.BytesIO(content)).values()
        return cls(mean, components, projection, float(max_distance))
