"""Erasing a face, or a whole person."""

from datetime import datetime, timedelta

from accessd.admin.desk import Desk, ErasedError
from accessd.core.events import EventType, Reason
from accessd.core.people import Person
from accessd.store import engines, erasures, faces, files, log, rights
from accessd.store.erasures import Receipt
from accessd.store.snapshots import Snapshots

# A try that failed to recognise them, or the door that they left open, names nobody.
NEAR = timedelta(minutes=2)
BEYOND_REACH = (
    "Earlier backups and exports, the system's journal and MQTT's subscribers may still hold "
    "their data."
)
NONE_HERE = "none was recorded here"
LEARNT = "The eigenfaces were trained on their face. Run `accessd train eigenfaces` again."


def erase_face(desk: Desk, person: Person, reason: Reason) -> int:
    """How many faces they had. Call `finish` once the transaction has ended."""
    db = desk.db
    with db.transaction():
        person = desk.present(person)
        faces.end_consents(db, person, desk.now().wall, reason)
        if count := faces.remove_all(db, person):
            erasures.note_traces(db)
            desk.record(EventType.FACE_ERASED, person, {"faces": count}, reason)
    return count


def withdraw(desk: Desk, person: Person) -> int:
    db, now = desk.db, desk.now().wall.isoformat()
    with db.transaction():
        before = faces.consents(db, desk.present(person))
        if not before:  # a sheet may hold their consent, and bring their photo later
            faces.add_consent(db, person, faces.ConsentRecord(now, NONE_HERE, None, desk.author))
        count = erase_face(desk, person, Reason.WITHDRAWN)
        if not count and faces.consents(db, person) != before:
            desk.record(EventType.FACE_ERASED, person, {"faces": 0}, Reason.WITHDRAWN)
    finish(desk)
    return count


def erase(desk: Desk, person_id: str) -> Receipt:
    """For an ID that is erased already, it only finishes the work and gives the receipt again."""
    try:
        receipt = _erase(desk, desk.person(person_id))
    except ErasedError as error:
        receipt = error.receipt
    finish(desk)
    return receipt


def _erase(desk: Desk, person: Person) -> Receipt:
    db = desk.db
    desk.check_editable()
    times = _times(desk, person)
    pictures = Snapshots(desk.settings.state_dir)
    snapshots = pictures.remove_near(times, NEAR)
    with db.transaction():
        counts = {
            "faces": len(faces.photo_digests(db, person)),
            "credentials": len(rights.holder(db, desk.present(person)).digests),
            "snapshots": snapshots,
            "events": len(times),
        }
        erasures.remove(db, person)
        # With no person: the receipt must not say which of the nameless events were theirs.
        # In an event, `credentials` is what was shown at the door.
        detail = {name.replace("credentials", "pins_and_cards"): n for name, n in counts.items()}
        event = desk.record(EventType.PERSON_ERASED, None, detail)
        receipt = Receipt(receipt=event.id, time=event.time, by=desk.author, **counts)
        erasures.remember(db, person.id, receipt)
    pictures.remove_near(times, NEAR)  # any that the door has taken meanwhile
    return receipt


def remove(desk: Desk, person: Person) -> None:
    """At a paired door, whose hub keeps the receipt. Expects the caller's transaction."""
    Snapshots(desk.settings.state_dir).remove_near(_times(desk, person), NEAR)
    erasures.remove(desk.db, person)


def _times(desk: Desk, person: Person) -> list[datetime]:
    return [event.time for _, event in log.all_after(desk.db, 0, log.Filter(person.key))]


def finish(desk: Desk) -> None:
    files.clear_scratch(desk.settings.state_dir)
    erasures.clear_traces(desk.db)


def is_learnt(desk: Desk, person: Person) -> bool:
    trained = engines.basis(desk.db)
    return bool(trained and trained[1] & faces.photo_digests(desk.db, person))


def unbar(desk: Desk, person_id: str) -> None:
    """Lets an erased ID be used again. Nothing of the person comes back."""
    desk.check_editable()
    with desk.db.transaction():
        for receipt in erasures.receipts(desk.db, person_id):
            desk.record(EventType.PERSON_UNBARRED, None, {"receipt": receipt.receipt})
        erasures.forget(desk.db, person_id)
