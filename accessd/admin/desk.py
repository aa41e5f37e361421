"""Where an admin works: a door's settings and database, and whose changes these are."""

import difflib
import os
import pwd
from dataclasses import dataclass

from accessd.admin import clock
from accessd.config.settings import Settings
from accessd.core.clock import Moment, Source, Trust
from accessd.core.errors import AccessdError, NotFoundError, ReadOnlyError
from accessd.core.events import Detail, Event, EventType, Reason
from accessd.core.people import Person, Status, label
from accessd.core.rights import Cardholder
from accessd.core.schedule import Calendar
from accessd.hardware import clocks
from accessd.store import erasures, log, people, site, state
from accessd.store.database import Database

THE_HUBS = ("person.", "face.", "credential.", "group.", "engine.")


class ErasedError(NotFoundError):
    def __init__(self, person_id: str, receipt: erasures.Receipt) -> None:
        super().__init__(
            f"{person_id} was erased on {receipt.time:%Y-%m-%d}. To let that ID be used again: "
            "`accessd people reinstate`."
        )
        self.receipt = receipt


@dataclass(frozen=True)
class Desk:
    settings: Settings
    db: Database
    author: str

    @classmethod
    def open(cls, settings: Settings) -> "Desk":
        return cls(settings, Database.of(settings), author())

    def close(self) -> None:
        self.db.close()

    def now(self) -> Moment:
        return clock.moment(clock.trust(self.db, self.settings))

    def has_expired(self, holder: Cardholder) -> bool:
        return holder.has_expired(Calendar(self.settings.calendar.zone), self.now().wall)

    def confirm_clock(self) -> None:
        with self.db.transaction():
            state.save(self.db, Trust(Source.ADMIN, clocks.epoch()))
            self.record(EventType.CLOCK_CONFIRMED, None)

    def record(
        self,
        what: EventType,
        person: Person | None,
        detail: Detail | None = None,
        reason: Reason | None = None,
    ) -> Event:
        """Call it inside the transaction that makes the change."""
        if what.startswith(THE_HUBS) and what is not EventType.PERSON_EXPORTED:
            self.check_editable()  # here, so that no change can miss it
        detail = {"by": self.author, **(detail or {})}
        event = Event.at(self.now(), self.settings.door.id, what, person, reason, detail)
        log.append(self.db, event)
        return event

    def check_editable(self) -> None:
        if site.is_paired(self.db):
            raise ReadOnlyError(
                "This door is paired, so its people and groups are the hub's. Do that there."
            )

    def present(self, person: Person) -> Person:
        """As they are now. Call it inside a transaction, where nobody else can write."""
        if (person := people.get(self.db, person.key)).status is Status.ERASED:
            raise AccessdError("They have just been erased.")
        return person

    def check_not_erased(self, person_id: str) -> None:
        if receipts := erasures.receipts(self.db, person_id):
            raise ErasedError(person_id, receipts[-1])

    def person(self, person_id: str) -> Person:
        person_id = label(person_id, "ID")
        if person := people.find(self.db, person_id):
            return person
        self.check_not_erased(person_id)
        everyone = people.everyone(self.db)
        ids = {known.casefold(): each.id for each in everyone for known in (each.name, each.id)}
        close = difflib.get_close_matches(person_id.casefold(), ids, 1, 0.7)
        hint = f"Did you mean {ids[close[0]]}?" if close else "`accessd people list` shows the IDs."
        raise NotFoundError(f"Nobody has the ID {person_id}. {hint}")


def author(operator: str | None = None) -> str:
    return login(os.getuid(), os.environ.get("SUDO_USER"), operator)


def login(uid: int, behind_sudo: str | None, operator: str | None = None) -> str:
    """The dashboard says which operator asks, and the login that it runs as vouches for that."""
    try:
        name = pwd.getpwuid(uid).pw_name
    except KeyError:
        name = f"uid {uid}"
    # Anyone can set SUDO_USER, so it counts only where sudo has in fact made them root.
    name = behind_sudo if uid == 0 and behind_sudo else name
    return f"{operator} via {name}" if operator else name
