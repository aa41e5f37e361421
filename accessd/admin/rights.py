"""Taking away, and giving back, someone's right to enter."""

import difflib
from dataclasses import replace

from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.core.people import Person, Status, label
from accessd.store import people

EVENTS = {Status.REVOKED: EventType.PERSON_REVOKED, Status.ACTIVE: EventType.PERSON_REINSTATED}


def set_status(desk: Desk, person_id: str, status: Status) -> Person:
    person_id = label(person_id, "ID")
    if (known := people.find(desk.db, person_id)) is None:
        raise AccessdError(f"Nobody has the ID {person_id}. {_hint(desk, person_id)}")
    with desk.db.transaction():
        person = people.get(desk.db, known.key)  # again, now that nobody else can write
        if person.status is not status:
            person = replace(person, status=status)
            people.update(desk.db, person)
            desk.record(EVENTS[status], person)
    return person


def _hint(desk: Desk, text: str) -> str:
    everyone = people.everyone(desk.db)
    ids = {known.casefold(): person.id for person in everyone for known in (person.name, person.id)}
    close = difflib.get_close_matches(text.casefold(), ids, 1, 0.7)
    return f"Did you mean {ids[close[0]]}?" if close else "`accessd people list` shows the IDs."
