"""A passive check against printed photos: two MiniFASNet models, averaged."""

from collections.abc import Sequence

import cv2
import numpy as np

from accessd.vision import models
from accessd.vision.faces import Face, Image
from accessd.vision.runtime import Runtime

INPUT_PX = 80
# Each model was trained on the face box enlarged by its own factor.
ENLARGEMENT = {models.MINIFASNET_V2: 2.7, models.MINIFASNET_V1SE: 4.0}
LIVE_CLASS = 1


def surroundings(image: Image, face: Face) -> list[Image]:
    """What each model looks at: small enough to keep until there is a match worth checking."""
    height, width = image.shape[:2]
    crops = []
    for wanted in ENLARGEMENT.values():
        factor = min(wanted, width / face.width, height / face.height)
        w, h = int(face.width * factor), int(face.height * factor)
        left = int(np.clip(face.centre[0] - w / 2, 0, width - w))
        top = int(np.clip(face.centre[1] - h / 2, 0, height - h))
        crops.append(cv2.resize(image[top : top + h, left : left + w], (INPUT_PX, INPUT_PX)))
    return crops


class Liveness:
    def __init__(self, runtime: Runtime) -> None:
        self._networks = [runtime.load(model) for model in ENLARGEMENT]

    def score(self, crops: Sequence[Image]) -> float:
        """From 0, a picture of a face, to 1, a face."""
        logits = np.array([n.run(c)[0] for n, c in zip(self._networks, crops, strict=True)])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return float(np.mean(odds[:, LIVE_CLASS] / odds.sum(axis=1)))
