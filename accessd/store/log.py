"""The event log."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import islice
from typing import Any

from accessd.core.errors import AccessdError
from accessd.core.events import UNTRUSTED_CLOCK, Event, EventType, Reason
from accessd.core.people import Status
from accessd.store import chain, people
from accessd.store.database import DAMAGED, Database, StoreError

PAGE = 500
# From the last of these, the time for which a face is kept begins again.
ACTIVITY = {
    EventType.ACCESS_GRANTED,
    EventType.PERSON_ENROLLED,
    EventType.PERSON_CHANGED,
    EventType.PERSON_REVOKED,
    EventType.PERSON_REINSTATED,
}
_SELECT = f"SELECT seq, events.id, time, door, type, reason, detail, {people.COLUMNS}"
_WITH_NAMES = "LEFT JOIN people ON people.key = events.person"


@dataclass(frozen=True)
class Filter:
    person_key: int | None = None
    door: str | None = None
    types: frozenset[EventType] = frozenset(EventType)
    since: datetime | None = None
    until: datetime | None = None  # not included


EVERYTHING = Filter()


def append(db: Database, event: Event, *, is_own: bool = True) -> None:
    """Expects the caller's transaction. Appending an event again changes nothing.

    A door's event that a hub files is not its own: the door has published it, and it may be late.
    """
    if db.run("SELECT 1 FROM events WHERE id = ?", event.id):
        return
    head = finish(db)
    # A row slipped in past the head is for the audit to find. It must not stop the log.
    seq = max(head.seq, newest(db)) + 1
    row = (
        *(seq, event.id, _stamp(event.time), event.door, event.type),
        *(event.person and event.person.key, event.reason, json.dumps(event.detail)),
    )
    link = head.link(db.secret, row)
    db.run(f"INSERT INTO events ({chain.COLUMNS}, link) VALUES (?{', ?' * len(row)})", *row, link)
    _move(db, "head", *chain.End.after(db.secret, seq, link))
    if db.outbox and is_own:
        db.run("INSERT INTO outbox VALUES (?)", seq)
    if (person := event.person) and event.type in ACTIVITY and person.status is not Status.ERASED:
        day = None if UNTRUSTED_CLOCK in event.detail else event.time.astimezone(UTC).date()
        if is_own or day is None or day > (people.active_on(db, person) or date.max):
            people.set_active_on(db, person, day)


def remove_some(db: Database, through: int, *, checked: bool = True) -> int:
    """A page of the oldest entries, and their number. The chain then starts after them.

    Each is checked first, or backdating an entry would get the door itself to remove it.
    """
    with db.transaction():
        end, count, last = start(db), 0, b""
        for row, link in islice(links(db), PAGE):
            if row[0] > through:
                break
            if checked and end.link(db.secret, row) != link:
                raise AccessdError(
                    f"Entry {row[0]} of the log has been tampered with, so no event is purged. "
                    "Keep a backup and what `accessd audit verify` says, then `purge --tampered`."
                )
            end, count, last = chain.End.after(db.secret, row[0], link), count + 1, link
        if count:
            _move(db, "start", end.seq, chain.start_mark(db.secret, end.seq, last))
            db.run("DELETE FROM events WHERE seq <= ?", end.seq)
            db.run("DELETE FROM log_hours WHERE last <= ?", end.seq)
            db.run("DELETE FROM tallies WHERE hour NOT IN (SELECT hour FROM log_hours)")
    return count


def unindexed(db: Database) -> int:
    """The entries that a filter by time would miss."""
    within = "hour = substr(time, 1, 13) AND seq BETWEEN first AND last"
    sql = f"SELECT count(*) FROM events WHERE NOT EXISTS (SELECT 1 FROM log_hours WHERE {within})"
    return int(db.run(sql)[0][0])


def links(db: Database) -> Iterator[tuple[list[Any], bytes]]:
    """Each entry as the chain covers it, and its link."""
    columns, page = f"{chain.COLUMNS}, CAST(link AS BLOB)", f"ORDER BY seq LIMIT {PAGE}"
    seq = -math.inf
    while rows := db.run(f"SELECT {columns} FROM events WHERE seq > ? {page}", seq):
        yield from ((row, link or b"") for *row, link in rows)
        seq = rows[-1][0]


def unknown_people(db: Database) -> int:
    named = "SELECT DISTINCT person FROM events WHERE person IS NOT NULL"
    return len(db.run(f"{named} EXCEPT SELECT key FROM people"))


def start(db: Database) -> chain.End:
    return chain.start_of(db.secret, *_end(db, "start"))


def finish(db: Database) -> chain.End:
    """Where the last append left the log."""
    return chain.End(*_end(db, "head"))


def link_of(db: Database, seq: int) -> bytes | None:
    rows = db.run("SELECT CAST(link AS BLOB) FROM events WHERE seq = ?", seq)
    return rows[0][0] if rows else None


def head(db: Database) -> str:
    """The newest entry's number and link. Kept elsewhere, it vouches for all before it."""
    seq = newest(db)
    return f"{seq}:{link.hex()}" if (link := link_of(db, seq)) else ""


def newest(db: Database) -> int:
    return int(db.run("SELECT coalesce(max(seq), 0) FROM events")[0][0])


