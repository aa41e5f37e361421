"""`people import`: each entry in a transaction of its own, while the next ones' photos are read."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from accessd.admin import credentials, erasure, rights, staleness
from accessd.admin.consent import Answer
from accessd.admin.desk import Desk
from accessd.admin.enrolment import NO_USABLE_PHOTO, Enroller, Outcome, Result
from accessd.admin.portraits import Examined
from accessd.admin.sheets.staff import DATES, Entry, Staff
from accessd.admin.times import validity_in_words
from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.core.people import Person, Status, without_zeros
from accessd.core.rights import CARD, PIN
from accessd.store import faces, files, log, people
from accessd.store import rights as holders
from accessd.store.database import Database, StoreError
from accessd.vision import workers

DECLINES = "The sheet says no, but they have a face. If it is right, use `accessd people withdraw`."
NO_PHOTOS = "Their folder cannot be read, or has no photos directly in it. Put some there."


@dataclass
class _Job:
    entry: Entry
    known: set[str] | None = None  # the photos to pass over; None if none is to be read
    examined: Examined = field(default_factory=lambda: Examined([], []))
    notes: list[str] = field(default_factory=list)
    new_pin: str | None = None


@contextmanager
def rehearsal(desk: Desk) -> Iterator[Desk]:
    """A dry run is the real thing, on a copy."""
    with files.scratch(desk.settings.state_dir) as folder:
        desk.db.copy_to(folder)
        with Database(folder) as copy:
            copy.run("PRAGMA synchronous = OFF")
            yield replace(desk, db=copy)


class Importer:
    def __init__(
        self, desk: Desk, staff: Staff, *, pins: bool = False, look_alikes: Collection[str] = ()
    ) -> None:
        desk.check_editable()
        self._desk, self._entries, self._pins = desk, staff.entries, pins
        self._look_alikes = {each.casefold() for each in look_alikes}
        listed = {entry.id.casefold() for entry in staff.entries}
        # Whom the sheet may mean by an ID that has gained or lost its leading zeros.
        self._unlisted = {
            without_zeros(each.id): each
            for each in people.everyone(desk.db)
            if each.id.isdecimal() and each.id not in listed
        }
        self._enroller = Enroller(desk) if any(each.photos for each in staff.entries) else None

    def run(self) -> Iterable[Outcome]:
        """One for each entry, in order, and each on disk before it is given."""
        for job in workers.in_order(self._examine, map(self._plan, self._entries)):
            yield self._outcome(job)
        erasure.finish(self._desk)

    def caveats(self) -> Iterator[str]:
        """Why those imported will not get in, if so."""
        if self._enroller and (caveat := self._enroller.caveat()):
            yield caveat
        dates = (each.changes.get(name) for each in self._entries for name in DATES)
        if any(dates) and not self._desk.now().trusted:
            yield "Those with dates are refused until the clock is trusted. See `accessd clock`."

    def _plan(self, entry: Entry) -> _Job:
        db = self._desk.db
        if entry.flaw or entry.skipped or entry.has_left or not (entry.consent and entry.photos):
            return _Job(entry)
        if (person := people.find(db, entry.id)) is None:
            return _Job(entry, set())
        if person.status is Status.REVOKED or staleness.bar(self._desk, person, entry):
            return _Job(entry)
        # With those imported before: an admin has since replaced them.
        had = faces.photo_digests(db, person)
        return _Job(entry, had and had | set(people.imported(db, person).get("photos", ())))

    def _examine(self, job: _Job) -> _Job:
        if self._enroller and job.entry.photos and job.known is not None:
            try:
                job.examined = self._enroller.examine(job.entry.photos, job.known)
            except AccessdError as error:
                job.entry = replace(job.entry, flaw=str(error))
        return job

    def _outcome(self, job: _Job) -> Outcome:
        entry, db = job.entry, self._desk.db
        try:
            result = self._import(job)
        except StoreError:
            raise
        except AccessdError as error:
            result, job.notes, job.new_pin = Result.REFUSED, [str(error)], None
        person = people.find(db, entry.id.encode(errors="replace").decode())
        count = len(faces.photo_digests(db, person)) if person else 0
        if count and entry.answer is Answer.NO:
            job.notes.append(DECLINES)
        return Outcome(
            person.id if person else entry.id,
            result,
            count,
            job.examined.refusals,
            " ".join(job.notes) or None,
            entry.row,
            entry.changes.get("name"),
            job.new_pin,
        )

    def _import(self, job: _Job) -> Result:
        entry, db = job.entry, self._desk.db
        if entry.flaw:
            raise AccessdError(entry.flaw)
        if entry.has_left and not entry.skipped:
            self._check_shut_out(entry)
        if entry.skipped or entry.has_left:
            job.notes.append(entry.skipped or "The sheet says that they have left.")
            return Result.SKIPPED
        person = self._known(entry)
        if self._enroller and job.examined.portraits:
            job.examined = self._enroller.screen(job.examined, person)
            confirmed = entry.id.casefold() in self._look_alikes
            if twin := self._enroller.twin(job.examined.portraits, person, confirmed=confirmed):
                job.notes.append(twin)
        with db.transaction():
            seq, before = log.newest(db), self._known(entry)  # again, now that we hold the lock
            had_face = bool(before and faces.photo_digests(db, before))
            person = self._apply(job, before)
            changed, has_face = log.newest(db) > seq, bool(faces.photo_digests(db, person))
            if entry.photos is not None and entry.consent and not has_face:
                if bar := staleness.bar(self._desk, person, entry):
                    job.notes.append(bar)
                elif entry.row is None:  # a folder says nothing else of them
                    raise AccessdError(NO_USABLE_PHOTO if entry.photos else NO_PHOTOS)
                else:
                    job.notes.append(
                        "No photo is usable." if entry.photos else "It names no photo."
                    )
                    return Result.NEEDS_PHOTO
        if not changed:
            return Result.UNCHANGED
        if has_face and not had_face:
            return Result.ENROLLED
        if had_face and not has_face:
            return Result.WITHDRAWN
        if entry.was_asked and not entry.consent and (job.new_pin or not before):
            return Result.NO_CONSENT
        return Result.UPDATED if before else Result.ADDED

    def _check_shut_out(self, entry: Entry) -> None:
        desk, db = self._desk, self._desk.db
        person = people.find(db, entry.id) or self._with_other_zeros(entry)
        if person is None or person.status is not Status.ACTIVE:
            return
        if not (desk.now().trusted and desk.has_expired(holders.holder(db, person))):
            raise AccessdError(
                f"The sheet says that {entry.id} has left, but {person.id} can still enter. If "
                "that is them, use `accessd people revoke`."
            )

    def _with_other_zeros(self, entry: Entry) -> Person | None:
        is_a_number = entry.row is not None and entry.id.isdecimal()
        return self._unlisted.get(without_zeros(entry.id)) if is_a_number else None

    def _known(self, entry: Entry) -> Person | None:
        person = rights.admissible(self._desk, entry.id)
        if not person and (other := self._with_other_zeros(entry)):
            raise AccessdError(
                f"This may be {other.id}, since spreadsheets drop leading zeros. If so, write it "
                "that way, in a column formatted as text. If not, use `accessd people add` first."
            )
        return person

    def _apply(self, job: _Job, before: Person | None) -> Person:
        desk, db, entry = self._desk, self._desk.db, job.entry
        if before is None and entry.row is None:
            person = rights.create(desk, entry.id)
        elif before is None:
            person = rights.add(desk, entry.id, entry.changes).person
        else:
            news, kept = staleness.news(desk, before, entry.changes)
            person = rights.change(desk, entry.id, news).person
            if kept:
                job.notes.append(f"What an admin has set stands: {', '.join(kept)}.")
        last = people.imported(db, person)
        cells = last | staleness.cells(entry.changes)
        if entry.card:
            self._card(job, person, entry.card)
        if entry.was_asked and entry.answer is not Answer.NOT_YET:
            cells["consent"] = entry.answer
        refuses = entry.answer is Answer.NO and last.get("consent") != Answer.NO
        if refuses:
            erasure.erase_face(desk, person, Reason.WITHDRAWN)
        new = job.examined.portraits
        if (
            self._enroller
            and entry.consent
            and new
            and not staleness.bar(self._desk, person, entry)
        ):
            self._enroller.add_faces(person, new, entry.consent)
            cells["photos"] = sorted({*last.get("photos", ()), *(each.sha256 for each in new)})
        if cells != last:
            people.set_imported(db, person, cells)
        holder = holders.holder(db, person)
        if desk.has_expired(holder):
            job.notes.append(f"They are expired: valid {validity_in_words(holder)}.")
        elif self._pins and not (entry.consent or holder.has_face or PIN in holder.digests):
            job.new_pin = credentials.issue_pin(desk, person)
        return person

    def _card(self, job: _Job, person: Person, number: str) -> None:
        db = self._desk.db
        digest = db.secret.of_card(number)
        if holders.holder(db, person).digests.get(CARD) == digest:
            return
        if holders.was_voided(db, digest):
            job.notes.append("That card was voided. Only `accessd people card` gives it out again.")
        else:
            credentials.issue_card(self._desk, person, number)
