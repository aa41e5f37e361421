"""`people`: who is enrolled, and who may enter."""

import click

from accessd.cli.common import Command, config_option, json_option, note, open_desk, report
from accessd.core.people import Person, Status


@click.group()
def people() -> None:
    """Import, list and revoke people."""


@people.command("list", cls=Command)
@config_option
@json_option
def list_people(as_json: bool) -> None:
    """List everyone, by ID."""
    from rich.cells import cell_len, set_cell_size

    from accessd.store.people import with_face_counts

    everyone = with_face_counts(open_desk().db)
    if not everyone:
        note("Nobody is enrolled. Use `accessd enroll` or `accessd people import`.")
        return
    width = max(2, *(cell_len(person.id) for person, _ in everyone))
    if not as_json:
        print(f"{'ID':{width}}  STATUS   FACES  NAME")
    for person, faces in everyone:
        row = f"{set_cell_size(person.id, width)}  {person.status:7}  {faces:5}  {person.name}"
        report(as_json, _record(person) | {"faces": faces}, row)


@people.command(cls=Command)
@click.argument("person_id", metavar="ID")
@config_option
@json_option
def revoke(person_id: str, as_json: bool) -> None:
    """Shut someone out. A running door obeys within a second."""
    _set_status(person_id, Status.REVOKED, as_json)


@people.command(cls=Command)
@click.argument("person_id", metavar="ID")
@config_option
@json_option
def reinstate(person_id: str, as_json: bool) -> None:
    """Undo a revocation."""
    _set_status(person_id, Status.ACTIVE, as_json)


def _set_status(person_id: str, status: Status, as_json: bool) -> None:
    from accessd.admin.rights import set_status

    person = set_status(open_desk(), person_id, status)
    report(as_json, _record(person), f"{person.id}: {person.status}")


def _record(person: Person) -> dict[str, object]:
    return {"id": person.id, "name": person.name, "status": person.status}
