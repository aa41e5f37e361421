"""OpenCV 5's side of measure_people.py: the loop that anyone would write."""

import csv
import sys
from pathlib import Path
from typing import Any

import cv2

folder, (side_px, step, *threads) = Path(sys.argv[1]), map(int, sys.argv[2:])
if threads:
    cv2.setNumThreads(threads[0])
detector = cv2.FaceDetectorYN.create(str(folder / "yunet.onnx"), "", (320, 320), 0.6)
recognizer = cv2.FaceRecognizerSF.create(str(folder / "sface.onnx"), "")
vectors = []
for row in list(csv.DictReader((folder / "staff.csv").read_text().splitlines()))[::step]:
    photo: Any = cv2.imread(row["photo"])
    if side_px:
        factor = side_px / max(photo.shape)
        photo = cv2.resize(photo, None, fx=factor, fy=factor)
    detector.setInputSize(photo.shape[1::-1])
    faces: Any = detector.detect(photo)[1]
    if faces is not None:
        vectors.append(recognizer.feature(recognizer.alignCrop(photo, faces[faces[:, 2].argmax()])))
print(f"OpenCV {cv2.__version__} embedded {len(vectors):,}", file=sys.stderr)
