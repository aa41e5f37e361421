"""The lock's state machine, on a monotonic clock.

    LOCKED --request--> PENDING --recorded, or 250 ms--> UNLOCKED --unlock_s--> LOCKED

A request while UNLOCKED starts the time again.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

# How long an unlock waits to be on disk. A failing disk must not shut the staff out.
RECORD_WAIT_S = 0.25


class Phase(Enum):
    LOCKED = auto()
    PENDING = auto()
    UNLOCKED = auto()


@dataclass(frozen=True)
class Door:
    unlock_s: float
    phase: Phase = Phase.LOCKED
    deadline_s: float = math.inf  # when the phase ends by itself

    def requested(self, now_s: float) -> "Door":
        match self.phase:
            case Phase.LOCKED:
                return replace(self, phase=Phase.PENDING, deadline_s=now_s + RECORD_WAIT_S)
            case Phase.PENDING:
                return self
            case Phase.UNLOCKED:
                return self._unlocked(now_s)

    def recorded(self, now_s: float) -> "Door":
        if self.phase is not Phase.PENDING:
            return self
        return self._unlocked(min(now_s, self.deadline_s)).at(now_s)

    def at(self, now_s: float) -> "Door":
        """Time counts from deadlines, so a process that was held up does not open late."""
        if now_s < self.deadline_s:
            return self
        return self.recorded(now_s) if self.phase is Phase.PENDING else self.locked()

    def locked(self) -> "Door":
        return Door(self.unlock_s)

    def _unlocked(self, since_s: float) -> "Door":
        return replace(self, phase=Phase.UNLOCKED, deadline_s=since_s + self.unlock_s)
