"""What a sheet may still say about someone. It goes stale, and must not undo an admin's work."""

from dataclasses import replace
from typing import Any, cast

from accessd.admin import groups
from accessd.admin.consent import Answer
from accessd.admin.desk import Desk
from accessd.admin.rights import Changes
from accessd.admin.sheets.staff import Entry
from accessd.core.events import Reason
from accessd.core.people import Person, folded
from accessd.core.rights import DEFAULT_GROUP
from accessd.store import faces, people, rights

AGAIN = "If they consent again, use `accessd enroll`."
ENDED: dict[str | None, str] = {
    Reason.WITHDRAWN: f"They have withdrawn their consent. {AGAIN}",
    Reason.UNUSED: f"Their face was erased, as they had stopped coming. {AGAIN}",
}


def cells(changes: Changes) -> dict[str, Any]:
    """In one spelling, to remember until the next import."""
    spelt: dict[str, Any] = {name: str(cell) for name, cell in changes.items()}
    if "groups" in changes:
        spelt["groups"] = sorted(set(map(folded, changes["groups"])))
    return spelt


def news(desk: Desk, person: Person, changes: Changes) -> tuple[Changes, list[str]]:
    """The changes that count, and the terms in which the door keeps what an admin has set."""
    holder, last = rights.holder(desk.db, person), people.imported(desk.db, person)
    since, until = changes.get("valid_from"), changes.get("valid_until")
    said = cells(changes)
    held = cells(
        {
            "name": person.name,
            "groups": groups.names_of(desk, holder),
            "valid_from": holder.valid_from,
            "valid_until": holder.valid_until,
        }
    )
    # With no earlier cell there is no telling which is the newer, so the stricter stands.
    widens = {
        "groups": held["groups"] != [DEFAULT_GROUP]
        and set(said.get("groups", ())) - set(held["groups"]),
        "valid_from": holder.valid_from and (since is None or since < holder.valid_from),
        "valid_until": holder.valid_until and (until is None or until > holder.valid_until),
    }
    stale = [n for n in said if (last[n] == said[n] if n in last else widens.get(n))]
    fresh = {name: cell for name, cell in changes.items() if name not in stale}
    return cast(Changes, fresh), [n.replace("_", " ") for n in stale if said[n] != held[n]]


def bar(desk: Desk, person: Person, entry: Entry) -> str | None:
    """Why the entry's consent gives them no face."""
    consents = faces.consents(desk.db, person)
    ended_for = consents[max(consents)].ended_for if consents else None
    if not entry.was_asked and people.imported(desk.db, person).get("consent") == Answer.NO:
        return f"An earlier sheet says that they do not consent. {AGAIN}"
    if ended_for == Reason.EXPIRED:
        holder = rights.holder(desk.db, person)
        until = news(desk, person, entry.changes)[0].get("valid_until", holder.valid_until)
        if desk.has_expired(replace(holder, valid_until=until)):
            return "Their validity is over, and their face has been erased."
    return ENDED.get(ended_for)
