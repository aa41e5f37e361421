"""`door` and `simulate`: a running door, over its control socket."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import click

from accessd.cli.common import (
    Command,
    Group,
    comma_separated,
    config_option,
    json_option,
    note,
    open_desk,
    report,
    required_config_path,
)
from accessd.cli.events import report_event
from accessd.cli.site import arrears_in_words
from accessd.core.errors import AccessdError

UNITS_S = {"s": 1, "m": 60, "h": 3600}
HOLDS = {"hold_open": "by hold-open", "free_entry": "for free entry"}
SENSED = {
    "open": [("contact", True)],
    "close": [("contact", False)],
    "exit": [("exit_button", True), ("exit_button", False)],
    "handle": [("exit_sensor", True), ("contact", True), ("exit_sensor", False)],
}
SWITCHES = ("tamper", "fire")


@click.group(cls=Group)
def door() -> None:
    """Work a running door, or a hub's doors: status, unlock, lockdown and more."""


doors_option = click.option(
    "--door",
    "--doors",
    "doors",
    multiple=True,
    metavar="A,B",
    help="At a hub: which doors, or `all`.",
)


def _plain_command(name: str, summary: str) -> None:
    @door.command(name, help=summary)
    @doors_option
    @config_option
    @json_option
    def command(doors: tuple[str, ...], as_json: bool) -> None:
        _report(_ask(command=name, doors=_named(doors)), as_json)


_plain_command("status", "Show the lock, the contact, the clock and any alarms.")
_plain_command("unlock", "Unlock once, as for a grant.")
_plain_command("lockdown", "Admit nobody until `release`, even after a reboot. Leaving works.")
_plain_command("release", "Lock, ending any lockdown, hold-open or free entry.")
_plain_command("acknowledge", "Silence the alarms. Each clears once its cause is over.")


@door.command("hold-open")
@click.option(
    "--for",
    "length",
    default="1h",
    show_default=True,
    metavar="LENGTH",
    help="As in 90s, 20m or 2h.",
)
@doors_option
@config_option
@json_option
def hold_open(length: str, doors: tuple[str, ...], as_json: bool) -> None:
    """Keep the door unlocked for a time, or until `release`."""
    from accessd.core.controller import MAX_HOLD_S

    part = r"\s*(\d+(?:\.\d+)?)\s*(h|m|s)(?:ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?\s*"
    length_s = sum(float(n) * UNITS_S[unit] for n, unit in re.findall(part, length.lower()))
    if re.sub(part, "", length.lower()) or not 0 < length_s <= MAX_HOLD_S:
        raise click.UsageError(f"Give --for as in 90s, 20m or 1h30m, up to {MAX_HOLD_S // 3600}h.")
    _report(_ask(command="hold_open", for_s=length_s, doors=_named(doors)), as_json)


@click.command(cls=Command)
@click.argument(
    "what", type=click.Choice(["pin", "card", *SENSED, *SWITCHES], False), metavar="WHAT"
)
@click.argument("value", required=False)
@config_option
@json_option
def simulate(what: str, value: str | None, as_json: bool) -> None:
    """Do something at a running simulated door, and print what follows.

    \b
    pin DIGITS        type a PIN
    card NUMBER       show a card
    open, close       move the door
    exit              press the exit button
    handle            open it by a handle that has a switch
    tamper on|off     trip the tamper switch
    fire on|off       sound the fire alarm
    """
    from accessd.store import log

    action: dict[str, object]
    value = value and re.sub(r"\s|#$", "", value).lower()
    if what in SENSED and value is None:
        action = {"sensed": SENSED[what]}
    elif what in SWITCHES and value in ("on", "off"):
        action = {"sensed": [(what, value == "on")]}
    elif value and re.fullmatch({"pin": "[0-9]{1,32}", "card": "[ -~]{1,99}"}.get(what, ""), value):
        action = {what: value}
    else:
        raise click.UsageError("Write it as in `pin 12345678`, `card 4711`, `open` or `fire on`.")
    desk = open_desk()
    seq = log.newest(desk.db)
    status, events = _ask(command="simulate", **action), log.page_after(desk.db, seq)
    for event in events.values():
        report_event(event, as_json, desk.settings.calendar.zone)
    if not events:
        note("\n  ".join(_in_words(status)))


def _ask(**request: object) -> dict[str, Any]:
    from accessd.config.loading import load_state_dir
    from accessd.messaging.control import Request, ask

    return ask(load_state_dir(required_config_path()), Request.model_validate(request))


def _named(doors: tuple[str, ...]) -> list[str]:
    if doors and not comma_separated(doors):  # as from an unset variable; none stands for all
        raise click.UsageError("--door is empty. Name a door.")
    return comma_separated(doors)


def _report(answer: Mapping[str, Any], as_json: bool) -> None:
    """A hub answers with a list of doors."""
    from accessd.messaging.control import refusals

    statuses = answer.get("doors", [answer])
    for status in statuses:
        report(as_json, status, "\n  ".join(_in_words(status)))
    if not statuses:
        note("No door is paired. `accessd doors add` begins that.")
    if "doors" in answer and answer["broker_problem"]:
        note(f"The hub has trouble with its broker: {answer['broker_problem']}")
    if words := refusals(statuses):
        raise AccessdError(words)
    if not all(status.get("saved", True) for status in statuses):
        raise AccessdError(
            "That is in force but not yet on disk, so a restart would undo it. Check the disk."
        )


def _in_words(status: Mapping[str, Any]) -> Iterator[str]:
    if status.get("online", True):
        yield from _state_in_words(status)
    else:
        yield f"{status['door']}: not answering"
    if "in_step" in status and (arrears := arrears_in_words(status)):
        yield f"Its people: {arrears}."


def _state_in_words(status: Mapping[str, Any]) -> Iterator[str]:
    lock = status["lock"]
    if (left_s := status["relocks_in_s"]) is not None:
        lock += f" for {left_s:.0f} s" if left_s < 120 else f" for {left_s / 60:.0f} min"
    parts = (lock, HOLDS.get(status["hold"]), status["contact"] and f"door {status['contact']}")
    yield f"{status['door']}: {', '.join(filter(None, parts))}"
    if status["lockdown"]:
        which = f" --door {status['door']}" if "in_step" in status else ""
        yield f"LOCKDOWN, by {status['lockdown_by']}. `accessd door release{which}` ends it."
    for alarm, reason in status["alarms"].items():
        seen = "not acknowledged" if alarm in status["unacknowledged"] else "acknowledged"
        yield f"ALARM {alarm}: {reason}, {'' if alarm in status['ongoing'] else 'over but '}{seen}"
    if status["unacknowledged"]:
        output = "The alarm output is on. " if status["sounding"] else ""
        yield f"{output}See `accessd events --last 20`, then `accessd door acknowledge`."
    if status["waiting_for"]:
        yield f"Waiting for a second credential: {status['waiting_for']}."
    yield f"Mode: {status['mode']}."
    if status["pin_delay_s"]:
        yield f"No PIN is taken for another {status['pin_delay_s']} s."
    if not status["clock_trusted"]:
        yield "The clock is not trusted. See `accessd clock`."
    if status["rate_holds"] is False:
        yield "The engine is not calibrated for the stranger rate, so no face opens by itself."
    yield from filter(None, [status["site_problem"], *status["warnings"]])
