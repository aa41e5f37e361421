"""Restoring over a newer database: people go back to how they were, but nobody regains the door.

The log, each status, PINs and cards, erasures, and an earlier end of validity stay as they are.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from accessd.admin import groups
from accessd.admin.desk import Desk
from accessd.admin.rights import terms_of
from accessd.core.errors import AccessdError
from accessd.core.events import Detail, EventType
from accessd.core.people import Person, Status, folded
from accessd.core.rights import Cardholder
from accessd.store import erasures, faces, log, people, rights
from accessd.store.database import KEY_NAME, NAME, Database


@dataclass(frozen=True)
class Change:
    subject: str  # `person` or `group`
    id: str
    restored: list[str]
    kept: list[str]


def roll_back(
    desk: Desk, old: Database, detail: Detail, faces_of: Collection[str], *, dry_run: bool
) -> list[Change]:
    """One person at a time, so that the door goes first. It is safe to run again.

    Faces go back only for the IDs in `faces_of`: one that was replaced may be somebody else's.
    """
    desk.check_editable()
    _check_descends(desk.db, old)
    named = {desk.person(person_id).key for person_id in faces_of}
    changes = list(_groups(desk, old, dry_run=dry_run))
    now, then = ({folded(g.name): g.key for g in rights.groups(db)} for db in (desk.db, old))
    group_keys = {key: now.get(name, -key) for name, key in then.items()}
    before = rights.roster(old).holders
    for person in people.everyone(desk.db):
        if (was := before.get(person.key)) is None:
            changes.append(Change("person", person.id, [], ["added"]))
            continue
        was = replace(was, groups=frozenset(group_keys[key] for key in was.groups))
        with desk.db.transaction():
            change = _person(desk, old, was, with_faces=person.key in named, dry_run=dry_run)
        if change.restored or change.kept:
            changes.append(change)
    erased = (key for key in before if people.get(desk.db, key).status is Status.ERASED)
    changes += [Change("person", "", [], ["erased"]) for _ in erased]
    if not dry_run:
        with desk.db.transaction():
            desk.record(EventType.BACKUP_RESTORED, None, detail)
        erasures.clear_traces(desk.db)
    return changes


def _check_descends(live: Database, old: Database) -> None:
    seq, known = log.newest(old), {key: person_id for key, person_id, _ in people.seals(live)}
    purged = seq <= log.start(live).seq
    same_log = purged or log.link_of(live, seq) == log.link_of(old, seq)
    same_people = all(known.get(key) in (was, "") for key, was, _ in people.seals(old))
    if not (live.secret.key == old.secret.key and same_log and same_people):
        raise AccessdError(
            "There are people here already, and the backup is not an earlier copy of this. To "
            f"replace them all, stop the door or hub, move {NAME} and {KEY_NAME} out of "
            f"{live.path.parent}, and restore again."
        )


def _groups(desk: Desk, old: Database, *, dry_run: bool) -> Iterator[Change]:
    now = {folded(group.name): (group.doors, group.hours) for group in rights.groups(desk.db)}
    for group in rights.groups(old):
        if now.get(folded(group.name)) != (group.doors, group.hours):
            if not dry_run:
                groups.save(desk, group.name, group.doors, group.hours)
            yield Change("group", group.name, ["doors and hours"], [])


def _person(
    desk: Desk, old: Database, was: Cardholder, *, with_faces: bool, dry_run: bool
) -> Change:
    db = desk.db
    now = rights.holder(db, desk.present(was.person))
    goal = replace(
        was,
        person=replace(was.person, status=now.person.status),
        valid_until=min(filter(None, (was.valid_until, now.valid_until)), default=None),
        digests=now.digests,
    )
    person = goal.person
    # A face that was erased since, for whatever reason, has had its consent ended.
    consents, stored = _standing_consents(db, old, person), faces.of_person(old, person.key)
    ended = any(face.consent_key not in consents for face in stored)
    differ = {face.photo_sha256 for face in stored} != faces.photo_digests(db, person)
    restored = _true(
        name=person.name != now.person.name,
        groups=goal.groups != now.groups,
        terms=goal.terms() != now.terms(),
        faces=with_faces and bool(stored) and differ and not ended,
    )
    kept = _true(
        **{now.person.status.value: now.person.status is not was.person.status},
        credentials=now.digests != was.digests,
        end_date=goal.valid_until != was.valid_until,
        face_erased=ended,
        faces=differ and not ended and "faces" not in restored,
    )
    if restored and not dry_run:
        if "faces" in restored:
            _put_faces(db, old, person, consents)
        rights.save(db, goal)
        people.set_imported(db, person, people.imported(old, person))
        detail = {"restored": ",".join(restored), **terms_of(desk, goal)}
        desk.record(EventType.PERSON_RESTORED, person, detail)
    return Change("person", person.id, restored, kept)


def _standing_consents(db: Database, old: Database, person: Person) -> dict[int, int]:
    """By its key in the backup, the present key of each that stands. A hub's records renew them."""
    now = {record: key for key, record in faces.consents(db, person).items() if not record.ended}
    return {key: now[was] for key, was in faces.consents(old, person).items() if was in now}


def _put_faces(db: Database, old: Database, person: Person, consents: dict[int, int]) -> None:
    faces.remove_all(db, person)
    erasures.note_traces(db)
    for face in faces.of_person(old, person.key):
        key = faces.add(db, person, consents[face.consent_key], face.photo_sha256, face.crop)
        for embedder, vector in faces.templates(old, face.key).items():
            faces.set_template(db, key, embedder, vector)


def _true(**facts: bool) -> list[str]:
    return [name for name, holds in facts.items() if holds]
