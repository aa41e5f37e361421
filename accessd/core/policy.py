"""From what someone has shown to whether the door opens."""

from dataclasses import dataclass, field
from enum import Enum, auto

from accessd.core.clock import Moment
from accessd.core.events import Detail, Reason
from accessd.core.rights import CARD, FACE, PIN, Cardholder, Credential, Roster
from accessd.core.rules import Mode, Rules

# Whoever was seen longer ago than this may no longer be the one standing at the door.
MAX_EVIDENCE_AGE_S = 2.0
ALONE = {FACE: Reason.RECOGNISED, CARD: Reason.CARD, PIN: Reason.PIN}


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
    look_alikes: tuple[int, ...] = ()  # whom it could be, if the reason is LOOK_ALIKE

    def detail(self) -> Detail:
        figures = {
            "similarity": self.similarity,
            "score": self.score,
            "threshold": self.threshold,
            "position_s": self.position_s,
        }
        return {name: round(value, 3) for name, value in figures.items() if value is not None}


@dataclass(frozen=True)
class Claim:
    """What one person has shown so far."""

    candidates: frozenset[int]  # one, unless there is doubt
    shown: frozenset[Credential]
    at_s: float
    # Why a face cannot say who this is. A match too doubtful to open the door is too doubtful to
    # put a name in the log, until a PIN or card bears it out.
    doubt: Reason | None = None
    detail: Detail = field(default_factory=dict)

    def joined(self, later: "Claim") -> "Claim | None":
        """None unless that is another kind of credential, of the same person."""
        if self.shown & later.shown or not (both := self.candidates & later.candidates):
            return None
        detail = {**self.detail, **later.detail}
        return Claim(both, self.shown | later.shown, later.at_s, None, detail)


class Verdict(Enum):
    GRANTED = auto()
    DENIED = auto()
    WAITING = auto()  # for a second credential; the reason is what to log if none comes


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: Reason
    holder: Cardholder | None = None


def face_claim(evidence: Evidence, roster: Roster) -> Claim | Reason:
    """Or why the face is nobody's."""
    doubt: Reason | None
    if evidence.reason is Reason.LOOK_ALIKE:
        keys, doubt = set(evidence.look_alikes), Reason.LOOK_ALIKE
    elif evidence.reason is Reason.RECOGNISED:
        keys = set() if evidence.person_key is None else {evidence.person_key}
        doubt = None if evidence.rate_holds else Reason.PIN_REQUIRED
    else:
        return evidence.reason
    # The recognizer may not yet have heard that a face is withdrawn.
    holders = filter(None, map(roster.holders.get, keys))
    if not (known := frozenset(each.person.key for each in holders if each.has_face)):
        return Reason.UNKNOWN_FACE
    return Claim(known, frozenset({FACE}), evidence.seen_s, doubt, evidence.detail())


def decide(claim: Claim, roster: Roster, rules: Rules, now: Moment, *, lockdown: bool) -> Decision:
    holder = None if claim.doubt else roster.holders[min(claim.candidates)]
    if lockdown:
        return Decision(Verdict.DENIED, Reason.LOCKDOWN, holder)
    if holder and (refusal := roster.refusal(holder, rules, now)):
        return Decision(Verdict.DENIED, refusal, holder)
    if now.monotonic_s - claim.at_s > MAX_EVIDENCE_AGE_S:
        return Decision(Verdict.DENIED, Reason.TOO_LATE, holder)
    one_is_enough = rules.mode_at(now) is Mode.ANY
    if claim.doubt:
        # Where one credential is enough there is nothing to wait for: the PIN opens by itself.
        return Decision(Verdict.DENIED if one_is_enough else Verdict.WAITING, claim.doubt)
    assert holder
    if not one_is_enough and (missing := _missing(claim.shown, holder)):
        return Decision(Verdict.WAITING, missing, holder)
    reason = ALONE[min(claim.shown)] if len(claim.shown) == 1 else Reason.TWO_FACTORS
    return Decision(Verdict.GRANTED, reason, holder)


def _missing(shown: frozenset[Credential], holder: Cardholder) -> Reason | None:
    if FACE in shown:
        return None if len(shown) > 1 else Reason.PIN_REQUIRED
    if holder.has_face:
        return Reason.FACE_REQUIRED
    if PIN not in shown:
        return Reason.PIN_REQUIRED
    return None if CARD in shown else Reason.CARD_REQUIRED
