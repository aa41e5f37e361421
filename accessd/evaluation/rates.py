"""Error rates, with bounds that count people: more photos of the same people prove little."""

import math
from dataclasses import dataclass

import numpy as np

from accessd.trials.tries import Trials, Tries
from accessd.vision.faces import Bools, Ints

Z_95 = 1.96


@dataclass(frozen=True)
class Rate:
    errors: int
    tries: int
    sample: int  # the people, or distinct pairs of people, behind the tries
    low: float
    high: float

    @property
    def value(self) -> float | None:
        return self.errors / self.tries if self.tries else None

    def as_json(self, name: str, sample: str) -> dict[str, object]:
        return {
            name: self.value,
            f"{name}_bounds": [self.low, self.high],
            f"{name}_errors": self.errors,
            f"{name}_tries": self.tries,
            f"{name}_{sample}": self.sample,
        }

    def in_words(self, sample: str) -> str:
        if self.value is None:
            return "not measured"
        return (
            f"{percent(self.value)} ({self.errors:,} of {self.tries:,} tries; {sample}: "
            f"{self.sample:,}; 95% bounds {percent(self.low)} to {percent(self.high)})"
        )


@dataclass(frozen=True)
class Rates:
    fpir: Rate
    fnir: Rate
    misidentified: int  # of the misses, those taken for a colleague
    rank1: float | None

    @classmethod
    def of(cls, trials: Trials, threshold: float) -> "Rates":
        staff = trials.staff
        right = np.isfinite(trials.own_scores())
        passed = is_named(staff, threshold)
        rank1 = float(right.mean()) if len(staff) else None
        fnir = by_people(staff.person, ~(right & passed))
        return cls(_fpir(trials, threshold), fnir, int((passed & ~right).sum()), rank1)

    def as_json(self) -> dict[str, object]:
        return {
            **self.fpir.as_json("fpir", "pairs"),
            **self.fnir.as_json("fnir", "people"),
            "misidentified": self.misidentified,
            "rank1": self.rank1,
        }


def is_named(tries: Tries, threshold: float) -> Bools:
    """As the door's matcher decides: a look-alike is not named."""
    return (tries.score >= threshold) & (tries.rival_score < threshold)


def by_people(person: Ints, errors: Bools) -> Rate:
    """Bounded as if all of a person's tries had gone the same way."""
    weights = np.bincount(person).astype(float)
    if not len(person):
        return Rate(0, 0, 0, 0, 1)
    bounds = wilson(float(errors.mean()), weights.sum() ** 2 / (weights**2).sum())
    return Rate(int(errors.sum()), len(errors), int(np.count_nonzero(weights)), *bounds)


def _fpir(trials: Trials, threshold: float) -> Rate:
    """Bounded for one pair of people, and multiplied by the number enrolled."""
    if not len(trials.strangers):
        return Rate(0, 0, 0, 0, 1)
    admitted = trials.strangers.where(trials.strangers.score >= threshold)
    size, pairs = int(trials.enrolled[0].sum()), trials.pairs()
    per_pair, effective = len(admitted) / len(trials.strangers) / size, float(pairs)
    if len(admitted):  # errors that keep to a few people are worth as few
        involved = np.bincount(np.concatenate([admitted.person, admitted.closest])).astype(float)
        effective = min(pairs, 2 * len(admitted) ** 2 / (involved**2).sum() / per_pair)
    low, high = (min(1, bound * size) for bound in wilson(per_pair, effective))
    return Rate(len(admitted), len(trials.strangers), pairs, low, high)


def wilson(share: float, count: float) -> tuple[float, float]:
    """The 95% score interval. Its upper end is not zero when no error was seen."""
    pull = Z_95**2 / count
    middle = (share + pull / 2) / (1 + pull)
    reach = Z_95 * math.sqrt((share * (1 - share) + pull / 4) / count) / (1 + pull)
    return max(0.0, middle - reach) if share else 0.0, min(1.0, middle + reach)


def percent(share: float | None) -> str:
    if share is None:
        return "not measured"
    if 0 < share < 1e-6:
        return "under 0.0001%"
    if 0 < share < 0.01:
        return f"{np.format_float_positional(float(f'{share * 100:.2g}'), trim='-')}%"
    return f"{share:.1%}" if share else "0%"
