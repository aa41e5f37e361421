"""Asking the log a question, and the answer as a spreadsheet."""

import csv
import difflib
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from types import SimpleNamespace

from accessd.admin.desk import Desk, ErasedError
from accessd.admin.times import read_time, time_in_words
from accessd.core.errors import AccessdError, NotFoundError
from accessd.core.events import Event, EventType
from accessd.store.log import Filter

COLUMNS = ("time", "door", "type", "person", "name", "reason", "credentials", "by")
# Also after a semicolon or a tab, at which some spreadsheets split a line whatever its quotes.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


def question(
    desk: Desk,
    person_id: str | None = None,
    door: str | None = None,
    types: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
) -> Filter:
    """From what an admin types. A day alone counts in full at either end."""
    now, zone = desk.now().wall, desk.settings.calendar.zone
    try:
        person = None if person_id is None else desk.person(person_id)
    except ErasedError:
        raise NotFoundError(f"{person_id} has been erased, so no event names them.") from None
    wanted = Filter(
        person.key if person else None,
        door.strip() if door else None,
        frozenset(each for name in types for each in _types(name)) or frozenset(EventType),
        read_time(since, now, zone, past=True) if since else None,
        read_time(until, now, zone, 24, past=True) if until else None,
    )
    if wanted.since and wanted.until and wanted.since >= wanted.until:
        span = f"{time_in_words(wanted.since)} to {time_in_words(wanted.until)}"
        raise AccessdError(f"From {span}, the end comes first. Correct one of the two.")
    return wanted


def _types(name: str) -> list[EventType]:
    """`access.denied`, or either half of it."""
    name = name.lower().rstrip(".*")
    spellings = {what: (what.value, *what.split(".")) for what in EventType}
    if found := [what for what, known in spellings.items() if name in known]:
        return found
    close = difflib.get_close_matches(name, [s for known in spellings.values() for s in known], 1)
    hint = f"Did you mean {close[0]}?" if close else "docs/events.md lists them."
    raise AccessdError(f"No event has the type {name}. {hint}")


def csv_lines(events: Iterable[tuple[int, Event]], zone: tzinfo) -> Iterator[str]:
    # `writerow` returns what its file's `write` does.
    line = csv.writer(SimpleNamespace(write=str)).writerow
    # Without the mark, Excel takes it for a Windows code page.
    yield "\ufeff" + line(["entry", *COLUMNS, "detail", "id"])
    recurring = functools.lru_cache(30_000)(as_text)  # the search is most of a long export's time
    for seq, event in events:
        person, detail = event.person, event.detail
        who = (person.id, person.name) if person else (None, None)
        cells = (event.door, event.type, *who, event.reason, *map(detail.get, COLUMNS[-2:]))
        rest = [
            f"{key}={str(value).lower() if isinstance(value, bool) else value}"
            for key, value in detail.items()
            if key not in COLUMNS and value not in (None, "")
        ]
        time = event.time.astimezone(zone).isoformat(timespec="seconds")
        yield line(
            [seq, time, *map(recurring, cells), recurring(" ".join(rest)), as_text(event.id)]
        )


def as_text(cell: object) -> str:
    """So that no spreadsheet runs it as a formula."""
    return _FORMULA.sub(r"\1'", "" if cell is None else str(cell))
