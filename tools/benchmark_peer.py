"""OpenCV 5's side of benchmark.py: given a frame's number, it answers with its CPU time."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

cv2.setNumThreads(1)
folder = Path(sys.argv[1])
detector = cv2.FaceDetectorYN.create(str(folder / "yunet.onnx"), "", (640, 480), 0.8)
recognizer = cv2.FaceRecognizerSF.create(str(folder / "sface.onnx"), "")


def embed(frame: Any) -> Any:
    faces: Any = detector.detect(frame)[1]
    if faces is None:
        return None
    vector = recognizer.feature(recognizer.alignCrop(frame, faces[faces[:, 2].argmax()])).ravel()
    return vector / np.linalg.norm(vector)


gallery = np.array([v for v in map(embed, np.load(folder / "enrolment.npy")) if v is not None])
probes = np.load(folder / "probes.npy")
print(cv2.__version__, flush=True)
for line in sys.stdin:
    began_s = time.process_time()
    probe = embed(probes[int(line)])
    best = None if probe is None else (gallery @ probe).argmax()
    print(json.dumps(None if best is None else time.process_time() - began_s), flush=True)
