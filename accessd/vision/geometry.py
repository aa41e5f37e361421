"""Scaling, cutting and aligning."""

import cv2
import numpy as np

from accessd.vision.faces import Face, Floats, Image

ALIGNED_PX = 112
# Where ArcFace-style embedders expect the five landmarks.
TEMPLATE: Floats = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ],
    np.float32,
)


def scaled(image: Image, factor: float) -> Image:
    """Resize without aliasing. Halving is OpenCV's one fast path that averages every pixel."""
    while factor <= 0.5 and min(image.shape[:2]) > 1:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        factor *= 2
    if factor == 1 or min(image.shape[:2]) * factor < 1:
        return image
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)


def grey(image: Image) -> Image:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def warped(image: Image, matrix: Floats, side_px: int) -> Image:
    """A square picture through a similarity transform, averaging a face much larger than it."""
    if 0 < np.hypot(*matrix[0, :2]) <= 0.5:
        large = warped(image, (matrix * 2 + [[0, 0, 0.5]]).astype(np.float32), side_px * 2)
        return scaled(large, 0.5)
    return cv2.warpAffine(image, matrix, (side_px, side_px))


def window(
    image: Image, face: Face, span: float, side_px: int
) -> tuple[Image, float, float, float]:
    """A square of `span` face sizes around a face, then the arguments for `Face.mapped`."""
    scale = face.size * span / side_px
    left, top = (at - face.size * span / 2 for at in face.centre)
    matrix = np.array([[1, 0, -left], [0, 1, -top]], np.float32) / np.float32(scale)
    return warped(image, matrix, side_px), scale, left, top


def similarity_transform(source: Floats, target: Floats) -> Floats:
    """The least-squares rotation, scale and shift: in the complex plane, a straight-line fit."""
    z, w = ([complex(x, y) for x, y in points.tolist()] for points in (source, target))
    z_mean, w_mean = sum(z) / len(z), sum(w) / len(w)
    covariance = sum((a - z_mean).conjugate() * b for a, b in zip(z, w, strict=True))
    slope = covariance / (sum(abs(a - z_mean) ** 2 for a in z) or 1)
    shift = w_mean - slope * z_mean
    rows = [[slope.real, -slope.imag, shift.real], [slope.imag, slope.real, shift.imag]]
    return np.array(rows, np.float32)


def moved(points: Floats, matrix: Floats) -> Floats:
    placed: Floats = points @ matrix[:, :2].T + matrix[:, 2]
    return placed


def align(image: Image, face: Face, margin_px: int = 0) -> Image:
    matrix = similarity_transform(face.landmarks, TEMPLATE + np.float32(margin_px))
    return warped(image, matrix, ALIGNED_PX + 2 * margin_px)
