"""A paired door's copy of the site's people. Changes may come in any order, and twice."""

from accessd.admin import erasure
from accessd.admin.desk import Desk
from accessd.core.hours import parse_hours
from accessd.core.people import Person, Status, folded
from accessd.core.rights import Cardholder
from accessd.store import engines, erasures, faces, people, rights, site, uids
from accessd.store.database import Database
from accessd.store.site import Position, Progress
from accessd.sync.messages import Changes, EngineRecord, GroupRecord, Record

STRAYS_AT_ONCE = 100


def apply(desk: Desk, changes: Changes) -> None:
    db = desk.db
    with db.transaction():
        progress = site.progress(db)
        position = progress.position
        if changes.through.groups > position.groups:
            _groups(db, changes.groups)
        if changes.engine and changes.through.engine > position.engine:
            _engine(db, changes.engine)
        groups = {folded(group.name): group.key for group in rights.groups(db)}
        for record in changes.records:
            _record(desk, record, groups)
        position = _advanced(position, changes)
        progress = progress.model_copy(update={"position": position, "lost_mark": None})
        if not (progress.has_strays and position.people >= changes.head.people):
            site.save_progress(db, progress)
            return
    # Only once they are gone is the door in step. If it is killed first, the hub sends this again.
    _erase_strays(desk)
    with db.transaction():
        site.save_progress(db, progress.model_copy(update={"has_strays": False}))


def start_over(db: Database, progress: Progress) -> None:
    """The door keeps its people until the hub has spoken of them. Expects a transaction."""
    uids.forget_versions(db)
    site.save_progress(db, progress.model_copy(update={"position": Position(), "has_strays": True}))


def _advanced(position: Position, changes: Changes) -> Position:
    """Past a gap it stays put, so that the hub sends what was missed."""
    after, through = changes.after, changes.through
    revision = through.people if after.people <= position.people else 0
    losses = through.losses if after.losses <= position.losses else 0
    return Position(
        people=max(position.people, revision),
        losses=max(position.losses, losses),
        groups=max(position.groups, through.groups),
        engine=max(position.engine, through.engine if changes.engine else 0),
        mark=max(position.mark, through.mark),
    )


def _groups(db: Database, records: list[GroupRecord]) -> None:
    kept = {rights.save_group(db, r.name, r.doors, parse_hours(r.hours)).key for r in records}
    for group in rights.groups(db):
        if group.key not in kept:
            rights.remove_group(db, group)


def _engine(db: Database, record: EngineRecord) -> None:
    had = dict(engines.everything(db)[0])
    for embedder, basis in record.eigenfaces:
        if embedder not in had:
            engines.replace_basis(db, embedder, basis, ())
            erasures.note_traces(db)
    for calibration in record.calibrations:
        engines.replace_calibration(db, *calibration)


def _record(desk: Desk, record: Record, groups: dict[str, int]) -> None:
    db, known = desk.db, uids.find(desk.db, record.uid)
    if known and (known.version or 0) >= record.version:
        return
    present = known.person if known and known.person.status is not Status.ERASED else None
    # A restored hub has someone again who was erased here, but it has revoked them at our word.
    stays_erased = known and not present and record.status is Status.REVOKED
    if record.status is Status.ERASED or stays_erased:
        # Even someone unknown here leaves a row, or an old record could bring them in.
        gone = known.person if known else people.add(db, record.uid, "")
        if present:
            erasure.remove(desk, present)
        elif not known:
            rights.save(db, Cardholder(gone, frozenset()))
            people.blank(db, gone)
        uids.claim(db, people.get(db, gone.key), record.uid, record.version)
    elif person := present or _newcomer(desk, record):
        person = Person(person.key, record.id, record.name, record.status)
        uids.claim(db, person, record.uid, record.version)
        _faces(db, person, record)
        memberships = frozenset(groups[n] for n in map(folded, record.groups) if n in groups)
        digests = {k: d for k, d in record.digests.items() if _takes(db, person, record, d)}
        terms = (record.valid_from, record.valid_until, record.long_unlock)
        rights.save(db, Cardholder(person, memberships, *terms, digests=digests))


def _newcomer(desk: Desk, record: Record) -> Person | None:
    """An ID passes from one person to another only through an erasure."""
    namesake = uids.namesake(desk.db, record.id)
    if namesake and namesake.version is None:
        return namesake.person  # from before the pairing, so that the log goes on naming them
    if namesake and (namesake.version or 0) > record.version:
        return None
    if namesake:
        erasure.remove(desk, namesake.person)
    return people.add(desk.db, record.id, record.name)


def _takes(db: Database, person: Person, record: Record, digest: str) -> bool:
    """A card that has been passed on is with whoever has the newer record."""
    if (owner := rights.owner(db, digest)) is None or owner.key == person.key:
        return True
    if (known := uids.namesake(db, owner.id)) and (known.version or 0) > record.version:
        return False
    rights.void(db, owner, digest)
    return True


def _faces(db: Database, person: Person, record: Record) -> None:
    """The door that a site began with keeps its crops."""
    crops = {face.photo_sha256: face.crop for face in faces.of_person(db, person.key)}
    if crops.keys() - {face.photo_sha256 for face in record.faces}:
        erasures.note_traces(db)
    faces.remove_with_consents(db, person)
    consents = [faces.add_consent(db, person, consent) for consent in record.consents]
    for face in record.faces:
        crop = crops.get(face.photo_sha256, faces.NO_CROP)
        key = faces.add(db, person, consents[face.consent], face.photo_sha256, crop)
        for embedder, vector in face.templates.items():
            faces.set_template(db, key, embedder, vector)


def _erase_strays(desk: Desk) -> None:
    while strays := uids.strays(desk.db, STRAYS_AT_ONCE):
        with desk.db.transaction():
            for person in strays:
                erasure.remove(desk, person)
