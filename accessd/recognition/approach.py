"""One person's approach: frames fused into at most three judgements, and one outcome."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.recognition.matcher import Matcher
from accessd.vision.faces import Floats, Image, unit
from accessd.vision.liveness import Liveness

FRAMES_PER_JUDGEMENT = 5
# Each judgement is another try for a stranger.
MAX_JUDGEMENTS = 3
# Someone who has not been judged after this many frames is told so, not left waiting.
MAX_FRAMES = 50
MIN_LIVENESS = 0.3
# A match this far above the threshold, and plainly live, need not wait for more frames.
EARLY_FRAMES = 2
EARLY_MARGIN = 0.15
EARLY_LIVENESS = 0.8
# Another frame of the same picture does not make up this much.
HOPELESS_MARGIN = 0.2


@dataclass(eq=False)
class Glimpse:
    vector: Floats
    liveness: Liveness | None
    surroundings: list[Image]

    @cached_property
    def live(self) -> float:
        """Worked out on demand: only a face that matches someone is worth the cost."""
        return self.liveness.score(self.surroundings) if self.liveness else 1.0


class Approach:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._sum: Floats | None = None
        self._unjudged: list[Glimpse] = []
        self._refusals: list[Evidence] = []
        self._flaws: Counter[Reason] = Counter()
        self.glimpses = 0
        self.decided = False

    @property
    def frames(self) -> int:
        return self.glimpses + self._flaws.total()

    def likeness(self, vector: Floats) -> float:
        """To the frames so far."""
        return -math.inf if self._sum is None else float(unit(self._sum) @ vector)

    def may_repeat(self, vector: Floats) -> bool:
        """Whether a vector can stand in for a later frame that looks the same.

        One that could help to admit somebody never can: each such frame is embedded.
        """
        if self.decided:
            return True
        evidence = self._matcher.match([vector])
        return evidence.score is None or evidence.score < self._matcher.threshold - HOPELESS_MARGIN

    def add(self, seen: Glimpse | Reason) -> Evidence | None:
        """Take one frame, or the reason that it was of no use. Returns the outcome, once."""
        if isinstance(seen, Glimpse):  # also once decided, to keep up with a head that turns
            self._sum = seen.vector if self._sum is None else self._sum + seen.vector
        if self.decided:
            return None
        if isinstance(seen, Reason):
            self._flaws[seen] += 1
        else:
            self.glimpses += 1
            self._unjudged.append(seen)
            if matched := self._judge():
                self.decided = True
                return matched
        if len(self._refusals) >= MAX_JUDGEMENTS or self.frames >= MAX_FRAMES:
            return self.end()
        return None

    def end(self) -> Evidence | None:
        """Ending never admits: whoever is at the door by now may be someone else."""
        if self.decided:
            return None
        self.decided = True
        # Leaving before a judgement must not hide a try, or a photo.
        if self._unjudged and (evidence := self._verdict()).failed_try:
            self._refusals.append(evidence)
        flaw = max(self._flaws, key=self._flaws.__getitem__, default=Reason.LEFT_EARLY)
        if not self._refusals:
            return Evidence(flaw)
        # A spoof matters more to security than the frames in which it did not match.
        refusal = max(self._refusals, key=lambda e: (e.reason is Reason.NOT_LIVE, e.score or 0))
        # Where most frames were of no use, the few that passed were hardly better.
        if refusal.reason is Reason.UNKNOWN_FACE and self._flaws.total() > self.glimpses:
            return replace(refusal, reason=flaw)
        return refusal

    def _judge(self) -> Evidence | None:
        if len(self._unjudged) < EARLY_FRAMES:
            return None
        if len(self._unjudged) < FRAMES_PER_JUDGEMENT:
            evidence = self._match()
            strong = (evidence.score or 0) - (evidence.threshold or 0) >= EARLY_MARGIN
            return evidence if strong and self._liveness() >= EARLY_LIVENESS else None
        if not (evidence := self._verdict()).failed_try:
            return evidence
        self._refusals.append(evidence)
        self._unjudged = []
        return None

    def _verdict(self) -> Evidence:
        if (evidence := self._match()).failed_try or self._liveness() >= MIN_LIVENESS:
            return evidence
        return replace(evidence, reason=Reason.NOT_LIVE, person_key=None, failed_try=True)

    def _match(self) -> Evidence:
        return self._matcher.match([each.vector for each in self._unjudged])

    def _liveness(self) -> float:
        """Also of just the frames that made the match: a stranger must not vouch for a photo."""
        scores = np.array([each.live for each in self._unjudged])
        made_it = self._matcher.witnesses([each.vector for each in self._unjudged])
        return float(min(scores.mean(), scores[made_it].mean()))
