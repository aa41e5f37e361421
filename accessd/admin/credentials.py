"""Issuing PINs and cards. A person has at most one of each kind, so a new one voids the old."""

import secrets
from dataclasses import replace

from accessd.admin.desk import Desk
from accessd.admin.rights import REVOKED
from accessd.core.cards import checked_card_number
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.core.keypad import safe_pin_digits
from accessd.core.people import Person, Status
from accessd.core.rights import Credential
from accessd.store import rights


def issue_pin(desk: Desk, person: Person, kind: Credential = Credential.PIN) -> str:
    """Nobody chooses their own: it would be a birthday, and `taken` would give away another's."""
    secret = desk.db.secret
    with desk.db.transaction():
        digits = desk.settings.door.pin_digits or safe_pin_digits(rights.pin_count(desk.db))
        while True:
            pin = f"{secrets.randbelow(10**digits):0{digits}}"
            if not rights.owner(desk.db, digest := secret.of_pin(pin)):
                _put(desk, person, kind, digest)
                return pin


def issue_card(desk: Desk, person: Person, number: str) -> None:
    digest = desk.db.secret.of_card(checked_card_number(number))
    with desk.db.transaction():
        if (owner := rights.owner(desk.db, digest)) is None:
            _put(desk, person, Credential.CARD, digest)
        elif owner.key != person.key:
            raise AccessdError(
                f"That card is {owner.id}'s. To pass it on, first take it from them with "
                "`accessd people card ID --remove`."
            )


def remove(desk: Desk, person: Person, kind: Credential) -> list[Credential]:
    """What they had of it."""
    with desk.db.transaction():
        holder = rights.holder(desk.db, person)
        # A duress PIN opens the door too, so it must not outlive the usual one.
        void = {kind, Credential.DURESS_PIN} if kind is Credential.PIN else {kind}
        kept = {each: digest for each, digest in holder.digests.items() if each not in void}
        if removed := [each for each in holder.credentials if each in void]:
            rights.save(desk.db, replace(holder, digests=kept))
        for each in removed:
            desk.record(EventType.CREDENTIAL_REMOVED, holder.person, {"credential": each})
    return removed


def _put(desk: Desk, person: Person, kind: Credential, digest: str) -> None:
    holder = rights.holder(desk.db, desk.present(person))
    if holder.person.status is Status.REVOKED:
        raise AccessdError(REVOKED)
    if kind is Credential.DURESS_PIN and Credential.PIN not in holder.digests:
        raise AccessdError("They have no usual PIN. Issue that first, without --duress.")
    rights.save(desk.db, replace(holder, digests={**holder.digests, kind: digest}))
    detail = {"credential": kind.value, "replaced": kind in holder.digests}
    desk.record(EventType.CREDENTIAL_ISSUED, holder.person, detail)
