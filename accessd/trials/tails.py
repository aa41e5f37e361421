"""The highest of strangers' scores, and the curve that carries them on to rarer ones."""

import math
from dataclasses import dataclass

import numpy as np

from accessd.vision.faces import Floats

# The curve is aimed at a rate this many times stricter than the one asked for.
MARGIN = 3
# How many distinct pairs of people lie beyond the points that give the curve its slope and height.
SLOPE_PAIRS = 100
HEIGHT_PAIRS = 20
MAX_TAIL_SHARE = 0.1
MIN_TAIL_TRIES = 30
# Of the scores' deviation. A flatter tail is a few pairs seen many times.
MIN_SLOPE = 0.3
JUST_ABOVE = 1e-4


@dataclass(frozen=True, eq=False)
class Tail:
    """Exponential, in Fisher's z. Look-alikes are far more common than a normal curve expects."""

    size: int  # of the galleries
    pairs: int
    z: Floats  # falling

    @classmethod
    def of(cls, scores: Floats, size: int, pairs: int) -> "Tail":
        return cls(size, pairs, np.sort(np.arctanh(np.clip(scores, -0.99999, 0.99999)))[::-1])

    @property
    def slope(self) -> float:
        """By how much z rises when the rate falls by a factor of e."""
        tail = self.z[: self._tries_beyond(SLOPE_PAIRS) + 1]
        return max(float(np.mean(tail - tail[-1])), MIN_SLOPE * float(self.z.std()))

    def threshold(self, people: int, rate: float, slope: float) -> float:
        """The slope is the largest set's: a small set does not reach far enough to show its own."""
        allowed = len(self.z) * rate * self.size / people
        start = max(self._tries_beyond(HEIGHT_PAIRS), int(allowed / MARGIN))
        fitted = self.z[start] + slope * math.log(max(start * MARGIN / allowed, 1))
        # Whatever the curve says, the rate must hold for the tries that were seen.
        return math.ceil(1000 * math.tanh(max(fitted, self.z[int(allowed)] + JUST_ABOVE))) / 1000

    def _tries_beyond(self, pairs: int) -> int:
        share = min(pairs * self.size / self.pairs, MAX_TAIL_SHARE)
        return min(max(int(share * len(self.z)), MIN_TAIL_TRIES), len(self.z) // 2)
