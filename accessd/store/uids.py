"""People as a hub and its doors name them to each other. Writers expect a transaction."""

from typing import Any, NamedTuple

from accessd.core.people import Person, Status
from accessd.store import people
from accessd.store.database import Database


class Known(NamedTuple):
    person: Person
    version: int | None  # the hub's revision of them; None if it has sent none


class Change(NamedTuple):
    person: Person
    uid: str
    revision: int
    loss: int | None


def find(db: Database, uid: str) -> Known | None:
    return _known(db, "uid", uid)


def namesake(db: Database, person_id: str) -> Known | None:
    return _known(db, "folded_id", person_id.casefold())


def changed(db: Database, after: int, limit: int, *, losses: bool = False) -> list[Change]:
    order = "loss" if losses else "revision"
    columns = f"{people.COLUMNS}, uid, revision, loss"
    sql = f"SELECT {columns} FROM people WHERE {order} > ? ORDER BY {order} LIMIT ?"
    return [Change(people.from_row(row), *row[4:]) for row in db.run(sql, after, limit)]


def claim(db: Database, person: Person, uid: str, version: int) -> None:
    """That row now stands for the hub's person, under the hub's spelling of their ID."""
    displace = "UPDATE people SET uid = lower(hex(randomblob(12))) WHERE uid = ? AND key != ?"
    db.run(displace, uid, person.key)
    db.run(
        "UPDATE people SET uid = ?, version = ?, id = ?, seal = ? WHERE key = ?",
        *(uid, version, person.id, db.secret.seal(person.key, person.id), person.key),
    )


def forget_versions(db: Database) -> None:
    db.run("UPDATE people SET version = NULL")


def strays(db: Database, limit: int) -> list[Person]:
    """Those of whom the hub has said nothing."""
    sql = f"SELECT {people.COLUMNS} FROM people WHERE version IS NULL AND status != ? LIMIT ?"
    return [people.from_row(row) for row in db.run(sql, Status.ERASED, limit)]


def barred(db: Database) -> dict[str, Status]:
    sql = "SELECT uid, status FROM people WHERE status != ?"
    return {uid: Status(status) for uid, status in db.run(sql, Status.ACTIVE)}


def events_after(db: Database, seq: int, limit: int) -> list[Any]:
    """As they are stored, but for the person's uid. That of someone erased names nobody."""
    return db.run(
        "SELECT events.id, time, type, uid, reason, detail FROM events"
        " LEFT JOIN people ON key = person WHERE seq > ? ORDER BY seq LIMIT ?",
        *(seq, limit),
    )


def _known(db: Database, column: str, value: str) -> Known | None:
    rows = db.run(f"SELECT {people.COLUMNS}, version FROM people WHERE {column} = ?", value)
    return Known(people.from_row(rows[0]), rows[0][4]) if rows else None
