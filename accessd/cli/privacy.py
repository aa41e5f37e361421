"""`people show`, `export`, `withdraw` and `erase`, and `purge`."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from accessd.cli.common import (
    PATH,
    Command,
    config_option,
    confirm,
    counted,
    id_argument,
    json_option,
    note,
    open_desk,
    report,
    waiting,
    yes_option,
)
from accessd.cli.site import confirmation
from accessd.core.errors import AccessdError
from accessd.core.people import Status

if TYPE_CHECKING:
    from accessd.store.erasures import Receipt

WHY = {"unused": "unless they come in before then", "revoked": "as they are revoked"}


@click.command(cls=Command)
@id_argument
@config_option
@json_option
def show(person_id: str, as_json: bool) -> None:
    """Show someone's rights and consents, or the receipt for their erasure."""
    from accessd.admin import dossier
    from accessd.admin.desk import ErasedError
    from accessd.admin.times import validity_in_words
    from accessd.store import rights

    desk = open_desk()
    zone = desk.settings.calendar.zone
    try:
        person = desk.person(person_id)
    except ErasedError as error:
        _report_receipt(person_id, error.receipt, zone, as_json)
        return
    record, validity = (
        dossier.record(desk, person),
        validity_in_words(rights.holder(desk.db, person)),
    )
    report(as_json, record, "\n  ".join(_in_words(record, validity, zone)))


def _in_words(record: dict[str, Any], validity: str, zone: tzinfo) -> Iterator[str]:
    from accessd.admin.check import NAMES

    yield f"{record['id']} ({record['name']}): {record['status']}"
    yield f"Groups: {', '.join(record['groups']) or 'none'}"
    yield f"Valid: {validity or 'with no dates'}{'; long unlock' if record['long_unlock'] else ''}"
    yield f"Credentials: {', '.join(NAMES[each] for each in record['credentials']) or 'none'}"
    for consent in record["consents"]:
        notice = f", under {consent['notice']}" if consent["notice"] else ""
        state = counted(consent["faces"], "face")
        if consent["ended"]:
            state = f"{consent['ended_for']} on {_local(consent['ended'], zone)}"
        given = f"{_local(consent['time'], zone)} by {consent['recorded_by']}{notice}"
        yield f'Consent: "{consent["text"]}", recorded {given}; {state}'
    if day := record["face_erased_on"]:
        why = WHY.get(record["face_erased_for"], "after their validity ends")
        yield f"Their face will be erased on {day}, {why}."


@click.command(cls=Command)
@id_argument
@click.argument("file", metavar="FILE.zip", type=PATH)
@config_option
@json_option
def export(person_id: str, file: Path, as_json: bool) -> None:
    """Write all that is held on someone to a ZIP file, to hand to them."""
    from accessd.admin import dossier
    from accessd.store.files import check_outside, written_whole

    desk = open_desk()
    person = desk.person(person_id)
    if file.exists():
        raise AccessdError(f"{file} exists already. Remove it, or name another file.")
    check_outside(desk.settings.state_dir, file)
    with written_whole(file, 0o600) as archive:
        dossier.export(desk, person, archive)
    report(as_json, {"id": person.id, "file": str(file)}, f"{person.id}: exported to {file}")
    note("It holds their face and their movements. Delete it once you have handed it over.")


@click.command(cls=Command)
@id_argument
@config_option
@json_option
def withdraw(person_id: str, as_json: bool) -> None:
    """Withdraw someone's consent: their face is erased, and their PIN and card go on working."""
    from accessd.admin import erasure
    from accessd.store import rights

    desk = open_desk()
    person = desk.person(person_id)
    learnt, count = erasure.is_learnt(desk, person), erasure.withdraw(desk, person)
    others = rights.holder(desk.db, person).credentials
    record: dict[str, object] = {"id": person.id, "faces_erased": count, "credentials": others}
    record |= confirmation(desk, person)
    report(as_json, record, f"{person.id}: consent withdrawn, {counted(count, 'face')} erased")
    if not others and person.status is Status.ACTIVE:
        note("They now have no way in. `accessd people pin` gives them one.")
    if learnt:
        note(erasure.LEARNT)


@click.command(cls=Command)
@id_argument
@yes_option
@config_option
@json_option
def erase(person_id: str, yes: bool, as_json: bool) -> None:
    """Erase someone for good. Their events stay in the log, and name nobody."""
    from accessd.admin import erasure
    from accessd.admin.desk import ErasedError

    desk, learnt, person = open_desk(), False, None
    desk.check_editable()
    try:
        person = desk.person(person_id)
    except ErasedError:
        pass
    else:
        learnt = erasure.is_learnt(desk, person)
        if not yes:
            confirm(f"Erase {person.id} ({person.name})? It cannot be undone.")
    _report_receipt(person_id, erasure.erase(desk, person_id), desk.settings.calendar.zone, as_json)
    if person:
        confirmation(desk, person)
    note(erasure.BEYOND_REACH)
    if learnt:
        note(erasure.LEARNT)


def _report_receipt(person_id: str, receipt: "Receipt", zone: tzinfo, as_json: bool) -> None:
    gone = (
        counted(receipt.faces, "face"),
        counted(receipt.credentials, "PIN or card", "PINs and cards"),
        counted(receipt.snapshots, "snapshot"),
    )
    lines = (
        f"{person_id}: erased on {_local(receipt.time.isoformat(), zone)} by {receipt.by}",
        f"Removed: their name, ID, rights and consents, {', '.join(gone)}",
        f"Left in the log with no name: {counted(receipt.events, 'event')}",
        f"Receipt: {receipt.receipt}",
    )
    record = {"id": person_id, "status": Status.ERASED, **receipt.model_dump(mode="json")}
    report(as_json, record, "\n  ".join(lines))


@click.command(cls=Command)
@click.option(
    "--tampered", is_flag=True, help="Also old events that fail `audit verify`. It is logged."
)
@config_option
@json_option
def purge(tampered: bool, as_json: bool) -> None:
    """Erase the faces, events and snapshots whose time is up. A running door does it hourly."""
    from accessd.admin import retention

    with waiting("Purging"):
        done = retention.purge(open_desk(), tampered=tampered)
    faces = counted(done.faces, "person's face", "people's faces")
    words = f"{faces}, {counted(done.events, 'event')} and {counted(done.snapshots, 'snapshot')}"
    report(as_json, asdict(done), f"Purged {words}.")


def _local(time: str, zone: tzinfo) -> str:
    return f"{datetime.fromisoformat(time).astimezone(zone):%Y-%m-%d %H:%M}"
