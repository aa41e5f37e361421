"""Who a probe is, if anyone."""

from dataclasses import dataclass

from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.recognition.calibration import Calibration
from accessd.recognition.gallery import Gallery
from accessd.vision.faces import Floats


@dataclass(frozen=True)
class Matcher:
    gallery: Gallery
    calibration: Calibration
    stranger_rate: float

    @property
    def strictest_rate(self) -> float | None:
        return self.calibration.strictest_rate(len(self.gallery))

    @property
    def rate_holds(self) -> bool:
        # The tolerance is for rates such as 0.01%, which as floats are a hair below 1e-4.
        limit = self.strictest_rate
        return limit is not None and self.stranger_rate >= limit * (1 - 1e-9)

    def match(self, probe: Floats) -> Evidence:
        if (best := self.gallery.best(probe)) is None:
            return Evidence(Reason.UNKNOWN_FACE)
        thresholds = self.calibration.thresholds(len(self.gallery), self.stranger_rate)
        score, threshold = thresholds.binding(best)
        known = score >= threshold
        return Evidence(
            Reason.RECOGNISED if known else Reason.UNKNOWN_FACE,
            best.person_key if known else None,
            best.similarity,
            score,
            threshold,
            self.rate_holds,
        )
