"""What a door has learnt: its eigenfaces and calibrations. Writers expect a transaction."""

from collections.abc import Iterable
from typing import Any

from accessd.store.database import Database


def basis(db: Database) -> tuple[bytes, frozenset[str]] | None:
    """The trained eigenfaces, and the SHA-256 of each photo that they were trained on."""
    rows = db.run("SELECT basis, trained_on FROM eigenfaces")
    return (rows[0][0], frozenset(rows[0][1].split())) if rows else None


def replace_basis(db: Database, embedder: str, content: bytes, trained_on: Iterable[str]) -> None:
    for table in ("templates", "calibrations"):
        db.run(f"DELETE FROM {table} WHERE embedder IN (SELECT embedder FROM eigenfaces)")
    db.run("DELETE FROM eigenfaces")
    db.run("INSERT INTO eigenfaces VALUES (?, ?, ?)", embedder, content, " ".join(trained_on))


def calibration(db: Database, detector: str, embedder: str) -> str | None:
    sql = "SELECT content FROM calibrations WHERE detector = ? AND embedder = ?"
    rows = db.run(sql, detector, embedder)
    return rows[0][0] if rows else None


def replace_calibration(db: Database, detector: str, embedder: str, content: str) -> None:
    sql = "INSERT OR REPLACE INTO calibrations (detector, embedder, content) VALUES (?, ?, ?)"
    db.run(sql, detector, embedder, content)


def everything(db: Database) -> tuple[list[Any], list[Any]]:
    """The rows of the eigenfaces and of the calibrations, for a hub to send."""
    calibrations = db.run("SELECT detector, embedder, content FROM calibrations")
    return db.run("SELECT embedder, basis FROM eigenfaces"), calibrations


def revision(db: Database) -> int | None:
    """Changes with each calibration, and so with each training."""
    key: int | None = db.run("SELECT max(key) FROM calibrations")[0][0]
    return key
