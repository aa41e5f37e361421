"""The open pipelines, as their users write them. This runs in a peer's own environment.

Each takes a BGR picture to the vector of one face in it, or to None.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Choose = Callable[[Any, Any], int]  # from the faces' boxes and the picture's size


def largest(boxes: Any, _: Any) -> int:
    return int(boxes[:, 2].argmax())


def most_central(boxes: Any, size: Any) -> int:
    return int(np.linalg.norm(boxes[:, :2] + boxes[:, 2:] / 2 - size / 2, axis=1).argmin())


def opencv(models: Path, choose: Choose, shrink: int = 1) -> Callable[[Any], Any]:
    import cv2

    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(str(models / "yunet.onnx"), "", (320, 320), 0.8)
    recognizer = cv2.FaceRecognizerSF.create(str(models / "sface.onnx"), "")

    def embed(image: Any) -> Any:
        size = np.array(image.shape[1::-1])
        searched = (size // shrink).tolist()
        if list(detector.getInputSize()) != searched:
            detector.setInputSize(searched)
        faces: Any = detector.detect(cv2.resize(image, searched) if shrink > 1 else image)[1]
        if faces is None:
            return None
        faces *= shrink
        face = faces[choose(faces[:, :4], size)]
        return recognizer.feature(recognizer.alignCrop(image, face)).ravel()

    return embed


def face_recognition(_: Path, choose: Choose) -> Callable[[Any], Any]:
    import face_recognition as peer

    def embed(image: Any) -> Any:
        rgb = np.ascontiguousarray(image[:, :, ::-1])
        if not (found := peer.face_locations(rgb)):
            return None
        boxes = np.array([(left, top, right - left, low - top) for top, right, low, left in found])
        return peer.face_encodings(rgb, [found[choose(boxes, np.array(rgb.shape[1::-1]))]])[0]

    return embed
