"""Who the door's matcher takes a still for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.core.people import Person
from accessd.core.policy import Evidence, Mode, decide
from accessd.recognition.pipeline import Pipeline
from accessd.recognition.quality import ADVICE
from accessd.store import people
from accessd.store.database import Database
from accessd.vision import photos


@dataclass(frozen=True)
class Identification:
    file: Path
    evidence: Evidence  # with the reason that the door would give
    person: Person | None = None
    faces: int = 0
    message: str | None = None


def identify(
    files: Iterable[Path], mode: Mode, db: Database, pipeline: Pipeline
) -> Iterator[Identification]:
    everyone = {person.key: person for person in people.everyone(db)}
    for file in files:
        try:
            still = photos.decode(photos.read(file))
        except AccessdError as error:
            yield Identification(file, Evidence(Reason.UNREADABLE), message=str(error))
            continue
        evidence, faces = pipeline.identify(still)
        reason = decide(evidence, everyone, mode, evidence.seen_s).reason
        message = ADVICE.get(reason)
        if faces > 1 and not message:
            message = f"There are {faces} faces of similar size. The most prominent was judged."
        person = everyone.get(evidence.person_key or 0)
        yield Identification(file, replace(evidence, reason=reason), person, faces, message)
