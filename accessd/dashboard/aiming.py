"""The camera's pictures, marked with what the door makes of them."""

import time
from collections.abc import Iterator

import cv2

from accessd.admin.sitting import door_frames
from accessd.config.settings import RecognitionSettings, Settings
from accessd.recognition.engine import detector_for
from accessd.vision import geometry
from accessd.vision.faces import Detector, Image

FRAME_GAP_S = 0.2
SIDE_PX = 640
ZONE, CLOSE, OTHER = (255, 190, 90), (110, 220, 70), (60, 190, 255)  # BGR


def marked_pictures(settings: Settings, operator: str) -> Iterator[bytes]:
    detector = detector_for(settings)
    for _, image in door_frames(settings, operator):
        small = geometry.scaled(image, min(1, SIDE_PX / max(image.shape[:2]))).copy()
        yield cv2.imencode(".jpg", _marked(small, detector, settings.recognition))[1].tobytes()
        time.sleep(FRAME_GAP_S)


def _marked(image: Image, detector: Detector, settings: RecognitionSettings) -> Image:
    (height, width), zone = image.shape[:2], settings.zone
    close_px = settings.close * max(height, width)
    faces = detector.find(image, close_px / 2)
    corners = zone.left * width, zone.top * height, zone.right * width - 1, zone.bottom * height - 1
    _box(image, corners, "approach zone", ZONE)
    for face in faces:
        words = "close enough" if face.width >= close_px else "too far"
        if not zone.holds(face.centre[0] / width, face.centre[1] / height):
            words = "outside the zone"
        corners = face.x, face.y, face.x + face.width, face.y + face.height
        _box(image, corners, words, CLOSE if words == "close enough" else OTHER)
    return image


def _box(image: Image, corners: tuple[float, ...], words: str, colour: tuple[int, ...]) -> None:
    left, top, right, bottom = map(round, corners)
    cv2.rectangle(image, (left, top), (right, bottom), colour, 2)
    font, top = cv2.FONT_HERSHEY_SIMPLEX, max(top, 20)
    cv2.rectangle(
        image,
        (left, top - 20),
        (left + cv2.getTextSize(words, font, 0.5, 1)[0][0] + 8, top),
        colour,
        -1,
    )
    cv2.putText(image, words, (left + 4, top - 6), font, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
