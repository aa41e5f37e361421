"""Who a face is, if anyone."""

from collections.abc import Sequence

import numpy as np

from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.recognition.calibration import Calibration
from accessd.recognition.gallery import Gallery, Matches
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
        found, threshold = self._search(frames), self.threshold
        if not found.score[0] >= threshold:
            reason = Reason.UNKNOWN_FACE
        else:
            reason = Reason.LOOK_ALIKE if found.rival_score[0] >= threshold else Reason.RECOGNISED
        return Evidence(
            reason,
            int(found.keys[0]) if reason is Reason.RECOGNISED else None,
            float(found.similarity[0]),
            float(found.score[0]),
            threshold,
            self._calibration.supports(len(self.gallery), self.rate),
            failed_try=reason is Reason.UNKNOWN_FACE,
        )

    def witnesses(self, frames: Sequence[Floats]) -> list[int]:
        """Which of the frames that matched together are each similar enough by themselves."""
        template = self.gallery.template(int(self._search(frames).keys[0]))
        similarities = self.gallery.background.project(np.array(frames)) @ template
        return np.flatnonzero(similarities >= min(self.threshold, similarities.max())).tolist()

    def taken_for(self, vectors: Sequence[Floats], besides: int | None) -> int | None:
        """Someone else whom any of these photos matches."""
        if not self.gallery:
            return None
        found = self.gallery.search(self.gallery.background.project(np.array(vectors)))
        keys = found.keys[found.score >= self.threshold].tolist()
        return next((key for key in keys if key != besides), None)

    def _search(self, frames: Sequence[Floats]) -> Matches:
        # Left short of unit length, the mean scores no higher than its frames do on average.
        # Scaled back up, it would lift a stranger's score as well.
        projected = self.gallery.background.project(np.array(frames))
        return self.gallery.search(projected.mean(axis=0, keepdims=True))
