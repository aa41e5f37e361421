"""`backup` and `restore`."""

import sys
from dataclasses import asdict
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from accessd.cli.common import (
    PATH,
    Command,
    comma_separated,
    config_option,
    counted,
    dry_run_option,
    json_option,
    load_settings,
    note,
    open_desk,
    report,
    waiting,
)

if TYPE_CHECKING:
    from accessd.admin.backup import Backup
    from accessd.admin.rollback import Change

passphrase_option = click.option(
    "--passphrase-file",
    type=click.File(encoding="utf-8-sig", errors="surrogateescape"),
    metavar="FILE",
    help="Read it from the first line of FILE, or - for standard input. [default: ask]",
)
KEPT = {
    "added": "added since",
    "active": "reinstated since",
    "credentials": "keeps their present PIN and card",
    "end_date": "keeps their earlier end of validity",
    "face_erased": "their face stays erased",
    "faces": "keeps their present faces, unless you give --faces",
}
SINCE = """\
Whatever happened after that is not in it. Before you start the door:
  - revoke or erase again whoever has left or been erased since;
  - withdraw again each consent that has been withdrawn;
  - void again each lost card and replaced PIN, and remove former operators and tokens;
  - add those who have joined, and make again any change to groups, dates or lockdown.
The log has a gap from then until now. With a broker, its subscribers have those events."""
SINCE_AT_A_HUB = """\
Whatever happened after that is not in it. The doors bring back their events, and who was revoked or
suspended; in all else they will follow the hub. Before you start it:
  - remove again each door that has been removed, and pair again any added since;
  - erase again whoever has been erased, and withdraw again each consent;
  - void again each lost card and replaced PIN, and remove former operators and tokens;
  - add those who have joined, and make again any change to groups or dates."""
FOUNDED = """\
The site begins with that door's people, PINs, cards, groups, log and operators, but not its tokens.
Change nobody at that door meanwhile. Start the hub, and run `accessd doors add {}`."""


@click.command(cls=Command)
@click.argument("file", type=PATH)
@passphrase_option
@config_option
@json_option
def backup(file: Path, passphrase_file: TextIO | None, as_json: bool) -> None:
    """Write the people, the log and the key to FILE, encrypted. The door keeps running."""
    from accessd.admin.backup import check_destination, make

    check_destination(desk := open_desk(), file)
    passphrase = _passphrase(passphrase_file, twice=True)
    with waiting("Backing up"):
        made = make(desk, file, passphrase)
    words = (
        f"{file}: {_in_words(made, desk.settings.calendar.zone)}\n  Head of its log: {made.head}"
    )
    report(as_json, {"file": str(file), **_record(made)}, words)
    note("Keep it, and its passphrase, off this machine. It does not hold the settings file.")


@click.command(cls=Command)
@click.argument("file", type=PATH)
@passphrase_option
@click.option(
    "--faces", multiple=True, metavar="ID,ID", help="Give these their earlier faces back."
)
@dry_run_option
@config_option
@json_option
def restore(
    file: Path, passphrase_file: TextIO | None, faces: tuple[str, ...], dry_run: bool, as_json: bool
) -> None:
    """Restore a backup onto a blank door, or over the door that it came from.

    Over the same door, people and groups go back to how they were. Revocations, erasures, PINs,
    cards and the log stay as they are now, and the door may keep running.
    """
    from accessd.admin.backup import restore
    from accessd.store import archive

    settings = load_settings()
    archive.check(file)
    passphrase = _passphrase(passphrase_file)
    with waiting("Trying it" if dry_run else "Restoring"):
        done = restore(settings, file, passphrase, comma_separated(faces), dry_run=dry_run)
    what = "Dry run, so nothing has changed. It would restore" if dry_run else "Restored"
    role = settings.role
    where = f"onto a blank {role}" if done.onto_blank else f"over this {role}'s newer database"
    lines = [f"{what} {where}: {_in_words(done.backup, settings.calendar.zone)}."]
    if done.founds_a_site:
        lines.append(FOUNDED.format(done.backup.door))
    elif done.onto_blank:
        lines.append(SINCE_AT_A_HUB if settings.is_hub else SINCE)
    else:
        lines += [f"  {_change_in_words(change)}" for change in done.changes]
        lines.append("Revocations, erasures, PINs, cards and the log are as they were before this.")
    record = {"onto_blank": done.onto_blank, "changes": [asdict(each) for each in done.changes]}
    report(as_json, _record(done.backup) | record, "\n".join(lines))
    if as_json and done.onto_blank:
        note("\n".join(lines))
    if done.backup.door != settings.door.id and not settings.is_hub:
        note(f"This door is {settings.door.id}. Check that the groups' doors name it.")


def _passphrase(file: TextIO | None, *, twice: bool = False) -> str:
    if file:
        return file.readline(10_000).rstrip("\r\n")
    if not sys.stdin.isatty():
        raise click.UsageError("There is no terminal to ask on. Give --passphrase-file.")
    return str(click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))


def _record(made: "Backup") -> dict[str, object]:
    return asdict(made) | {"time": made.time.isoformat(timespec="seconds")}


def _in_words(made: "Backup", zone: tzinfo) -> str:
    from accessd.admin.times import time_in_words

    when, people = (
        time_in_words(made.time.astimezone(zone)),
        counted(made.people, "person", "people"),
    )
    return f"the backup of {made.door} from {when}, with {people}"


def _change_in_words(change: "Change") -> str:
    parts = [f"restored {', '.join(change.restored)}"] if change.restored else []
    parts += [KEPT.get(each, f"stays {each}") for each in change.kept]
    who = f"group {change.id}" if change.subject == "group" else change.id or "someone"
    return f"{who}: {'; '.join(parts)}"
