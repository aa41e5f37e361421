"""`events` and `audit`: the log."""

import contextlib
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from accessd.cli.common import (
    PATH,
    Command,
    Group,
    comma_separated,
    config_option,
    counted,
    json_option,
    note,
    open_desk,
    report,
    waiting,
)
from accessd.core.events import Event

if TYPE_CHECKING:
    from accessd.admin.desk import Desk
    from accessd.store.log import Filter

FOLLOW_POLL_S = 0.2
FOLLOW_LAST = 20

Entries = Iterable[tuple[int, Event]]


@click.command(cls=Command)
@click.option("--person", "person_id", metavar="ID", help="Only those that name this person.")
@click.option("--door", metavar="DOOR", help="Only this door's.")
@click.option("--type", "types", multiple=True, metavar="A,B", help="As in access.denied or alarm.")
@click.option("--from", "--since", "since", metavar="TIME", help="From this day or time.")
@click.option("--until", metavar="TIME", help="To the end of this day, or to this time.")
@click.option(
    "-n",
    "--last",
    type=click.IntRange(0, 10**12),
    metavar="N",
    help=f"Only the last N of them. [default: all; {FOLLOW_LAST} with --follow]",
)
@click.option("-f", "--follow", is_flag=True, help="Keep printing new events, until Ctrl-C.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@click.option("--snapshots", type=PATH, metavar="DIR", help="Also copy their snapshots into DIR.")
@config_option
@json_option
def events(
    types: tuple[str, ...],
    last: int | None,
    follow: bool,
    as_csv: bool,
    snapshots: Path | None,
    as_json: bool,
    **asked: Any,
) -> None:
    """Print the log, oldest first."""
    from accessd.admin import history
    from accessd.store import log

    if as_csv and (as_json or follow):
        raise click.UsageError("--csv goes with neither --json nor --follow.")
    if "," in (asked["door"] or ""):  # a list, as `door` takes, would just match nothing
        raise click.UsageError("Give --door one door, or leave it out for all of them.")
    desk = open_desk()
    wanted = history.question(desk, types=comma_separated(types), **asked)
    last = FOLLOW_LAST if follow and last is None else last
    seq = 0 if last is None else log.seq_before_last(desk.db, last, wanted)
    entries: Entries = (
        _followed(desk, seq, wanted) if follow else log.all_after(desk.db, seq, wanted)
    )
    if snapshots:
        entries = _with_snapshots(desk, entries, snapshots)
    if as_csv:
        with click.open_file("-", "w", encoding="utf-8") as file:
            file.writelines(history.csv_lines(entries, desk.settings.calendar.zone))
        return
    with contextlib.suppress(KeyboardInterrupt):
        for _, event in entries:
            report_event(event, as_json, desk.settings.calendar.zone, is_site=desk.settings.is_hub)


def _followed(desk: "Desk", seq: int, wanted: "Filter") -> Iterator[tuple[int, Event]]:
    from accessd.store import log

    while True:
        page = log.page_after(desk.db, seq, wanted)
        yield from page.items()
        seq = max(page, default=seq)
        time.sleep(0 if page else FOLLOW_POLL_S)


def _with_snapshots(desk: "Desk", entries: Entries, folder: Path) -> Iterator[tuple[int, Event]]:
    from accessd.store.snapshots import Snapshots

    snapshots, count = Snapshots(desk.settings.state_dir), 0
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for seq, event in entries:
        if (picture := snapshots.path(event)).exists():
            shutil.copy(picture, folder)
            count += 1
        yield seq, event
    off = "" if desk.settings.privacy.snapshots else " They are off: see privacy.snapshots."
    note(f"{counted(count, 'snapshot')} copied to {folder}.{off}")


def report_event(event: Event, as_json: bool, zone: tzinfo, *, is_site: bool = False) -> None:
    if as_json:
        report(as_json, event.as_json(), "")
    else:
        door = f"{event.door}  " if is_site else ""
        report(
            as_json,
            {},
            f"{event.time.astimezone(zone):%Y-%m-%d %H:%M:%S}  {door}{event.in_words()}",
        )


@click.group(cls=Group)
def audit() -> None:
    """Check that the log has not been tampered with."""


@audit.command()
@click.option(
    "--head",
    "heads",
    multiple=True,
    metavar="N:HEX",
    help="An earlier head, from MQTT, a backup or this command, that the log must still hold.",
)
@config_option
@json_option
def verify(heads: tuple[str, ...], as_json: bool) -> None:
    """Find any entry that has been edited, removed or moved."""
    from accessd.admin.audit import verify

    with waiting("Checking the log"):
        found = verify(open_desk().db, heads)
    verdict = "FAILS its check" if found.findings else "is whole"
    lines = [f"The log {verdict}: {counted(found.entries, 'entry', 'entries')}.", *found.findings]
    if found.purged_through:
        lines.append(f"Those up to number {found.purged_through} have been purged by retention.")
    lines += [*found.notes, *([f"Head: {found.head}"] if found.entries else [])]
    report(as_json, {"whole": not found.findings, **asdict(found)}, "\n  ".join(lines))
    if found.findings:
        raise SystemExit(1)
