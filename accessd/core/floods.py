"""Counting what an outsider can repeat at will, so that it takes little room in the log."""

import math
from dataclasses import dataclass

FIRST_GAP_S, LONGEST_GAP_S = 1.0, 3600.0


@dataclass
class Flood:
    """The first is told at once. The rest are told as counts, at gaps that double."""

    untold: int = 0
    _told_s: float = -math.inf
    _gap_s: float = 0

    def take(self, now_s: float) -> int:
        """How many to tell of now."""
        if not self.untold or now_s < self._told_s + self._gap_s:
            return 0
        was_quiet = now_s - self._told_s >= 2 * LONGEST_GAP_S
        self._gap_s = FIRST_GAP_S if was_quiet else min(2 * self._gap_s, LONGEST_GAP_S)
        count, self.untold, self._told_s = self.untold, 0, now_s
        return count
