"""The events that a broker has yet to accept."""

from collections.abc import Iterable

from accessd.core.events import Event
from accessd.store import log
from accessd.store.database import Database


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def oldest(self, limit: int) -> dict[int, Event]:
        source = "outbox CROSS JOIN events USING (seq)"
        return log.selected(self._db, source, "ORDER BY outbox.seq LIMIT ?", limit)

    def remove(self, seqs: Iterable[int]) -> None:
        with self._db.transaction():
            for seq in seqs:
                self._db.run("DELETE FROM outbox WHERE seq = ?", seq)

    def head(self) -> str:
        return log.head(self._db)
