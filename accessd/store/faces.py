"""Enrolled faces, their consent and their templates. Writers expect the caller's transaction."""

from dataclasses import dataclass
from datetime import datetime

from accessd.core.events import Reason
from accessd.core.people import Person
from accessd.store import people
from accessd.store.database import Database

NO_CROP = b""


@dataclass(frozen=True)
class ConsentRecord:
    time: str
    text: str
    notice: str | None
    recorded_by: str
    ended: str | None = None
    ended_for: str | None = None


_CONSENT = "time, text, notice, recorded_by, ended, ended_for"


def add_consent(db: Database, person: Person, record: ConsentRecord) -> int:
    sql = f"INSERT INTO consents (person, {_CONSENT}) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING key"
    return int(db.run(sql, person.key, *vars(record).values())[0][0])


def consents(db: Database, person: Person) -> dict[int, ConsentRecord]:
    """By their keys, oldest first."""
    sql = f"SELECT key, {_CONSENT} FROM consents WHERE person = ? ORDER BY key"
    return {key: ConsentRecord(*row) for key, *row in db.run(sql, person.key)}


def end_consents(db: Database, person: Person, time: datetime, reason: Reason) -> None:
    """A withdrawal also stands over an earlier end for another reason."""
    db.run(
        "UPDATE consents SET ended = ?1, ended_for = ?2 WHERE person = ?3"
        " AND (ended IS NULL OR ?2 = ?4 AND ended_for != ?4)",
        *(time.isoformat(), reason, person.key, Reason.WITHDRAWN),
    )


def add(db: Database, person: Person, consent_key: int, photo_sha256: str, crop: bytes) -> int:
    sql = "INSERT INTO faces (person, consent, photo_sha256, crop) VALUES (?, ?, ?, ?)"
    return int(db.run(f"{sql} RETURNING key", person.key, consent_key, photo_sha256, crop)[0][0])


def remove_all(db: Database, person: Person) -> int:
    """How many they had."""
    if count := len(db.run("DELETE FROM faces WHERE person = ? RETURNING key", person.key)):
        people.touch(db, person.key, is_loss=True)
    return count


def remove_with_consents(db: Database, person: Person) -> None:
    for table in ("faces", "consents"):
        db.run(f"DELETE FROM {table} WHERE person = ?", person.key)


def without_crops(db: Database, person: Person) -> list[tuple[int, int, str]]:
    """Each face's key, consent and photo."""
    return db.run("SELECT key, consent, photo_sha256 FROM faces WHERE person = ?", person.key)


def counts(db: Database) -> dict[int, int]:
    """By the person's key."""
    return dict(db.run("SELECT person, count(*) FROM faces GROUP BY person"))


def photo_digests(db: Database, person: Person) -> set[str]:
    return {row[0] for row in db.run("SELECT photo_sha256 FROM faces WHERE person = ?", person.key)}


@dataclass(frozen=True)
class StoredFace:
    key: int
    consent_key: int
    photo_sha256: str
    crop: bytes


def of_person(db: Database, person_key: int) -> list[StoredFace]:
    sql = "SELECT key, consent, photo_sha256, crop FROM faces WHERE person = ? ORDER BY key"
    return [StoredFace(*row) for row in db.run(sql, person_key)]


def vectors(db: Database, person_key: int, embedder: str) -> list[bytes]:
    sql = "SELECT vector FROM faces JOIN templates ON face = key WHERE embedder = ? AND person = ?"
    return [row[0] for row in db.run(f"{sql} ORDER BY key", embedder, person_key)]


def templates(db: Database, face_key: int) -> dict[str, bytes]:
    """By embedder."""
    return dict(db.run("SELECT embedder, vector FROM templates WHERE face = ?", face_key))


def unembedded(db: Database, embedder: str, after_revision: int = 0) -> list[int]:
    """The faces with no template by that embedder, of those who changed after that revision.

    A hub sends no crops, so a paired door has nothing to embed them from.
    """
    rows = db.run(
        "SELECT faces.key FROM people CROSS JOIN faces ON person = people.key WHERE revision > ?"
        " AND NOT EXISTS (SELECT 1 FROM templates WHERE face = faces.key AND embedder = ?)"
        " AND crop IS NOT ?",
        *(after_revision, embedder, NO_CROP),
    )
    return [row[0] for row in rows]


def crop(db: Database, face_key: int) -> tuple[str, bytes] | None:
    """With its owner's ID, unless it has just been removed."""
    sql = "SELECT id, crop FROM faces JOIN people ON people.key = person WHERE faces.key = ?"
    return next(iter(db.run(sql, face_key)), None)


def touch_owner(db: Database, face_key: int) -> None:
    for (key,) in db.run("SELECT person FROM faces WHERE key = ?", face_key):
        people.touch(db, key)


def set_template(db: Database, face_key: int, embedder: str, vector: bytes) -> None:
    # Through a SELECT, since the face may have been replaced while it was being embedded.
    sql = "INSERT OR REPLACE INTO templates SELECT key, ?, ? FROM faces WHERE key = ?"
    db.run(sql, embedder, vector, face_key)
