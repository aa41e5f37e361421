"""What is kept of an enrolment photo: the aligned face with a margin, and no metadata."""

import cv2
import numpy as np

from accessd.vision import geometry
from accessd.vision.faces import Face, Image

# Part of the stored format. The margin leaves room to detect and align the face afresh.
MARGIN_PX = 24
JPEG_QUALITY = 92


def encode(image: Image, face: Face) -> bytes:
    crop = geometry.align(image, face, MARGIN_PX)
    return cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def decode(content: bytes) -> Image | None:
    """None if it is damaged."""
    return cv2.imdecode(np.frombuffer(content or b"?", np.uint8), cv2.IMREAD_COLOR)


def aligned(crop: Image) -> Image:
    return crop[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]
