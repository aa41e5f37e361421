"""`people`: who is known, and on what terms they may enter."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from accessd.cli.common import (
    Group,
    comma_separated,
    config_option,
    id_argument,
    json_option,
    note,
    open_desk,
    report,
    report_table,
)
from accessd.cli.credentials import SHOWN_ONCE
from accessd.cli.site import confirmation
from accessd.core.people import Person, Status

if TYPE_CHECKING:
    from accessd.admin.desk import Desk
    from accessd.admin.rights import Changes
    from accessd.core.rights import Cardholder

TERMS = (
    click.option("--name", help="The name to show."),
    click.option(
        "--groups", "--group", multiple=True, metavar="A,B", help="All of their groups, or `none`."
    ),
    click.option("--from", "since", metavar="TIME", help="Their first day or time, or `none`."),
    click.option("--until", metavar="TIME", help="Their last day, or the time it ends, or `none`."),
    click.option("--long-unlock/--no-long-unlock", default=None, help="Give them more time."),
)


def terms_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(TERMS):
        command = option(command)
    return command


@click.group(cls=Group)
def people() -> None:
    """Import, change and erase people; their PINs and cards."""


@people.command("list")
@config_option
@json_option
def list_people(as_json: bool) -> None:
    """List everyone, by ID."""
    from accessd.admin.dossier import summary
    from accessd.store import faces, rights

    db = open_desk().db
    roster, counts = rights.roster(db), faces.counts(db)
    holders = sorted(roster.holders.values(), key=lambda holder: holder.person.id.casefold())
    if not holders:
        note("Nobody is enrolled. Use `accessd enroll` or `accessd people import`.")
        return
    records = [
        summary(each, [g.name for g in roster.groups_of(each)], counts.get(each.person.key, 0))
        for each in holders
    ]
    report_table(as_json, records, [_HEADING, *map(_row, holders, records)])


@people.command()
@id_argument
@terms_options
@click.option("--pin", is_flag=True, help="Also issue a PIN.")
@config_option
@json_option
def add(person_id: str, pin: bool, as_json: bool, **terms: Any) -> None:
    """Add someone with no face, such as a visitor or a colleague who declined."""
    from accessd.admin import credentials, rights

    desk = open_desk()
    with desk.db.transaction():
        person = rights.add(desk, person_id, _changes(desk, **terms)).person
        issued = credentials.issue_pin(desk, person) if pin else None
    _report_terms(desk, person, as_json, issued)
    note(SHOWN_ONCE if pin else "They need a credential: `people pin`, `people card` or `enroll`.")


@people.command("set")
@id_argument
@terms_options
@config_option
@json_option
def set_terms(person_id: str, as_json: bool, **terms: Any) -> None:
    """Change someone's name, groups, dates or unlock time."""
    from accessd.admin import rights

    desk = open_desk()
    if not (changes := _changes(desk, **terms)):
        raise click.UsageError("Say what to change, as in --groups cleaners or --until 2027-06-30.")
    _report_terms(desk, rights.change(desk, person_id, changes).person, as_json)


def _status_command(name: str, status: Status, summary: str) -> None:
    @people.command(name, help=summary)
    @id_argument
    @config_option
    @json_option
    def command(person_id: str, as_json: bool) -> None:
        from accessd.admin import erasure, rights
        from accessd.admin.desk import ErasedError

        desk = open_desk()
        try:
            person = rights.set_status(desk, person_id, status)
        except ErasedError:
            if status is not Status.ACTIVE:
                raise
            erasure.unbar(desk, person_id)
            words = f"{person_id}: may be added, enrolled or imported anew"
            report(as_json, {"id": person_id, "name": None, "status": None}, words)
            return
        record = {"id": person.id, "name": person.name, "status": person.status}
        spread = {} if status is Status.ACTIVE else confirmation(desk, person)
        report(as_json, record | spread, f"{person.id}: {person.status}")


_status_command("suspend", Status.SUSPENDED, "Shut someone out for a while.")
_status_command(
    "revoke", Status.REVOKED, "Shut out someone who has left. A running door obeys within a second."
)
_status_command(
    "reinstate", Status.ACTIVE, "Undo a suspension or revocation, or free an erased ID."
)


def _changes(
    desk: "Desk",
    name: str | None,
    groups: tuple[str, ...],
    since: str | None,
    until: str | None,
    long_unlock: bool | None,
) -> "Changes":
    from accessd.admin.rights import read_changes

    return read_changes(
        desk, name, comma_separated(groups) if groups else None, since, until, long_unlock
    )


def _report_terms(desk: "Desk", person: Person, as_json: bool, pin: str | None = None) -> None:
    from accessd.admin import dossier
    from accessd.admin.groups import names_of
    from accessd.admin.times import validity_in_words
    from accessd.store import faces, rights

    holder, now, rules = rights.holder(desk.db, person), desk.now(), desk.settings.rules()
    count = len(faces.photo_digests(desk.db, person))
    record = dossier.summary(holder, names_of(desk, holder), count)
    validity = validity_in_words(holder)
    terms = (
        f"{person.id}: {person.status}",
        f"in {', '.join(record['groups']) or 'no group'}",
        validity and f"valid {validity}",
        "long unlock" if holder.long_unlock else None,
    )
    words = "; ".join(filter(None, terms)) + (f"\nPIN: {pin}" if pin else "")
    report(as_json, record | ({"new_pin": pin} if pin else {}), words)
    confirmation(desk, person)
    match rights.roster(desk.db, person).refusal(holder, rules, now):
        case "clock_untrusted" if not desk.settings.is_hub:
            note("They are refused until the door's clock is trusted. See `accessd clock`.")
        case "expired":
            note("That time has passed, so they are refused.")


_HEADING = ("ID", "STATUS", "FACES", "OTHER", "GROUPS", "VALID", "NAME")


def _row(holder: "Cardholder", record: dict[str, Any]) -> list[str]:
    from accessd.admin.times import validity_in_words

    others, groups = ",".join(sorted(holder.digests)), ",".join(record["groups"])
    cells = (record["status"], str(record["faces"]), others, groups, validity_in_words(holder))
    return [holder.person.id, *(cell or "-" for cell in cells), holder.person.name]
