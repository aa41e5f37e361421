"""A peer's side of measure_accuracy.py, run in the peer's own environment.

    python peer_vectors.py opencv|face_recognition FOLDER

FOLDER has `files.txt`, and OpenCV's models. Each file gets a row in `vectors.npy`: the vector of
the face nearest to its centre, or zeros if none was found.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def opencv(folder: Path) -> Callable[[str], Any]:
    import cv2

    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(str(folder / "yunet.onnx"), "", (320, 320), 0.8)
    recognizer = cv2.FaceRecognizerSF.create(str(folder / "sface.onnx"), "")

    def embed(file: str) -> Any:
        image: Any = cv2.imread(file)
        size = np.array(image.shape[1::-1])
        detector.setInputSize(size.tolist())
        faces: Any = detector.detect(image)[1]
        if faces is None:
            return 0
        face = min(faces, key=lambda f: float(np.linalg.norm(f[:2] + f[2:4] / 2 - size / 2)))
        return recognizer.feature(recognizer.alignCrop(image, face)).ravel()

    return embed


def face_recognition(_: Path) -> Callable[[str], Any]:
    import face_recognition as peer

    def embed(file: str) -> Any:
        image = peer.load_image_file(file)
        if not (boxes := peer.face_locations(image)):
            return 0
        corners = np.reshape(boxes, (-1, 2, 2))  # top and right, bottom and left
        offsets = np.linalg.norm(corners.mean(axis=1) - np.array(image.shape[:2]) / 2, axis=1)
        return peer.face_encodings(image, [boxes[offsets.argmin()]])[0]

    return embed


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    embed = {"opencv": opencv, "face_recognition": face_recognition}[sys.argv[1]](folder)
    files = (folder / "files.txt").read_text().splitlines()
    vectors = np.zeros((len(files), 128), np.float32)
    for row, file in enumerate(files):
        vectors[row] = embed(file)
    np.save(folder / "vectors.npy", vectors)
