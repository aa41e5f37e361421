"""An approach, with where its person is in the picture and when they were last looked at."""

import math
from dataclasses import dataclass, replace

from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.hardware.frames import Frame
from accessd.recognition import quality
from accessd.recognition.approach import FRAMES_PER_JUDGEMENT, Approach
from accessd.recognition.tracking import Track
from accessd.vision.faces import Floats, Image

# How often to check that a decided face is the same one: the next in a queue takes the same spot.
RECHECK_S = 0.5


@dataclass(eq=False)
class Visit:
    approach: Approach
    track: Track | None  # None once its place in the picture has gone to someone else
    seen: Frame
    checked_s: float = -math.inf
    last_embedded: tuple[Image, Floats] | None = None
    split: bool = False  # whether it has shared a track with another visit

    @property
    def is_stray(self) -> bool:
        """One odd frame in someone's approach is a bad picture, not another person."""
        stayed = self.track is not None and self.approach.frames > FRAMES_PER_JUDGEMENT
        return self.split and self.approach.glimpses < 2 and not stayed

    def is_resting(self, now_s: float) -> bool:
        return self.approach.decided and now_s - self.checked_s < RECHECK_S

    def known_vector(self, aligned: Image) -> Floats | None:
        if self.last_embedded is None:
            return None
        picture, vector = self.last_embedded
        is_repeat = quality.looks_unchanged(aligned, picture) and self.approach.may_repeat(vector)
        return vector if is_repeat else None

    def flawed(self, reason: Reason, frame: Frame) -> list[Evidence]:
        self.checked_s = frame.time_s
        return self.stamped(self.approach.add(reason))

    def stamped(self, outcome: Evidence | None) -> list[Evidence]:
        when = self.seen
        return [replace(outcome, seen_s=when.time_s, position_s=when.position_s)] if outcome else []
