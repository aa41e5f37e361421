"""Who the door's matcher takes a still for."""

from dataclasses import dataclass, replace
from pathlib import Path

from accessd.core.clock import Moment
from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.core.people import Person
from accessd.core.policy import Claim, Evidence, decide, face_claim
from accessd.core.rules import Rules
from accessd.recognition.pipeline import Pipeline
from accessd.recognition.quality import ADVICE
from accessd.store import rights, state
from accessd.store.database import Database
from accessd.vision import photos
from accessd.vision.faces import Image


@dataclass(frozen=True)
class Identification:
    evidence: Evidence  # with the reason that the door would give
    person: Person | None = None
    faces: int = 0
    message: str | None = None


class Identifier:
    def __init__(self, rules: Rules, db: Database, pipeline: Pipeline, now: Moment) -> None:
        self._rules, self._pipeline, self._now = rules, pipeline, now
        self._roster, self._lockdown = rights.roster(db), state.memory(db).lockdown

    def identify_file(self, file: Path) -> Identification:
        try:
            still = photos.decode(photos.read(file))
        except AccessdError as error:
            return Identification(Evidence(Reason.UNREADABLE), message=str(error))
        return self.identify(still)

    def identify(self, still: Image) -> Identification:
        roster, now = self._roster, self._now
        evidence, faces = self._pipeline.identify(still)
        reason = face_claim(replace(evidence, seen_s=now.monotonic_s), roster)
        if isinstance(reason, Claim):
            reason = decide(reason, roster, self._rules, now, lockdown=self._lockdown).reason
        message = ADVICE.get(reason)
        if faces > 1 and not message:
            message = f"There are {faces} faces of similar size. The most prominent was judged."
        holder = roster.holders.get(evidence.person_key or 0)
        person = holder.person if holder else None
        return Identification(replace(evidence, reason=reason), person, faces, message)
