"""Giving, changing and taking away someone's right to enter."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import TypedDict

from accessd.admin import groups
from accessd.admin.desk import Desk
from accessd.admin.times import read_time, validity_in_words
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.core.people import MAX_PEOPLE, Person, Status, identifier, label
from accessd.core.rights import Cardholder
from accessd.store import people, rights

EVENTS = {
    Status.ACTIVE: EventType.PERSON_REINSTATED,
    Status.SUSPENDED: EventType.PERSON_SUSPENDED,
    Status.REVOKED: EventType.PERSON_REVOKED,
}
REVOKED = "This person is revoked. To undo that: `accessd people reinstate`."
FULL = f"The door is full: it holds up to {MAX_PEOPLE:,} people. Erase those who have left."


class Changes(TypedDict, total=False):
    """What is left out stays as it is."""

    name: str
    groups: Iterable[str]
    valid_from: datetime | None
    valid_until: datetime | None
    long_unlock: bool


def read_changes(
    desk: Desk,
    name: str | None,
    group_names: Iterable[str] | None,
    since: str | None,
    until: str | None,
    long_unlock: bool | None,
) -> Changes:
    """From what an admin types. None leaves a term as it is, and the word `none` removes it."""

    def local(text: str, day_alone_h: int, after: datetime | None = None) -> datetime | None:
        if text.strip().lower() == "none":
            return None
        now, zone = desk.now().wall, desk.settings.calendar.zone
        when = read_time(text, now, zone, day_alone_h, after.date() if after else None)
        return when.replace(tzinfo=None)

    changes: Changes = {}
    if name is not None:
        changes["name"] = name
    if group_names is not None:
        changes["groups"] = [each for each in group_names if each.lower() != groups.NO_GROUP]
    if since is not None:
        changes["valid_from"] = local(since, 0)
    if until is not None:
        changes["valid_until"] = local(until, 24, changes.get("valid_from"))
    if long_unlock is not None:
        changes["long_unlock"] = long_unlock
    return changes


def add(desk: Desk, person_id: str, changes: Changes) -> Cardholder:
    """With no face, for someone who declined or who will be enrolled later."""
    with desk.db.transaction():
        holder = _changed(desk, rights.holder(desk.db, create(desk, person_id)), changes)
        rights.save(desk.db, holder)
        desk.record(EventType.PERSON_ADDED, holder.person, terms_of(desk, holder))
    return holder


def create(desk: Desk, person_id: str, name: str | None = None) -> Person:
    """Expects the caller's transaction, and leaves the event to the caller."""
    person_id = identifier(person_id, "ID")
    if known := people.find(desk.db, person_id):
        raise AccessdError(f"{known.id} exists already. Change them with `accessd people set`.")
    desk.check_not_erased(person_id)
    if people.count(desk.db) >= MAX_PEOPLE:
        raise AccessdError(FULL)
    return people.add(desk.db, person_id, name or person_id)


def admissible(desk: Desk, person_id: str) -> Person | None:
    """Whoever has that ID; None if it is new. Only `reinstate` undoes a revocation or erasure."""
    if (person := people.find(desk.db, person_id)) is None:
        desk.check_not_erased(person_id)
    elif person.status is Status.REVOKED:
        raise AccessdError(REVOKED)
    return person


def change(desk: Desk, person_id: str, changes: Changes) -> Cardholder:
    known = desk.person(person_id)
    with desk.db.transaction():
        before = rights.holder(desk.db, desk.present(known))
        after = _changed(desk, before, changes)
        if after != before:
            rights.save(desk.db, after)
        if after.person != before.person:
            desk.record(EventType.PERSON_RENAMED, after.person)
        if (terms := terms_of(desk, after)) != terms_of(desk, before):
            desk.record(EventType.PERSON_CHANGED, after.person, terms)
    return after


def set_status(desk: Desk, person_id: str, status: Status) -> Person:
    known = desk.person(person_id)
    with desk.db.transaction():
        person = desk.present(known)
        if (person.status, status) == (Status.REVOKED, Status.SUSPENDED):
            raise AccessdError(REVOKED)
        if person.status is not status:
            person = replace(person, status=status)
            people.update(desk.db, person)
            desk.record(EVENTS[status], person)
    return person


def _changed(desk: Desk, holder: Cardholder, changes: Changes) -> Cardholder:
    if "groups" in changes:
        keys = frozenset(groups.named(desk, name).key for name in changes["groups"])
        holder = replace(holder, groups=keys)
    holder = replace(
        holder,
        person=replace(holder.person, name=label(changes.get("name", holder.person.name), "name")),
        valid_from=changes.get("valid_from", holder.valid_from),
        valid_until=changes.get("valid_until", holder.valid_until),
        long_unlock=changes.get("long_unlock", holder.long_unlock),
    )
    if holder.valid_from and holder.valid_until and holder.valid_from >= holder.valid_until:
        validity = validity_in_words(holder)
        raise AccessdError(f"They would be valid {validity}, so never. Correct one of the two.")
    return holder


def terms_of(desk: Desk, holder: Cardholder) -> dict[str, str | bool | None]:
    return {"groups": ",".join(groups.names_of(desk, holder)), **holder.terms()}
