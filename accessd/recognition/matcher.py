"""Who a face is, if anyone."""

from collections.abc import Sequence

import numpy as np

from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.recognition.calibration import Calibration
from accessd.recognition.gallery import Gallery, mean_template
from accessd.vision.faces import Floats


class Matcher:
    def __init__(self, calibration: Calibration, rate: float) -> None:
        self._calibration = calibration
        self.rate = rate
        self.gallery = Gallery(calibration.background)

    @property
    def threshold(self) -> float:
        return self._calibration.threshold(len(self.gallery), self.rate)

    def match(self, frames: Sequence[Floats]) -> Evidence:
        if not self.gallery:
            return Evidence(Reason.UNKNOWN_FACE, failed_try=True)
        probe, threshold = _fused(self._projected(frames)), self.threshold
        found, look_alikes = self.gallery.search(probe), set()
        key = int(found.keys[0])
        similarity, score = float(found.similarity[0]), float(found.score[0])
        if not score >= threshold:
            reason = Reason.UNKNOWN_FACE
        elif found.rival_score[0] >= threshold:
            # Only those whom the face itself matches: being a twin is not enough to pass as one.
            reason = Reason.LOOK_ALIKE
            look_alikes = {key, *self.gallery.as_near_as(probe[0], threshold + similarity - score)}
        else:
            reason = Reason.RECOGNISED
        return Evidence(
            reason,
            key if reason is Reason.RECOGNISED else None,
            similarity,
            score,
            threshold,
            self._calibration.supports(len(self.gallery), self.rate),
            failed_try=reason is Reason.UNKNOWN_FACE,
            look_alikes=tuple(sorted(look_alikes)),
        )

    def ranking(self, vector: Floats, count: int) -> dict[int, tuple[float, float]]:
        """The closest people, each with their similarity and their score."""
        if not self.gallery:
            return {}
        found = self.gallery.search(probe := self._projected([vector]))
        excess = float(found.similarity[0] - found.score[0])
        return {key: (s, s - excess) for key, s in self.gallery.closest(probe[0], count).items()}

    def leads(self, vector: Floats, count: int) -> tuple[dict[int, float], float]:
        """The scores of those who match at the calibration's loosest rate, and its threshold."""
        threshold = self._calibration.threshold(len(self.gallery), self._calibration.rates[-1])
        ranked = self.ranking(vector, count).items()
        return {key: score for key, (_, score) in ranked if score >= threshold}, threshold

    def witnesses(self, frames: Sequence[Floats]) -> list[int]:
        """Of frames that matched together, those that match by themselves, or else the best."""
        projected = self._projected(frames)
        found = self.gallery.search(np.vstack([projected, _fused(projected)]))
        scores = np.where(found.keys == found.keys[-1], found.score, -np.inf)[:-1]
        return np.flatnonzero(scores >= min(self.threshold, scores.max())).tolist()

    def taken_for(self, faces: Sequence[Floats], besides: int | None) -> int | None:
        """Someone else whom any of a person's faces matches, or the template made of them all."""
        if not self.gallery:
            return None
        projected = self._projected(faces)
        found = self.gallery.search(np.vstack([projected, mean_template(projected)]), besides)
        return (
            int(found.keys[found.score.argmax()]) if found.score.max() >= self.threshold else None
        )

    def _projected(self, vectors: Sequence[Floats]) -> Floats:
        return self.gallery.background.project(np.array(vectors))


def _fused(frames: Floats) -> Floats:
    # Left short of unit length, the mean scores no higher than its frames do on average.
    # Scaled back up, it would lift a stranger's score as well.
    return np.asarray(frames.mean(axis=0, keepdims=True))
