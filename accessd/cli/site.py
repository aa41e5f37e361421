"""`hub`, `doors`, `pair` and `unpair`: several doors as one site."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from accessd.cli.common import (
    Command,
    Group,
    config_option,
    confirm,
    counted,
    json_option,
    load_settings,
    note,
    open_desk,
    report,
    report_table,
    waiting,
    yes_option,
)
from accessd.core.errors import AccessdError

if TYPE_CHECKING:
    from accessd.admin.desk import Desk
    from accessd.core.people import Person

door_argument = click.argument("door_id", metavar="DOOR")
REMOVED = """\
The site's key changes, so it learns nothing new. Take its login off the broker too.
It goes on admitting those whom it knows, whatever you revoke, until it is wiped or switched off.
If it is lost, whoever has it can read the names and templates and work out each PIN and card. Issue
new ones."""


@click.command(cls=Command)
@config_option
def hub() -> None:
    """Send the site's people to its doors and file their events, until stopped."""
    from accessd.daemon import logs
    from accessd.hub import service

    with logs.in_the_background():
        service.run(load_settings())


@click.group(cls=Group)
def doors() -> None:
    """At a hub: pair, list and remove its doors."""


@doors.command()
@door_argument
@click.option("--user", metavar="NAME", help="Its mqtt.username, for the ACL. [default: DOOR]")
@click.option("--again", is_flag=True, help="For a door that is paired, such as on a new Pi.")
@config_option
@json_option
def add(door_id: str, user: str | None, again: bool, as_json: bool) -> None:
    """Make the code with which a door pairs. DOOR is its door.id."""
    from accessd.admin.doors import invite

    door, code = invite(open_desk(), door_id, user, again=again)
    words = f"At the door {door.id}, within a day and while the hub runs:\n  accessd pair {code}"
    report(as_json, {"door": door.id, "code": code}, words)
    note("It works once. If the broker has an ACL, first renew that from `accessd doors acl`.")


@doors.command("list")
@config_option
@json_option
def list_doors(as_json: bool) -> None:
    """Show each door, and whether it has the hub's latest changes."""
    from accessd.admin.doors import everyone
    from accessd.admin.standing import statuses

    desk = open_desk()
    known, (found, problem) = everyone(desk), statuses(desk.settings)
    paired = {each["door"]: each for each in found}
    keys = ("door", "online", "last_heard", "lacks_revocations", "in_step")
    records = [
        {key: paired.get(door.id, {"door": door.id}).get(key) for key in keys}
        | {"paired": door.id in paired, "engine": door.standing.profile.get("engine")}
        for door in known
    ]
    rows = [_row(desk, each) for each in records]
    report_table(as_json, records, [("DOOR", "STATE", "PEOPLE"), *rows])
    for each in found:
        if each.get("site_problem"):
            note(each["site_problem"])
    if not records:
        note("There is no door yet. Use `accessd doors add`.")
    elif problem:
        note(problem)


def _row(desk: "Desk", record: Mapping[str, Any]) -> list[str]:
    if not record["paired"]:
        return [record["door"], "not paired yet", "-"]
    state = "online" if record["online"] else "offline"
    if record["last_heard"]:
        heard = datetime.fromisoformat(record["last_heard"]).astimezone(desk.settings.calendar.zone)
        state += f", last heard {heard:%Y-%m-%d %H:%M}"
    return [record["door"], state, arrears_in_words(record) or "up to date"]


def arrears_in_words(status: Mapping[str, Any]) -> str | None:
    if count := status["lacks_revocations"]:
        return f"LACKS {counted(count, 'revocation')}"
    return None if status["in_step"] else "behind"


@doors.command()
@door_argument
@config_option
@json_option
def remove(door_id: str, as_json: bool) -> None:
    """Cut off a door that is lost, stolen or retired. Its events stay in the log."""
    from accessd.admin.doors import remove

    door = remove(open_desk(), door_id)
    report(as_json, {"door": door.id, "removed": True}, f"{door.id}: removed")
    if door.keys:
        note(REMOVED)


@doors.command()
@click.option("--home-assistant", "assistant", metavar="USER", help="Also its login's topics.")
@config_option
@json_option
def acl(assistant: str | None, as_json: bool) -> None:
    """Print a Mosquitto ACL file for the hub and its doors."""
    from accessd.admin.acl import lines
    from accessd.admin.doors import everyone

    desk = open_desk()
    text = "\n".join(lines(desk.settings.mqtt, everyone(desk), assistant))
    report(as_json, {"acl": text}, text)


@click.command(cls=Command)
@click.argument("code", nargs=-1, required=True, metavar="CODE")
@click.option("--replace", is_flag=True, help="Let the hub's people replace this door's own.")
@config_option
@json_option
def pair(code: tuple[str, ...], replace: bool, as_json: bool) -> None:
    """Join a hub's site, with the code from `accessd doors add` there. The door may be running."""
    from accessd.admin.standing import NO_BROKER
    from accessd.messaging import control
    from accessd.sync.pairing import pair

    with waiting("Waiting for the hub"):
        pair(desk := open_desk(), "".join(code), replace=replace)
    door_id = desk.settings.door.id
    words = f"{door_id} is paired. While it runs, it follows the hub: change people there."
    report(as_json, {"door": door_id, "paired": True}, words)
    with suppress(AccessdError):
        if not control.ask(desk.settings.state_dir, control.Request(command="watch"))["has_broker"]:
            note(NO_BROKER)


@click.command(cls=Command)
@yes_option
@config_option
@json_option
def unpair(yes: bool, as_json: bool) -> None:
    """Leave the site. The door keeps its people, and they can be changed here again."""
    from accessd.sync.pairing import unpair

    desk = open_desk()
    if not yes:
        confirm("Revocations will no longer reach this door. Unpair it?")
    unpair(desk)
    door_id = desk.settings.door.id
    report(as_json, {"door": door_id, "paired": False}, f"{door_id} is on its own.")
    note(f"At the hub, run `accessd doors remove {door_id}`.")


def confirmation(desk: "Desk", person: "Person") -> dict[str, list[str]]:
    """At a hub, says which doors have yet to hear of what that person has just lost."""
    from accessd.admin import standing

    if not desk.settings.is_hub:
        return {}
    if behind := standing.lacking(desk, person, standing.CONFIRM_WAIT_S):
        note(f"NOT YET in force at {', '.join(behind)}. `accessd doors list` shows when it is.")
    return {"doors_lacking": behind}
