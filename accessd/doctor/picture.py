"""Whether a camera's pictures are fit to recognise anyone in: light, backlight and focus."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from accessd.core.events import Reason
from accessd.doctor.findings import FAILED, OK, WARNING, Finding
from accessd.hardware.cameras import TURNS
from accessd.recognition import quality, stills, view
from accessd.vision import geometry
from accessd.vision.faces import Detector, Image

SIDE_PX = 640
# Shares of the picture that are plain white: a window, and a view that is mostly glare.
WINDOW, GLARE = 0.02, 0.25
# Twice the door's own limit: a darker skin, or a brighter day, would be under that.
BACKLIT_FACE = 2 * quality.MIN_BRIGHTNESS
# Sharp pictures have 1.7 to 2.9. A blur of 3 pixels brings them under this.
MIN_CRISPNESS = 1.5

BACKLIGHT = "Aim the camera away from the window or lamp, or put a light beside it."
DARK = Finding(FAILED, "The picture is too dark for faces. Put a light beside the camera.")
FOCUS = "Clean the lens, and set camera.focus_m or turn the lens until a face is sharp."


@dataclass(frozen=True)
class Sample:
    blindness: Reason | None
    brightness: float
    white: float
    crispness: float
    face_brightness: float | None
    face_flaw: Reason | None
    has_far_face: bool

    @classmethod
    def of(cls, image: Image, detector: Detector | None, close: float) -> "Sample":
        faces = stills.prominent_faces(image, detector) if detector else []
        face = next((face for face in faces if face.width >= close * max(image.shape[:2])), None)
        grey = geometry.grey(image)
        grey = geometry.scaled(grey, min(SIDE_PX / max(grey.shape), 1))
        judged = face and quality.aligned_or_flaw(image, face)
        return cls(
            view.blindness(image),
            float(np.median(grey)),
            float(np.mean(grey >= quality.WHITE)),
            _crispness(grey),
            cv2.mean(quality.middle(geometry.align(image, face)))[0] if face else None,
            judged if isinstance(judged, Reason) else None,
            bool(faces) and not face,
        )


def _crispness(grey: Image) -> float:
    """How much the steepest edges lose to a blur: whatever they show, soft ones lose little."""

    def steepness(sigma: float) -> float:
        smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma)
        slopes = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
        return float(np.percentile(slopes, 99.9))

    return steepness(1) / max(steepness(3), 1e-6)


def turn_to_upright(image: Image, detector: Detector) -> int:
    """Clockwise. The cascade gives no score, and sees too many faces in turned furniture."""

    def clearest(picture: Image) -> float:
        faces = stills.prominent_faces(picture, detector)
        return max((face.score or 0 for face in faces), default=0)

    if clearest(image) >= quality.MIN_CLEAR_SCORE:
        return 0
    scores = {turn: clearest(cv2.rotate(image, code)) for turn, code in TURNS.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= quality.MIN_CLEAR_SCORE else 0


def judge(samples: Sequence[Sample]) -> Iterator[Finding]:
    """By the pictures with a close face, if there are any: the door's own gates apply to those."""
    faces = [sample for sample in samples if sample.face_brightness is not None]
    if not (seeing := faces or [sample for sample in samples if not sample.blindness]):
        yield Finding(FAILED, view.ADVICE[samples[-1].blindness or Reason.CAMERA_COVERED])
        return
    flaw = Counter(sample.face_flaw for sample in seeing).most_common(1)[0][0]
    yield (light := _light(seeing, flaw))
    if light.result is not FAILED:  # a dark face has no detail either
        yield _focus(seeing, flaw)
    if faces:
        return
    if any(sample.has_far_face for sample in samples):
        yield Finding(
            WARNING, "A face is too far to count. Come closer, or lower recognition.close."
        )
    else:
        yield Finding(WARNING, "No face was seen. To check on one, stand at the door meanwhile.")


def _light(samples: Sequence[Sample], flaw: Reason | None) -> Finding:
    white = statistics.median(sample.white for sample in samples)
    faces = [sample.face_brightness for sample in samples if sample.face_brightness is not None]
    if flaw is Reason.TOO_BRIGHT:
        return Finding(FAILED, "The face is overexposed. Shade it, or dim the light on it.")
    if faces and white >= WINDOW and statistics.median(faces) < BACKLIT_FACE:
        return Finding(FAILED, f"The face is dark against a backlight. {BACKLIGHT}")
    if not faces and white >= GLARE:
        return Finding(FAILED, f"Backlight or glare burns out {white:.0%} of the view. {BACKLIGHT}")
    if not faces and max(sample.brightness for sample in samples) < quality.MIN_BRIGHTNESS:
        return DARK
    if flaw is Reason.TOO_DARK:
        return DARK
    if white >= WINDOW:
        return Finding(WARNING, f"A backlight in view may darken faces at some hours. {BACKLIGHT}")
    return Finding(OK, f"There is enough light{' on the face' if faces else ''}, and no backlight.")


def _focus(samples: Sequence[Sample], flaw: Reason | None) -> Finding:
    # A face right at the lens can pass the door's gate in a blur that one at arm's length cannot.
    if flaw is Reason.BLURRED or max(sample.crispness for sample in samples) < MIN_CRISPNESS:
        return Finding(FAILED, f"The picture is blurred or out of focus. {FOCUS}")
    return Finding(OK, "The picture is in focus.")
