"""From what the camera saw to whether the door opens."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from accessd.core.events import Detail, Reason
from accessd.core.people import Person, Status

# Whoever was seen longer ago than this may no longer be the one standing at the door.
MAX_EVIDENCE_AGE_S = 2.0


class Mode(StrEnum):
    ANY = "any"
    FACE_AND_PIN = "face_and_pin"


@dataclass(frozen=True)
class Evidence:
    """The recognizer's one report on an approach. It says who; it knows nothing of rights."""

    reason: Reason  # RECOGNISED, or why not
    person_key: int | None = None
    similarity: float | None = None
    score: float | None = None
    threshold: float | None = None
    rate_holds: bool = False  # whether the threshold is known to hold the admin's stranger rate
    seen_s: float = 0.0
    position_s: float | None = None  # where in the recording, if the camera is one
    failed_try: bool = False  # whether the face was judged, and was not a live colleague's

    def detail(self) -> Detail:
        figures = {
            "similarity": self.similarity,
            "score": self.score,
            "threshold": self.threshold,
            "position_s": self.position_s,
        }
        return {name: round(value, 3) for name, value in figures.items() if value is not None}


@dataclass(frozen=True)
class Decision:
    reason: Reason
    person: Person | None = None

    @property
    def granted(self) -> bool:
        return self.reason is Reason.RECOGNISED


def decide(evidence: Evidence, people: Mapping[int, Person], mode: Mode, now_s: float) -> Decision:
    if evidence.reason is not Reason.RECOGNISED:
        return Decision(evidence.reason)
    if evidence.person_key is None or evidence.person_key not in people:
        return Decision(Reason.UNKNOWN_FACE)
    if not evidence.rate_holds:
        # A match too doubtful to open the door is too doubtful to put a name in the log.
        return Decision(Reason.PIN_REQUIRED)
    person = people[evidence.person_key]
    if person.status is not Status.ACTIVE:
        return Decision(Reason.REVOKED, person)
    if mode is Mode.FACE_AND_PIN:
        return Decision(Reason.PIN_REQUIRED, person)
    if now_s - evidence.seen_s > MAX_EVIDENCE_AGE_S:
        return Decision(Reason.TOO_LATE, person)
    return Decision(Reason.RECOGNISED, person)
