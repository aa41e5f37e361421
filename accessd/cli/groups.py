"""`groups`: which doors people may pass, and when."""

from typing import TYPE_CHECKING

import click

from accessd.cli.common import (
    Group,
    comma_separated,
    config_option,
    json_option,
    note,
    open_desk,
    report,
    report_table,
)

if TYPE_CHECKING:
    from accessd.core.rights import Group as AccessGroup


@click.group(cls=Group)
def groups() -> None:
    """Set which doors people may pass, and when."""


@groups.command("list")
@config_option
@json_option
def list_groups(as_json: bool) -> None:
    """List the groups, with their doors and hours."""
    from accessd.store import rights

    db = open_desk().db
    _report(rights.groups(db), rights.member_counts(db), as_json)


@groups.command("set")
@click.argument("name")
@click.option(
    "--hours", metavar="HOURS", help='As in "Mon-Fri 08:00-18:00, Sat 9am-1pm", or `always`.'
)
@click.option(
    "--doors",
    "--door",
    multiple=True,
    metavar="A,B",
    help="Their IDs, or `all`. [default: as they are; all for a new group]",
)
@config_option
@json_option
def set_group(name: str, hours: str | None, doors: tuple[str, ...], as_json: bool) -> None:
    """Make a group, or change one. Everyone starts in the group `default`."""
    from accessd.admin.groups import save, stray_doors
    from accessd.config.door import door_id
    from accessd.core.hours import parse_hours
    from accessd.store import rights

    option = "--hours"
    try:
        schedule = None if hours is None else parse_hours(hours)
        option, ids = "--doors", [door_id(each) for each in comma_separated(doors) or doors]
    except ValueError as error:
        raise click.BadParameter(f"{error}.", param_hint=option) from None
    desk = open_desk()
    desk.check_editable()
    group = save(desk, name, ids or None, schedule)
    _report([group], rights.member_counts(desk.db), as_json)
    if caveat := stray_doors(desk, group.doors):
        note(caveat)


@groups.command()
@click.argument("name")
@config_option
@json_option
def remove(name: str, as_json: bool) -> None:
    """Remove a group that has no members."""
    from accessd.admin.groups import remove

    group = remove(open_desk(), name)
    report(as_json, {"name": group.name, "removed": True}, f"{group.name}: removed")


def _report(groups: "list[AccessGroup]", members: dict[int, int], as_json: bool) -> None:
    from accessd.admin.groups import record

    records = [record(group, members) for group in groups]
    cells = [
        (r["name"], str(r["members"]), ",".join(r["doors"] or ["all"]), r["hours"]) for r in records
    ]
    report_table(as_json, records, [("NAME", "MEMBERS", "DOORS", "HOURS"), *cells])
