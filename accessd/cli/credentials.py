"""`people pin` and `people card`."""

import click

from accessd.cli.common import (
    Command,
    config_option,
    id_argument,
    json_option,
    note,
    open_desk,
    report,
)
from accessd.cli.site import confirmation
from accessd.core.rights import Credential

SHOWN_ONCE = "Hand it over now: it is not kept, and cannot be shown again. At the door, end with #."


@click.command(cls=Command)
@id_argument
@click.argument("chosen", nargs=-1, metavar="")
@click.option("--duress", is_flag=True, help="A second PIN, which also raises a silent alarm.")
@click.option("--remove", is_flag=True, help="Void it, and issue no other.")
@config_option
@json_option
def pin(person_id: str, chosen: tuple[str, ...], duress: bool, remove: bool, as_json: bool) -> None:
    """Issue a new PIN, which voids their old one."""
    from accessd.admin import check, credentials

    if chosen:
        raise click.UsageError("A PIN cannot be chosen. Give only the ID, and one is drawn.")
    kind = Credential.DURESS_PIN if duress else Credential.PIN
    if remove:
        _remove(person_id, kind, as_json)
        return
    desk = open_desk()
    person = desk.person(person_id)
    issued = credentials.issue_pin(desk, person, kind)
    record = {"id": person.id, "credential": kind, "new_pin": issued}
    report(as_json, record, f"{person.id}: {check.NAMES[kind]} {issued}")
    note(SHOWN_ONCE)
    confirmation(desk, person)


@click.command(cls=Command)
@id_argument
@click.argument("number", required=False)
@click.option("--remove", is_flag=True, help="Void their card, as when it is lost.")
@config_option
@json_option
def card(person_id: str, number: str | None, remove: bool, as_json: bool) -> None:
    """Give someone a card, which voids their old one.

    With no NUMBER it asks for one, so that a USB reader on this computer can type it.
    """
    from accessd.admin import credentials

    if remove:
        _remove(person_id, Credential.CARD, as_json)
        return
    desk = open_desk()
    person = desk.person(person_id)
    if number is None:
        number = click.prompt("Show the card to the reader, or type its number", err=True)
    credentials.issue_card(desk, person, number)
    report(as_json, {"id": person.id, "credential": Credential.CARD}, f"{person.id}: card saved")
    confirmation(desk, person)


def _remove(person_id: str, kind: Credential, as_json: bool) -> None:
    from accessd.admin import check, credentials

    desk = open_desk()
    person = desk.person(person_id)
    names = " and ".join(check.NAMES[each] for each in credentials.remove(desk, person, kind))
    words = f"{person.id}: {names} removed" if names else f"{person.id}: has no {check.NAMES[kind]}"
    report(as_json, {"id": person.id, "credential": kind, "removed": bool(names)}, words)
    confirmation(desk, person)