def newest_id(db: Database) -> str:
    return "".join(row[0] for row in db.run("SELECT id FROM events ORDER BY seq DESC LIMIT 1"))


def number_of(db: Database, event_id: str) -> int | None:
    rows = db.run("SELECT seq FROM events WHERE id = ?", event_id)
    return rows[0][0] if rows else None


def page_after(db: Database, seq: int, wanted: Filter = EVERYTHING) -> dict[int, Event]:
    return page(db, wanted, after=seq)


def page(
    db: Database,
    wanted: Filter,
    *,
    after: int | None = None,
    before: int | None = None,
    size: int = PAGE,
) -> dict[int, Event]:
    """Oldest first from `after`, if that is given, and otherwise newest first."""
    seqs, parameters = _matching(db, wanted, after or 0, before)
    order = "ORDER BY seq DESC" if after is None else "ORDER BY seq"
    clauses = f"WHERE seq IN ({seqs} {order} LIMIT {size:d}) {order}"
    return selected(db, "events", clauses, *parameters)


def find(db: Database, event_id: str) -> tuple[int, Event] | None:
    return next(iter(selected(db, "events", "WHERE events.id = ?", event_id).items()), None)


def all_after(db: Database, seq: int, wanted: Filter = EVERYTHING) -> Iterator[tuple[int, Event]]:
    while entries := page_after(db, seq, wanted):
        yield from entries.items()
        seq = max(entries)


def seq_before_last(db: Database, count: int, wanted: Filter = EVERYTHING) -> int:
    seqs, parameters = _matching(db, wanted, 0)
    rows = db.run(f"{seqs} ORDER BY seq DESC LIMIT 1 OFFSET {count:d}", *parameters)
    return rows[0][0] if rows else 0


def last_time(db: Database) -> datetime | None:
    """Of the running door's own events: an admin's changes go on while it is down."""
    unasked = "json_valid(detail) AND json_extract(detail, '$.by') IS NULL"
    own = f"type GLOB 'door.*' OR type GLOB 'command.*' OR {unasked}"
    rows = db.run(f"SELECT time FROM events WHERE {own} ORDER BY seq DESC LIMIT 1")
    return datetime.fromisoformat(rows[0][0]) if rows else None


def selected(db: Database, source: str, clauses: str, *parameters: object) -> dict[int, Event]:
    return _events(db, db.run(f"{_SELECT} FROM {source} {_WITH_NAMES} {clauses}", *parameters))


def _end(db: Database, name: str) -> tuple[int, bytes]:
    rows = db.run("SELECT CAST(seq AS INT), CAST(mark AS BLOB) FROM log_ends WHERE name = ?", name)
    return rows[0] if rows else (0, b"")


def _move(db: Database, name: str, seq: int, mark: bytes) -> None:
    db.run("INSERT OR REPLACE INTO log_ends VALUES (?, ?, ?)", name, seq, mark)


def _matching(
    db: Database, wanted: Filter, after: int, before: int | None = None
) -> tuple[str, list[object]]:
    """A query of the entries' numbers, whose cost does not grow with the log."""
    terms: dict[str, object] = {"seq >": after} | ({"seq <": before} if before else {})
    if wanted.since or wanted.until:
        since = _stamp(wanted.since) if wanted.since else ""
        until = _stamp(wanted.until) if wanted.until else "~"
        hours = "FROM log_hours WHERE hour BETWEEN substr(?, 1, 13) AND ?"
        ((low, high),) = db.run(f"SELECT min(first) - 1, max(last) + 1 {hours}", since, until)
        terms = {"seq >": max(after, low or 0), "seq <": min(before or high or 0, high or 0)}
        terms |= {"time >=": since, "time <": until}
    index = "events_by_type" if wanted.types != EVERYTHING.types else None
    if wanted.door:
        index, terms["door COLLATE NOCASE ="] = "events_by_door", wanted.door
    if wanted.person_key:
        index, terms["person ="] = "events_by_person", wanted.person_key
    where = " AND ".join(f"{term} ?{number}" for number, term in enumerate(terms, 1))
    if index is None:
        return f"SELECT seq FROM events WHERE {where}", [*terms.values()]
    # Each type's entries are in order in the index, and SQLite merges them as it goes.
    one = f"SELECT seq FROM events INDEXED BY {index} WHERE {where} AND type ="
    return " UNION ALL ".join(f"{one} '{what}'" for what in wanted.types), [*terms.values()]


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat()


def _events(db: Database, rows: list[Any]) -> dict[int, Event]:
    try:
        return {row[0]: _event(*row[1:]) for row in rows}
    except (ValueError, TypeError):
        raise StoreError(
            f"Cannot read an entry of the log in {db.path}, as `accessd audit verify` will show. "
            f"{DAMAGED}"
        ) from None


def _event(
    event_id: str, time: str, door: str, what: str, reason: str | None, detail: str, *person: Any
) -> Event:
    erased = person[-1] == Status.ERASED
    return Event(
        datetime.fromisoformat(time),
        door,
        EventType(what),
        people.from_row(person) if person[0] and not erased else None,
        Reason(reason) if reason else None,
        json.loads(detail) | ({"person_erased": True} if erased else {}),
        event_id,
    )
