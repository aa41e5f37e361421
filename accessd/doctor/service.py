"""The settings, and whether the door is running with them."""

from collections.abc import Iterator

from accessd.doctor.findings import FAILED, OK, WARNING, Door, Finding
from accessd.messaging import systemd


def settings(door: Door) -> Iterator[Finding]:
    lock = door.settings.hardware.lock_in_words
    yield Finding(
        OK, "A hub." if door.settings.is_hub else f"Door {door.settings.door.id}, with a {lock}."
    )
    yield from (Finding(WARNING, note) for note in door.settings.warnings())


def service(door: Door) -> Iterator[Finding]:
    unit, status, role = door.unit, door.status, door.settings.role
    name = systemd.UNITS[role]
    if door.keeps_restarting:
        yield Finding(
            FAILED, f"The {role} keeps restarting. {systemd.last_error(name) or _journal(name)}"
        )
    elif door.silence:
        yield Finding(FAILED, f"{door.silence} If it hangs, restart it.")
    elif status:
        lock = "" if door.settings.is_hub else f", and {status['lock']}"
        yield Finding(OK, f"The {role} is running{lock}.")
        yield from _remarks(door, name)
    elif unit.get("ActiveState") == "activating":
        yield Finding(WARNING, f"The {role} is still starting. Check again in a moment.")
    elif unit:
        yield Finding(FAILED, f"The {role} is stopped. Run `sudo systemctl start {name}`.")
    else:
        verb = "hub" if door.settings.is_hub else "run"
        yield Finding(OK, f"The {role} is not running. `accessd {verb}` starts it.")
    if unit and unit["UnitFileState"] != "enabled":
        yield Finding(FAILED, f"It will not start at boot. Run `sudo systemctl enable {name}`.")


def _journal(name: str) -> str:
    return f"`sudo journalctl -u {name}` says why."


def _remarks(door: Door, name: str) -> Iterator[Finding]:
    if door.status.get("settings_digest") != door.settings.digest():
        restart = f"Run `sudo systemctl restart {name}`" if door.unit else "Restart it"
        yield Finding(WARNING, f"It runs with other settings than the file has now. {restart}.")
    if door.status.get("lockdown"):
        yield Finding(WARNING, "It is in lockdown. `accessd door release` ends that.")
    if (restarts := door.unit.get("NRestarts", "0")) != "0":
        yield Finding(WARNING, f"Restarts that nobody asked for: {restarts}. {_journal(name)}")
