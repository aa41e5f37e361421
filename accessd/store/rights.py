"""Groups, and each person's rights and credentials. Writers expect the caller's transaction."""

import functools
import json
from datetime import datetime
from typing import Any

from accessd.core.hours import hours_in_words, parse_hours
from accessd.core.people import Person, folded
from accessd.core.rights import MAX_GROUPS, Cardholder, Credential, Group, Roster
from accessd.core.schedule import Schedule
from accessd.store import people, state
from accessd.store.database import DAMAGED, Database, StoreError

_GROUPS = "groups_revision"
_HOLDERS = f"""
    SELECT {people.COLUMNS}, revision, valid_from, valid_until, long_unlock,
        EXISTS (SELECT 1 FROM faces WHERE person = people.key),
        (SELECT json_group_array(access_group) FROM memberships WHERE person = people.key),
        (SELECT json_group_object(kind, digest) FROM credentials WHERE person = people.key)
    FROM people
"""


def check_whole(db: Database) -> None:
    """Only what decides who enters: to check a long log would keep the door shut for minutes."""
    if not db.is_whole("people", "access_groups", "memberships", "credentials", "door_state"):
        raise _damaged(db)


def holder(db: Database, person: Person) -> Cardholder:
    return _holder(db.run(f"{_HOLDERS} WHERE key = ?", person.key)[0])


def holders_since(db: Database, revision: int) -> tuple[list[Cardholder], int]:
    """Everyone changed after that revision, and the revision to ask with next."""
    rows = db.run(f"{_HOLDERS} WHERE revision > ? ORDER BY revision", revision)
    try:
        return [_holder(row) for row in rows], rows[-1][4] if rows else revision
    except ValueError:
        raise _damaged(db) from None


def roster(db: Database, only: Person | None = None) -> Roster:
    everyone = Roster()
    everyone.update([holder(db, only)] if only else holders_since(db, 0)[0], groups(db))
    everyone.reached = state.reached(db)
    return everyone


def save(db: Database, holder: Cardholder) -> None:
    key = holder.person.key
    if _holder(db.run(f"{_HOLDERS} WHERE key = ?", key)[0]).has_more_than(holder):
        people.touch(db, key, is_loss=True)
    dates = (when and when.isoformat() for when in (holder.valid_from, holder.valid_until))
    sql = "UPDATE people SET valid_from = ?, valid_until = ?, long_unlock = ? WHERE key = ?"
    db.run(sql, *dates, holder.long_unlock, key)
    void = "SELECT person, digest FROM credentials WHERE person = ? AND kind = ? AND digest != ?"
    card = holder.digests.get(Credential.CARD, "")
    db.run(f"INSERT OR IGNORE INTO void_cards {void}", key, Credential.CARD, card)
    for table in ("memberships", "credentials"):
        db.run(f"DELETE FROM {table} WHERE person = ?", key)
    for group in holder.groups:
        db.run("INSERT INTO memberships VALUES (?, ?)", key, group)
    for credential, digest in holder.digests.items():
        db.run("INSERT INTO credentials VALUES (?, ?, ?)", key, credential, digest)
    people.update(db, holder.person)


def pin_count(db: Database) -> int:
    return int(db.run("SELECT count(*) FROM credentials WHERE kind != ?", Credential.CARD)[0][0])


def owner(db: Database, digest: str) -> Person | None:
    rows = db.run("SELECT person FROM credentials WHERE digest = ?", digest)
    return people.get(db, rows[0][0]) if rows else None


def void(db: Database, person: Person, digest: str) -> None:
    db.run("DELETE FROM credentials WHERE digest = ?", digest)
    people.touch(db, person.key, is_loss=True)


def void_everything(db: Database) -> None:
    """No hash outlives its key."""
    for key, digest in db.run("SELECT person, digest FROM credentials"):
        void(db, people.get(db, key), digest)
    db.run("DELETE FROM void_cards")


def was_voided(db: Database, card_digest: str) -> bool:
    return bool(db.run("SELECT 1 FROM void_cards WHERE digest = ?", card_digest))


def groups(db: Database) -> list[Group]:
    rows = db.run("SELECT key, name, doors, hours FROM access_groups ORDER BY folded_name")
    return [_group(*row) for row in rows]


def save_group(db: Database, name: str, doors: tuple[str, ...], hours: Schedule) -> Group:
    ((key, name),) = db.run(
        "INSERT INTO access_groups (name, folded_name, doors, hours) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (folded_name) DO UPDATE SET doors = excluded.doors, hours = excluded.hours"
        " RETURNING key, name",
        *(name, folded(name), " ".join(doors), hours_in_words(hours)),
    )
    db.put(_GROUPS, str(groups_revision(db) + 1))
    return Group(key, name, doors, hours)


def remove_group(db: Database, group: Group) -> None:
    db.run("DELETE FROM memberships WHERE access_group = ?", group.key)
    db.run("DELETE FROM access_groups WHERE key = ?", group.key)
    db.put(_GROUPS, str(groups_revision(db) + 1))


def groups_revision(db: Database) -> int:
    return int(db.get(_GROUPS) or 1)


def member_counts(db: Database) -> dict[int, int]:
    return dict(db.run("SELECT access_group, count(*) FROM memberships GROUP BY access_group"))


def _damaged(db: Database) -> StoreError:
    return StoreError(f"Cannot read the rights in the database {db.path}. {DAMAGED}")


@functools.lru_cache(MAX_GROUPS)  # a running door reads them all ten times a second
def _group(key: int, name: str, doors: str, hours: str) -> Group:
    return Group(key, name, tuple(doors.split()), parse_hours(hours))


def _holder(row: Any) -> Cardholder:
    *person, _, valid_from, valid_until, long_unlock, has_face, groups, digests = row
    return Cardholder(
        people.from_row(person),
        frozenset(json.loads(groups)),
        valid_from and datetime.fromisoformat(valid_from),
        valid_until and datetime.fromisoformat(valid_until),
        bool(long_unlock),
        bool(has_face),
        {Credential(kind): digest for kind, digest in json.loads(digests).items()},
    )
