"""People. Functions that write expect the caller's transaction."""

import json
import secrets
from datetime import date
from typing import Any

from accessd.core.people import Person, Status, searchable
from accessd.core.rights import DEFAULT_GROUP
from accessd.store.database import Database

COLUMNS = "people.key, people.id, people.name, people.status"
NEXT_REVISION = "(SELECT coalesce(max(revision), 0) + 1 FROM people)"


def from_row(row: Any) -> Person:
    return Person(row[0], row[1], row[2], Status(row[3]))


def find(db: Database, person_id: str) -> Person | None:
    rows = db.run(f"SELECT {COLUMNS} FROM people WHERE folded_id = ?", person_id.casefold())
    return from_row(rows[0]) if rows else None


def get(db: Database, key: int) -> Person:
    return from_row(db.run(f"SELECT {COLUMNS} FROM people WHERE key = ?", key)[0])


def count(db: Database) -> int:
    """Through the index: an erased person's folded ID begins with a space, as no other can."""
    return int(db.run("SELECT count(*) FROM people WHERE folded_id >= '!'")[0][0])


def changed_since(db: Database, revision: int) -> tuple[list[Person], int]:
    """Everyone changed after that revision, and the revision to ask with next."""
    sql = f"SELECT {COLUMNS}, revision FROM people WHERE revision > ? ORDER BY revision"
    rows = db.run(sql, revision)
    return [from_row(row) for row in rows], rows[-1][-1] if rows else revision


def everyone(db: Database) -> list[Person]:
    return [each for each in changed_since(db, 0)[0] if each.status is not Status.ERASED]


def search(db: Database, text: str, after_id: str, limit: int) -> list[Person]:
    """Those whose ID or name holds each word, in any case and without accents, by ID."""
    words = searchable(text).split()
    holds = " AND instr(searchable(id || ' ' || name), ?)" * len(words)
    sql = f"SELECT {COLUMNS} FROM people WHERE folded_id > ?{holds} ORDER BY folded_id LIMIT ?"
    return [from_row(row) for row in db.run(sql, after_id.casefold() or " ~", *words, limit)]


def add(db: Database, person_id: str, name: str) -> Person:
    ((key,),) = db.run(
        "INSERT INTO people (id, folded_id, name, status, uid, revision)"
        f" VALUES (?, ?, ?, ?, ?, {NEXT_REVISION}) RETURNING key",
        *(person_id, person_id.casefold(), name, Status.ACTIVE, secrets.token_hex(12)),
    )
    db.run("UPDATE people SET seal = ? WHERE key = ?", db.secret.seal(key, person_id), key)
    sql = "INSERT INTO memberships SELECT ?, key FROM access_groups WHERE folded_name = ?"
    db.run(sql, key, DEFAULT_GROUP)
    return Person(key, person_id, name, Status.ACTIVE)


def update(db: Database, person: Person) -> None:
    db.run(
        "UPDATE people SET name = ?, status = ? WHERE key = ?",
        person.name,
        person.status,
        person.key,
    )
    touch(db, person.key, is_loss=person.status is not Status.ACTIVE)


def touch(db: Database, key: int, *, is_loss: bool = False) -> None:
    """Tells a running door, or a hub's doors, to read them again. A loss goes ahead of the rest."""
    loss = f", loss = {NEXT_REVISION}" if is_loss else ""
    db.run(f"UPDATE people SET revision = {NEXT_REVISION}{loss} WHERE key = ?", key)


def revision(db: Database) -> int:
    return int(db.run(f"SELECT {NEXT_REVISION} - 1")[0][0])


def blank(db: Database, person: Person) -> None:
    """All that stays is the key, which the log's chain covers."""
    db.run(
        "UPDATE people SET id = '', folded_id = ' ' || key, seal = ?, valid_from = NULL,"
        " valid_until = NULL, long_unlock = 0, active_on = NULL, imported = '{}' WHERE key = ?",
        *(db.secret.seal(person.key, ""), person.key),
    )
    update(db, Person(person.key, "", "", Status.ERASED))


def seals(db: Database) -> list[tuple[int, str, bytes]]:
    """Everyone's key, ID and seal, the erased included."""
    return db.run("SELECT key, id, seal FROM people")


def count_half_erased(db: Database) -> int:
    sql = "SELECT count(*) FROM people WHERE (id = '') != (status = ?)"
    return int(db.run(sql, Status.ERASED)[0][0])


def active_on(db: Database, person: Person) -> date | None:
    ((day,),) = db.run("SELECT active_on FROM people WHERE key = ?", person.key)
    return date.fromisoformat(day) if day else None


def set_active_on(db: Database, person: Person, day: date | None) -> None:
    db.run("UPDATE people SET active_on = ? WHERE key = ?", day and day.isoformat(), person.key)


def imported(db: Database, person: Person) -> dict[str, Any]:
    return dict(json.loads(db.run("SELECT imported FROM people WHERE key = ?", person.key)[0][0]))


def set_imported(db: Database, person: Person, cells: dict[str, Any]) -> None:
    db.run("UPDATE people SET imported = ? WHERE key = ?", json.dumps(cells), person.key)
