"""Removing someone for good, and what is remembered of that. Writers expect a transaction."""

import secrets
from datetime import datetime

from pydantic import BaseModel

from accessd.core.people import Person
from accessd.store import faces, people
from accessd.store.database import Database

# Whatever held a name, a consent note, a crop or a template.
PERSONAL = ("people", "consents", "faces", "templates", "credentials", "void_cards")
_TRACES = "traces"


class Receipt(BaseModel, frozen=True):
    receipt: str  # the ID of its event in the log
    time: datetime
    by: str
    faces: int
    credentials: int
    snapshots: int
    events: int  # which now name nobody


def remove(db: Database, person: Person) -> None:
    faces.remove_with_consents(db, person)
    for table in ("memberships", "credentials", "void_cards"):
        db.run(f"DELETE FROM {table} WHERE person = ?", person.key)
    people.blank(db, person)
    note_traces(db)


def remember(db: Database, person_id: str, receipt: Receipt) -> None:
    digest = db.secret.of_erased_id(person_id)
    db.run("INSERT INTO erasures VALUES (?, ?)", digest, receipt.model_dump_json())


def receipts(db: Database, person_id: str) -> list[Receipt]:
    sql = "SELECT receipt FROM erasures WHERE id_digest = ?"
    rows = db.run(sql, db.secret.of_erased_id(person_id))
    return sorted((Receipt.model_validate_json(row[0]) for row in rows), key=lambda r: r.time)


def forget(db: Database, person_id: str) -> None:
    db.run("DELETE FROM erasures WHERE id_digest = ?", db.secret.of_erased_id(person_id))


def note_traces(db: Database) -> None:
    """So that the next purge finishes an erasure that a power cut has interrupted."""
    db.put(_TRACES, secrets.token_hex(8))


def clear_traces(db: Database) -> None:
    """Outside any transaction."""
    if mark := db.get(_TRACES):
        db.scrub(*PERSONAL)
        with db.transaction():
            if db.get(_TRACES) == mark:
                db.put(_TRACES, None)
