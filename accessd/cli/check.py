"""`check` and `clock`: rights that depend on the time."""

import click

from accessd.cli.common import Command, config_option, id_argument, json_option, open_desk, report
from accessd.core.errors import AccessdError


@click.command(cls=Command)
@id_argument
@click.option("--at", metavar="TIME", help='As in "2027-01-06 18:30" or "Sat 9am". [default: now]')
@click.option("--door", metavar="DOOR", help="At a hub: only this door.")
@config_option
@json_option
def check(person_id: str, at: str | None, door: str | None, as_json: bool) -> None:
    """Say whether someone may enter, and why. Nothing is logged."""
    from accessd.admin.check import check
    from accessd.admin.times import read_time

    desk = open_desk()
    when = None if at is None else read_time(at, desk.now().wall, desk.settings.calendar.zone, 12)
    for finding in (findings := check(desk, person_id, when, door)):
        record = {
            "person": finding.person.id,
            "door": finding.door,
            "time": finding.time.isoformat(timespec="seconds"),
            "granted": finding.reason is None,
            "reason": finding.reason,
            "in_force": not finding.is_behind,
            "ways": ["+".join(way) for way in finding.ways],
            "explanation": " ".join(finding.lines),
        }
        report(as_json, record, "\n  ".join(finding.lines))
    if not findings:
        raise AccessdError("No door has reported to the hub yet. See `accessd doors list`.")


@click.command(cls=Command)
@click.option("--confirm", is_flag=True, help="Vouch that the time is right.")
@config_option
@json_option
def clock(confirm: bool, as_json: bool) -> None:
    """Show the door's time, and whether it is trusted."""
    from accessd.admin.clock import SOURCES, moment, trust
    from accessd.admin.times import time_in_words

    desk = open_desk()
    if confirm:
        desk.confirm_clock()
    found, zone = trust(desk.db, desk.settings), desk.settings.calendar.zone
    local, source = moment(found).wall.astimezone(zone), found.source if found else None
    record = {
        "time": local.isoformat(timespec="seconds"),
        "zone": str(zone),
        "trusted": found is not None,
        "source": source,
    }
    said = f"The {desk.settings.role}'s clock says {time_in_words(local)} ({zone})."
    report(as_json, record, f"{said}\n{SOURCES[source]}")
