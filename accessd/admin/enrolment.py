"""Enrolling a person: their consent, faces and log entry in one transaction."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from accessd.admin import portraits, rights
from accessd.admin.consent import Consent
from accessd.admin.desk import Desk
from accessd.admin.portraits import Examined, Portrait, Refusal, Source
from accessd.core.errors import AccessdError
from accessd.core.events import EventType, Reason
from accessd.core.people import Person, label
from accessd.recognition import templates
from accessd.recognition.engine import NotTrainedError, detector_for
from accessd.recognition.pipeline import Pipeline
from accessd.store import erasures, faces, people
from accessd.store.database import StoreError

MAX_FACES = 200
NO_USABLE_PHOTO = "There is no usable photo. Give a sharp one of their whole face, from the front."


class Result(StrEnum):
    ENROLLED = "enrolled"
    ADDED = "added"  # with no face, since the sheet has no photos
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    NEEDS_PHOTO = "needs_photo"
    NO_CONSENT = "no_consent"
    WITHDRAWN = "withdrawn"
    SKIPPED = "skipped"
    REFUSED = "refused"


@dataclass(frozen=True)
class Outcome:
    id: str
    result: Result
    faces: int = 0  # how many the person has now
    refusals: Sequence[Refusal] = ()
    message: str | None = None
    row: int | None = None
    name: str | None = None
    new_pin: str | None = field(default=None, repr=False)


class Enroller:
    def __init__(self, desk: Desk, pipeline: Pipeline | None = None) -> None:
        desk.check_editable()
        self._desk = desk
        self._pipeline: Pipeline | None
        try:
            self._pipeline = pipeline or Pipeline(desk.settings, desk.db)
        except NotTrainedError:
            self._pipeline = None  # the crops are kept, to train on and to project afterwards
        self.engine = self._pipeline.engine if self._pipeline else None
        self.detector = self.engine.detector if self.engine else detector_for(desk.settings)
        self.embedder = self.engine.embedder if self.engine else None

    def enrol(
        self,
        person_id: str,
        name: str | None,
        photos: Sequence[Source],
        consent: Consent,
        *,
        replace_faces: bool = False,
        skip_bad_photos: bool = False,
        look_alike: bool = False,
    ) -> Outcome:
        """Adds to the person's faces, unless told to replace them. Safe to run again."""
        desk, db = self._desk, self._desk.db
        had: set[str] = set()
        refusals: list[Refusal] = []
        try:
            person_id, name = label(person_id, "ID"), None if name is None else label(name, "name")
            person = rights.admissible(desk, person_id)
            had = faces.photo_digests(db, person) if person else set()
            kept = set() if replace_faces else had
            examined = self.examine(photos, kept)
            new, refusals = self.screen(examined, None if replace_faces else person)
            if refusals and not skip_bad_photos:
                raise AccessdError("Nothing was saved. Replace or leave out the refused photos.")
            if not new and not kept:
                raise AccessdError(NO_USABLE_PHOTO)
            twin = self.twin(new, person, confirmed=look_alike, replacing=replace_faces)
            with db.transaction():
                before = rights.admissible(desk, person_id)  # again: the photos took a while
                person = before or rights.create(desk, person_id, name)
                if name and name != person.name:
                    person = rights.change(desk, person.id, {"name": name}).person
                changed = self.add_faces(person, new, consent, replacing=replace_faces)
        except StoreError:
            raise
        except AccessdError as error:
            return Outcome(person_id, Result.REFUSED, len(had), refusals, str(error))
        result = Result.UPDATED if changed or person != before else Result.UNCHANGED
        result = result if before else Result.ENROLLED
        return Outcome(person.id, result, len(kept) + len(new), refusals, twin)

    def caveat(self) -> str | None:
        """Why those enrolled will not get in by face, if so."""
        if self._pipeline is None:
            return "Nobody is recognised until you run `accessd train eigenfaces`."
        self._pipeline.refresh()
        return self._pipeline.shortfall()

    def examine(self, photos: Sequence[Source], known: Container[str]) -> Examined:
        """The slow part. It leaves the database alone, so any thread may call it."""
        if len(photos) > MAX_FACES:
            raise AccessdError(f"That is over {MAX_FACES} photos. Three to five are enough.")
        return portraits.examine(photos, self.detector, self.embedder, known)

    def screen(self, examined: Examined, person: Person | None) -> Examined:
        """Refuses the photos that show someone else than the others, or than that person."""
        (new, refusals), engine = examined, self.engine
        if not (engine and new and (least_similarity := engine.calibration.different_people)):
            return examined
        had = templates.of_person(self._desk.db, person.key, engine.embedder) if person else []
        strays = portraits.strays(new, had, least_similarity)
        refused = [Refusal.of(stray.file, Reason.DIFFERENT_PERSON) for stray in strays]
        return Examined([each for each in new if each not in strays], refusals + refused)

    def twin(
        self,
        new: list[Portrait],
        person: Person | None,
        *,
        confirmed: bool,
        replacing: bool = False,
    ) -> str | None:
        """Says whom a confirmed look-alike looks like, and refuses any other.

        Under a second ID, a face would outlive the revocation of its first.
        """
        pipeline, vectors = self._pipeline, [each.vector for each in new if each.vector is not None]
        if not (pipeline and vectors and pipeline.engine.calibration.different_people):
            return None
        pipeline.refresh()
        if person and not replacing:
            vectors += templates.of_person(self._desk.db, person.key, pipeline.engine.embedder)
        key = pipeline.matcher.taken_for(vectors, besides=person.key if person else None)
        if key is None:
            return None
        other = people.get(self._desk.db, key).id
        if confirmed:
            return f"The door cannot tell them from {other}, so each needs a PIN or card."
        raise AccessdError(
            f"This face is enrolled already, as {other}. If it is someone else who looks the same, "
            "confirm that with --look-alike. Neither will then get in without a PIN or card."
        )

    def add_faces(
        self, person: Person, new: list[Portrait], consent: Consent, *, replacing: bool = False
    ) -> bool:
        """Expects the caller's transaction. Returns whether any was new."""
        desk, db = self._desk, self._desk.db
        if replaced := bool(replacing and faces.remove_all(db, person)):
            erasures.note_traces(db)
        present = faces.photo_digests(db, person)
        if not (new := [portrait for portrait in new if portrait.sha256 not in present]):
            return False
        if len(present) + len(new) > MAX_FACES:
            raise AccessdError(f"That makes over {MAX_FACES} faces. Enrol with --replace.")
        notice = consent.notice or desk.settings.privacy.notice
        record = faces.ConsentRecord(desk.now().wall.isoformat(), consent.text, notice, desk.author)
        consent_key = faces.add_consent(db, person, record)
        for portrait in new:
            face_key = faces.add(db, person, consent_key, portrait.sha256, portrait.crop)
            if self.embedder and portrait.vector is not None:
                templates.save(db, face_key, self.embedder, portrait.vector)
        people.update(db, person)
        desk.record(EventType.PERSON_ENROLLED, person, {"faces": len(new), "replaced": replaced})
        return True
