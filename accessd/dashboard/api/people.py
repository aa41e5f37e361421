"""People, their rights and their PINs and cards."""

from typing import Annotated, Any, Literal
from urllib.parse import unquote

from fastapi import Body, Query, Response
from pydantic import BaseModel, Field

from accessd.admin import credentials, dossier, erasure
from accessd.admin import rights as changing
from accessd.admin.desk import Desk
from accessd.core.people import Status
from accessd.core.rights import Credential, Roster
from accessd.core.roles import Permit
from accessd.dashboard.api.staff import exported
from accessd.dashboard.routing import TheDesk, ThePerson, router
from accessd.store import faces, people, rights
from accessd.store.erasures import Receipt

readers, managers = router(Permit.READ_PEOPLE), router(Permit.MANAGE_PEOPLE)
admins = router(Permit.MANAGE_SITE)
ROUTERS = (readers, managers, admins)

ONE = "/people/{person_id}"
DAY = "A day, or a time in the door's zone. Null removes it."


class Terms(BaseModel, extra="forbid"):
    name: str | None = None
    groups: list[str] | None = None
    valid_from: str | None = Field(None, description=DAY)
    valid_until: str | None = Field(None, description=f"{DAY} A day counts in full.")
    long_unlock: bool | None = None

    def changes(self, desk: Desk) -> changing.Changes:
        since, until = (
            (getattr(self, name) or "none") if name in self.model_fields_set else None
            for name in ("valid_from", "valid_until")
        )
        return changing.read_changes(desk, self.name, self.groups, since, until, self.long_unlock)


class NewPerson(Terms, coerce_numbers_to_str=True):
    id: str
    card: str | None = None
    pin: bool = Field(
        False, description="Issue one. It is in this answer's `new_pin`, and no other."
    )


@readers.get("/people")
def list_people(
    desk: TheDesk,
    q: Annotated[str, Query(max_length=120)] = "",
    after: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[dict[str, Any]]:
    """By ID. For the next page, give the last ID as `after`."""
    db, roster = desk.db, Roster()
    holders = [rights.holder(db, person) for person in people.search(db, q, after, limit)]
    roster.update(holders, rights.groups(db))
    return [
        dossier.summary(
            h, [g.name for g in roster.groups_of(h)], len(faces.photo_digests(db, h.person))
        )
        | {"expired": desk.has_expired(h)}
        for h in holders
    ]


@readers.get(ONE)
def get_person(person: ThePerson, desk: TheDesk) -> dict[str, Any]:
    return dossier.record(desk, person)


@managers.post("/people", status_code=201)
def add_person(new: NewPerson, desk: TheDesk) -> dict[str, Any]:
    """With no face, which needs a request of its own."""
    with desk.db.transaction():
        person = changing.add(desk, new.id, new.changes(desk)).person
        if new.card:
            credentials.issue_card(desk, person, new.card)
        pin = credentials.issue_pin(desk, person) if new.pin else None
    return dossier.record(desk, person) | {"new_pin": pin}


@managers.patch(ONE)
def change_person(terms: Terms, person: ThePerson, desk: TheDesk) -> dict[str, Any]:
    """What is left out stays as it is."""
    return dossier.record(desk, changing.change(desk, person.id, terms.changes(desk)).person)


@managers.put(f"{ONE}/status")
def set_status(
    status: Annotated[Literal["active", "suspended", "revoked"], Body(embed=True)],
    person: ThePerson,
    desk: TheDesk,
) -> dict[str, Any]:
    return dossier.record(desk, changing.set_status(desk, person.id, Status(status)))


@managers.delete(ONE)
def erase_person(person_id: str, desk: TheDesk) -> Receipt:
    """For good. To shut someone out and keep their name in the log, revoke them."""
    return erasure.erase(desk, unquote(person_id))


@admins.delete("/erasures/{person_id}", status_code=204)
def free_erased_id(person_id: str, desk: TheDesk) -> None:
    erasure.unbar(desk, unquote(person_id))


@managers.post(f"{ONE}/pin")
def issue_pin(
    person: ThePerson, desk: TheDesk, duress: Annotated[bool, Body(embed=True)] = False
) -> dict[str, str]:
    kind = Credential.DURESS_PIN if duress else Credential.PIN
    return {"new_pin": credentials.issue_pin(desk, person, kind)}


@managers.put(f"{ONE}/card", status_code=204)
def give_card(number: Annotated[str, Body(embed=True)], person: ThePerson, desk: TheDesk) -> None:
    credentials.issue_card(desk, person, number)


@managers.delete(f"{ONE}/credentials/{{kind}}", status_code=204)
def void_credential(
    kind: Literal["pin", "duress_pin", "card"], person: ThePerson, desk: TheDesk
) -> None:
    credentials.remove(desk, person, Credential(kind))


@admins.get(f"{ONE}/export", response_class=Response)
def export_person(person: ThePerson, desk: TheDesk) -> Response:
    return exported(desk, person)
