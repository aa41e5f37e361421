"""From the admin's stranger rate and the size of the gallery to a threshold."""

import functools
from dataclasses import dataclass
from importlib import resources

from pydantic import TypeAdapter

from accessd.core.people import MAX_PEOPLE
from accessd.core.rates import rate_in_words
from accessd.recognition.background import Background, log_interpolated

# A fitted tail is believed this many times beyond the rarest event that its pairs could show.
MAX_EXTRAPOLATION = 30
# Fewer pairs, those of 25 people, say too little of the tail's shape to be believed so far.
PAIRS_FOR_FULL_REACH = 300
# For rates such as 0.01%, which as floats are a hair below 1e-4.
TOLERANCE = 1 + 1e-9


def reach(pairs: int) -> float:
    """The tail is believed down to one match in this many comparisons."""
    return pairs * max(1, MAX_EXTRAPOLATION * min(1, pairs / PAIRS_FOR_FULL_REACH))


def most_enrolled(pairs: int, rate: float) -> int:
    """A stranger is compared with everyone enrolled, so more people need more pairs."""
    return min(int(rate * TOLERANCE * reach(pairs)), MAX_PEOPLE)


@dataclass(frozen=True, eq=False)
class Calibration:
    pairs: int  # distinct pairs of people behind the thresholds
    largest_tried: int  # thresholds for larger galleries are extrapolated
    strictest: float  # a limit on the rate, whatever the pairs would support
    same_person: float  # the least cosine between two frames of one approach
    # Below this cosine, two enrolment photos show two people. None where there is no telling.
    different_people: float | None
    rates: list[float]  # rising
    thresholds: dict[int, list[float]]  # by people enrolled, one for each rate
    background: Background

    def strictest_rate(self, people: int) -> float | None:
        rate = max(people, 1) / reach(self.pairs) if self.pairs else 1
        return max(rate, self.strictest) if rate <= self.rates[-1] else None

    def supports(self, people: int, rate: float) -> bool:
        limit = self.strictest_rate(people)
        return limit is not None and rate * TOLERANCE >= limit

    def threshold(self, people: int, rate: float) -> float:
        """For a rate that is not supported, that of the strictest one that is."""
        return _threshold(self, people, max(rate, self.strictest_rate(people) or 1))

    def support_in_words(self, people: int) -> str:
        if not self.pairs:
            return "This engine is not calibrated: run `accessd calibrate DIR`."
        limit = self.strictest_rate(people)
        rates = f"stranger rates down to {rate_in_words(limit)}" if limit else "no stranger rate"
        return f"With {people:,} enrolled, this engine's calibration supports {rates}."

    def shortfall(self, people: int, rate: float) -> str | None:
        """Why a face alone will not open the door, if so."""
        if self.supports(people, rate):
            return None
        return (
            f"{self.support_in_words(people)} The settings ask for {rate_in_words(rate)}, "
            "so a face alone does not open the door."
        )

    def to_json(self) -> str:
        return _JSON.dump_json(self, indent=1).decode()

    @staticmethod
    def from_json(text: str) -> "Calibration":
        return _JSON.validate_json(text)


@functools.lru_cache(maxsize=8)
def _threshold(calibration: Calibration, people: int, rate: float) -> float:
    rows = calibration.thresholds
    by_size = (log_interpolated(rate, calibration.rates, row) for row in rows.values())
    return log_interpolated(max(people, 1), rows, by_size)


_JSON = TypeAdapter(Calibration)

# Usual values for ArcFace-style models. They support no rate, so they serve only beside a PIN.
UNCALIBRATED = Calibration(0, 0, 0, 0.3, None, [0.25], {1: [0.5]}, Background())


def built_in(detector: str) -> Calibration:
    """SFace's. tools/fit_calibrations.py writes them."""
    file = resources.files("accessd.recognition") / "calibrations" / f"{detector}-sface.json"
    return Calibration.from_json(file.read_text())
