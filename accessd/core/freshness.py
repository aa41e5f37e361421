"""Telling a new message from an old one, between two machines whose clocks need not agree.

Each side stamps what it sends, and echoes the newest stamp that it has heard. An echo shows that a
message was made after a moment which the receiver can date by its own clock.
"""

import math
from typing import NamedTuple

from accessd.core.events import Reason

MICROSECONDS = 1_000_000
# Long enough for a page of people on a poor network.
FRESH_S = 30.0


class Stamp(NamedTuple):
    run: str  # random, and new whenever its sender has forgotten what it heard
    number: int  # it rises with each message


class Stamper:
    def __init__(self, run: str) -> None:
        self.run = run
        self.last = 0

    def stamp(self, now_s: float) -> Stamp:
        self.last = max(self.last + 1, int(now_s * MICROSECONDS))
        return Stamp(self.run, self.last)

    def age_s(self, echo: Stamp | None, now_s: float) -> float:
        return now_s - echo.number / MICROSECONDS if echo and echo.run == self.run else math.inf


class Peer:
    """What has been heard of the other side. It lets no message through twice."""

    def __init__(self, own: Stamper) -> None:
        self._own = own
        self.heard: Stamp | None = None
        self._numbers: dict[str, int] = {}  # by topic: a broker keeps no order between them
        self._first = 0  # of its run
        self._met = 0  # our own number at that time

    def refusal(self, topic: str, stamp: Stamp, echo: Stamp | None, now_s: float) -> Reason | None:
        """None if it is new, and it then counts as heard."""
        if self.heard is None or stamp.run != self.heard.run:
            # A run that has ended cannot echo what we have sent since we met the present one.
            if not echo or echo.number <= self._met or self._own.age_s(echo, now_s) > FRESH_S:
                return Reason.REPLAYED
            self.heard, self._numbers, self._first = stamp, {}, stamp.number
            self._met = self._own.last
        elif stamp.number <= self._numbers.get(topic, self._first - 1):
            return Reason.REPLAYED
        self._numbers[topic], self.heard = stamp.number, max(self.heard, stamp)
        return None

    def knows(self, stamp: Stamp) -> bool:
        return self.heard is not None and self.heard.run == stamp.run
