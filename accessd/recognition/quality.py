"""Gates on a face's picture. Poor pictures of different people match each other."""

import cv2
import numpy as np

from accessd.core.events import Reason
from accessd.vision import geometry
from accessd.vision.faces import Embedder, Face, Floats, Image

# Between these two lie both a masked face and a skull on a T-shirt.
MIN_COVERED_SCORE = 0.7
MIN_FACE_SCORE = 0.85
MIN_CLEAR_SCORE = 0.88
MIN_WIDTH_PX = 48
# Facing the camera, as an approach must begin and an enrolment photo must be: about 40 degrees.
FACING_TURN = 0.38
# Still fit to judge: about 60 degrees. Past that the nose hardly moves, but the eyes draw together.
MAX_TURN = 0.45
MIN_EYE_SPAN = 0.5
MIN_BRIGHTNESS = 30
WHITE = 250
MAX_BURNT_OUT = 0.4  # the share of the face that is plain white
MIN_SHARPNESS = 35
# Detail one way over detail the other: 0.45 or more in a sharp face, less in one smeared by motion.
MIN_EVENNESS = 0.3
MIDDLE = np.s_[32:104, 24:88]  # of the aligned picture: brows to lips
# The correlation of two pictures. Of a million pairs of different people, none reached 0.94.
UNCHANGED = 0.95

ADVICE = {
    Reason.NO_FACE: "No face was found. Use an upright photo that shows the whole face.",
    Reason.TOO_SMALL: f"The face is too small. It must be at least {MIN_WIDTH_PX} pixels wide.",
    Reason.TURNED_AWAY: "The face is turned away. Use a photo taken from the front.",
    Reason.TOO_DARK: "The face is too dark. Use a photo with light on the face.",
    Reason.TOO_BRIGHT: "The face is overexposed. Use a photo in softer light.",
    Reason.BLURRED: "The face is blurred. Use a sharper photo.",
    Reason.UNCLEAR_FACE: "The face is unclear. Use an upright, well-lit photo of the whole face.",
}


def is_face(face: Face) -> bool:
    return face.score is None or face.score >= MIN_FACE_SCORE


def may_be_covered_face(face: Face) -> bool:
    return face.score is not None and face.score >= MIN_COVERED_SCORE


def is_facing(face: Face, max_turn: float = FACING_TURN) -> bool:
    """By how far the nose is off the middle, in eye distances, and by the eyes' own distance."""
    upright = geometry.similarity_transform(face.landmarks, geometry.TEMPLATE)
    x, y = geometry.moved(face.landmarks, upright).T.tolist()
    turn = abs(x[2] - (sum(x) - x[2]) / 4) / (geometry.TEMPLATE[1, 0] - geometry.TEMPLATE[0, 0])
    eyes_to_mouth = (y[3] + y[4] - y[0] - y[1]) / 2
    return bool(turn <= max_turn and x[1] - x[0] >= MIN_EYE_SPAN * eyes_to_mouth)


def aligned_or_flaw(image: Image, face: Face) -> Image | Reason:
    """The gates that need no embedder."""
    if face.width < MIN_WIDTH_PX:
        return Reason.TOO_SMALL
    if not is_facing(face, MAX_TURN):
        return Reason.TURNED_AWAY
    aligned = geometry.align(image, face)
    grey = middle(aligned)
    if cv2.mean(grey)[0] < MIN_BRIGHTNESS:
        return Reason.TOO_DARK
    if np.count_nonzero(grey >= WHITE) > MAX_BURNT_OUT * grey.size:
        return Reason.TOO_BRIGHT
    if _is_blurred(grey):
        return Reason.BLURRED
    if face.score is not None and face.score < MIN_CLEAR_SCORE:
        return Reason.UNCLEAR_FACE
    return aligned


def middle(aligned: Image) -> Image:
    return geometry.grey(aligned[MIDDLE])


def looks_unchanged(aligned: Image, earlier: Image) -> bool:
    now, then = (geometry.scaled(middle(each), 0.5) for each in (aligned, earlier))
    return bool(cv2.matchTemplate(now, then, cv2.TM_CCOEFF_NORMED).item() >= UNCHANGED)


def _is_blurred(grey: Image) -> bool:
    # At half size, that of the smallest usable face: enlarged, a small sharp face seems blurred.
    small = geometry.scaled(grey, 0.5)
    across, down = (cv2.Sobel(small, cv2.CV_32F, *order, ksize=1) for order in ((2, 0), (0, 2)))
    x, y, laplacian = (cv2.meanStdDev(each)[1].item() for each in (across, down, across + down))
    return bool(laplacian**2 < MIN_SHARPNESS or min(x, y) < max(x, y) * MIN_EVENNESS)


def vector_or_flaw(image: Image, face: Face, embedder: Embedder) -> Floats | Reason:
    aligned = aligned_or_flaw(image, face)
    return aligned if isinstance(aligned, Reason) else embedded(aligned, embedder)


def embedded(aligned: Image, embedder: Embedder) -> Floats | Reason:
    embedding = embedder.embed(aligned)
    return embedding.vector if embedding.is_face else Reason.UNCLEAR_FACE
