"""What other thresholds would have done, and three that are worth knowing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from accessd.trials.tries import Trials
from accessd.vision.faces import Floats

Shares = NDArray[np.float64]


@dataclass(frozen=True)
class Costs:
    false_accept: float
    miss: float


@dataclass(frozen=True)
class Point:
    threshold: float
    fpir: float
    fnir: float
    tpr: float  # TP / (TP + FN)


class Curve:
    """By the score alone: the rule for look-alikes is no part of it."""

    def __init__(self, trials: Trials) -> None:
        self.staff: Floats = np.sort(trials.own_scores())
        self.strangers: Floats = np.sort(trials.strangers.score)
        # Between two of the staff's scores, raising the threshold only ever helps.
        self._found = np.unique(self.staff[np.isfinite(self.staff)])
        self._above_strangers = np.nextafter(self.strangers[-1], np.float32(2))
        self.thresholds: Floats = np.union1d(self._found, [self._above_strangers])
        self.fpir, self.fnir = self._rates(self.thresholds)

    def at(self, threshold: float | np.float32) -> Point:
        fpir, fnir = (float(each[0]) for each in self._rates(np.array([threshold], np.float32)))
        return Point(float(threshold), fpir, fnir, 1 - fnir)

    def threshold_for(self, fpir: float) -> float:
        """The lowest that admits no more than that share of these strangers."""
        refused = self.strangers[-1 - int(fpir * len(self.strangers))]
        return float(np.nextafter(refused, np.float32(np.inf)))

    def operating_points(self, costs: Costs) -> dict[str, Point]:
        cost = costs.false_accept * self.fpir + costs.miss * self.fnir
        return {
            "access_control": self.at(self._above_strangers),
            "investigation": self.at(self._found[0] if len(self._found) else self.strangers[0]),
            "least_cost": self.at(self.thresholds[cost.argmin()]),
        }

    def _rates(self, thresholds: Floats) -> tuple[Shares, Shares]:
        refused, missed = (np.searchsorted(s, thresholds) for s in (self.strangers, self.staff))
        return 1 - refused / len(self.strangers), missed / len(self.staff)
