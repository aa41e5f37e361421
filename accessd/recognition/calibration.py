"""From the admin's stranger rate and the size of the gallery to thresholds."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np

from accessd.recognition.gallery import Match, neighbours

# With fewer people, a match has too few colleagues to be normalised against.
MIN_PEOPLE_TO_NORMALISE = 3


@dataclass(frozen=True)
class Thresholds:
    floor: float  # on the raw similarity
    normalised: float | None

    def binding(self, match: Match) -> tuple[float, float]:
        """The score and threshold of whichever test the match does worse in."""
        tests = [(match.similarity, self.floor)]
        if self.normalised is not None:
            tests.append((match.normalised, self.normalised))
        return min(tests, key=lambda test: test[0] - test[1])


class Calibration(Protocol):
    @property
    def same_person(self) -> float:
        """The least similarity between two frames of one approach."""

    @property
    def different_people(self) -> float:
        """Below this similarity, two enrolment photos are taken to show two people."""

    def strictest_rate(self, people: int) -> float: ...

    def thresholds(self, people: int, rate: float) -> Thresholds: ...


# By people enrolled; interpolated in the logarithm, and level beyond the last entry.
SFACE_RAW = {1: 0.55, 2: 0.57}
SFACE_NORMALISED = {3: 0.47, 5: 0.43, 10: 0.375, 25: 0.32, 100: 0.31, 1000: 0.30}
SFACE_FLOOR = 0.50


@dataclass(frozen=True)
class SFaceTable:
    """One set of thresholds. It serves any looser rate too, which it then more than holds."""

    rate: float
    same_person: float = 0.45
    different_people: float = 0.33

    def strictest_rate(self, people: int) -> float:
        return self.rate

    def thresholds(self, people: int, rate: float) -> Thresholds:
        if people < MIN_PEOPLE_TO_NORMALISE:
            return Thresholds(SFACE_RAW[people], None)
        sizes, values = np.log(list(SFACE_NORMALISED)), list(SFACE_NORMALISED.values())
        return Thresholds(SFACE_FLOOR, float(np.interp(math.log(people), sizes, values)))


# The cascade's rougher alignment lets more strangers through the same thresholds.
SFACE = {"yunet": SFaceTable(rate=1e-4), "cascade": SFaceTable(rate=1e-3)}

# A fitted tail is believed this many times beyond the rarest event that its pairs could show.
MAX_EXTRAPOLATION = 30
# Real look-alikes are more common than a normal curve expects.
TAIL_MARGIN = 1.35


@dataclass(frozen=True)
class FittedTail:
    """Strangers' similarities as a normal curve in Fisher's z, fitted when a basis is trained."""

    detector: str
    mean: float
    deviation: float
    pairs: int  # distinct pairs of people behind the fit

    @property
    def same_person(self) -> float:
        return self._similarity(1.5)

    @property
    def different_people(self) -> float:
        return -1.0  # two photos of one person can be as far apart as any

    def strictest_rate(self, people: int) -> float:
        return min(1, people / (MAX_EXTRAPOLATION * self.pairs))

    def thresholds(self, people: int, rate: float) -> Thresholds:
        per_pair = min(max(rate, self.strictest_rate(people)) / people, 0.25)
        floor = self._similarity(TAIL_MARGIN * NormalDist().inv_cdf(1 - per_pair))
        if people < MIN_PEOPLE_TO_NORMALISE:
            return Thresholds(floor, None)
        # The floor, less what the training people's nearest neighbours would score. This test
        # still holds where the door's camera makes everyone more alike than they were in training.
        middle_rank = (neighbours(people) + 1) / 2
        usual = self._similarity(NormalDist().inv_cdf(1 - middle_rank / people))
        return Thresholds(floor, floor - usual)

    def _similarity(self, deviations: float) -> float:
        return math.tanh(self.mean + self.deviation * deviations)
