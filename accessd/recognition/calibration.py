"""From the admin's stranger rate and the size of the gallery to thresholds."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np

from accessd.core.rates import rate_in_words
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
    def different_people(self) -> float | None:
        """Below this, two enrolment photos show two people. None where there is no telling."""

    def strictest_rate(self, people: int) -> float | None:
        """None if no rate can be promised for so few."""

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
# A fit says nothing of the door's own camera, which can raise every score. Only site normalisation
# makes up for that, and only with this many enrolled and at rates this loose.
MIN_PEOPLE_FOR_FIT = 5
STRICTEST_FITTED_RATE = 0.01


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
    def different_people(self) -> None:
        return None

    def strictest_rate(self, people: int) -> float | None:
        return self._reach(people) if people >= MIN_PEOPLE_FOR_FIT else None

    def thresholds(self, people: int, rate: float) -> Thresholds:
        per_pair = min(max(rate, self._reach(people)) / people, 0.25)
        floor = self._similarity(TAIL_MARGIN * NormalDist().inv_cdf(1 - per_pair))
        if people < MIN_PEOPLE_TO_NORMALISE:
            return Thresholds(floor, None)
        # The floor, less what the training people's nearest neighbours would score. This test
        # still holds where the door's camera makes everyone more alike than they were in training.
        middle_rank = (neighbours(people) + 1) / 2
        usual = self._similarity(NormalDist().inv_cdf(1 - middle_rank / people))
        return Thresholds(floor, floor - usual)

    def _reach(self, people: int) -> float:
        return min(1, max(STRICTEST_FITTED_RATE, people / (MAX_EXTRAPOLATION * self.pairs)))

    def _similarity(self, deviations: float) -> float:
        return math.tanh(self.mean + self.deviation * deviations)


def support_in_words(people: int, strictest_rate: float | None) -> str:
    if strictest_rate is None:
        return f"With under {MIN_PEOPLE_FOR_FIT} enrolled, this engine supports no stranger rate."
    limit = rate_in_words(strictest_rate)
    return f"With {people:,} enrolled, this engine supports stranger rates down to {limit}."
