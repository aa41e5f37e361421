"""Where an admin works: a door's settings and database, and whose changes these are."""

import os
import pwd
from dataclasses import dataclass
from datetime import UTC, datetime

from accessd.config.settings import Settings
from accessd.core.events import Detail, Event, EventType
from accessd.core.people import Person
from accessd.store import log
from accessd.store.database import Database


@dataclass(frozen=True)
class Desk:
    settings: Settings
    db: Database
    author: str

    @classmethod
    def open(cls, settings: Settings) -> "Desk":
        return cls(settings, Database.of(settings), _login())

    def close(self) -> None:
        self.db.close()

    def record(self, what: EventType, person: Person | None, detail: Detail | None = None) -> None:
        """Call it inside the transaction that makes the change."""
        detail = {"by": self.author, **(detail or {})}
        event = Event(datetime.now(UTC), self.settings.door.id, what, person, detail=detail)
        log.append(self.db, event)


def _login() -> str:
    # Anyone can set the variable, so it counts only where sudo has in fact made us root.
    if os.getuid() == 0 and (behind_sudo := os.environ.get("SUDO_USER")):
        return behind_sudo
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid {os.getuid()}"
