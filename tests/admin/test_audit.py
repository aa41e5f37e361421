import csv
import io
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accessd.admin import history
from accessd.core.events import Event, EventType
from accessd.store import log, people
from accessd.store.database import Database

TYPES = (EventType.ACCESS_GRANTED, EventType.ACCESS_DENIED, EventType.ALARM_FORCED)
NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)


@pytest.fixture
def logged(site):
    for number in range(10):
        site.cli("people", "add", f"p{number}")
    return site


def tamper(site, script):
    with closing(sqlite3.connect(site.state / "accessd.db")) as connection:
        connection.executescript(script)


@pytest.mark.parametrize(
    ("script", "finding"),
    [
        *(
            (f"UPDATE events SET {column} = {value} WHERE seq = 4", "Entry 4 has been edited")
            for column, value in {
                "id": "'x'",
                "time": "'2020'",
                "door": "x'00'",
                "type": "'door.locked'",
                "person": 2,
                "reason": "'pin'",
                "detail": "'{}'",
            }.items()
        ),
        ("UPDATE events SET link = NULL WHERE seq = 4", "Entries 4 to 5 have been edited"),
        ("DELETE FROM events WHERE seq = 4", "Entry 4 has been removed"),
        ("DELETE FROM events WHERE seq < 4", "Entries 1 to 3 have been removed"),
        ("DELETE FROM events WHERE seq > 8", "Entries 9 to 10 have been"),
        ("DELETE FROM events", "Entries 1 to 10 have been"),
        ("DELETE FROM events; DELETE FROM log_ends", "cut off"),
        *(
            (
                "DELETE FROM events; UPDATE log_ends SET (seq, mark) ="
                f" (SELECT seq, mark FROM log_ends WHERE name = '{end}')",
                "cut off",
            )
            for end in ("start", "head")
        ),
        (
            "UPDATE events SET seq = -seq WHERE seq IN (4, 5);"
            "UPDATE events SET seq = 9 + seq WHERE seq < 0",
            "Entries 4 to 6 have been edited, inserted or moved",
        ),
        (
            "DELETE FROM events WHERE seq = 10; UPDATE log_ends SET seq = 9,"
            " mark = (SELECT link FROM events WHERE seq = 9) WHERE name = 'head'",
            "",
        ),
        (
            "UPDATE log_ends SET seq = 3, mark = (SELECT link FROM events WHERE seq = 3)"
            " WHERE name = 'start'; DELETE FROM events WHERE seq <= 3",
            "Entry 4",
        ),
        (
            "INSERT INTO events SELECT 11, 'x', time, door, type, person, reason, detail, link"
            " FROM events WHERE seq = 10",
            "has been edited, inserted or moved",
        ),
        ("UPDATE people SET id = 'mallory' WHERE id = 'p3'", "mallory has been given another ID"),
        ("UPDATE people SET status = 'erased' WHERE id = 'p3'", "marked as erased"),
        ("DELETE FROM log_hours", "hidden from filters"),
        ("DELETE FROM people WHERE id = 'p3'", "people in the log have been removed"),
    ],
)
def test_tampering_is_found_and_later_entries_do_not_hide_it(logged, script, finding):
    assert logged.json("audit", "verify")[0]["entries"] == 10
    tamper(logged, script)
    assert finding in logged.cli("audit", "verify", status=1).stdout
    logged.cli("people", "add", "later")
    logged.cli("audit", "verify", status=1)


def test_only_a_head_kept_elsewhere_shows_that_an_older_file_was_put_back(logged, tmp_path):
    shutil.copy(logged.state / "accessd.db", tmp_path)
    logged.cli("people", "revoke", "p1")
    head = logged.json("audit", "verify")[0]["head"]
    logged.cli("audit", "verify", "--head", f'{{"head": "{head}"}}')
    shutil.copy(tmp_path / "accessd.db", logged.state)
    logged.cli("audit", "verify")
    assert "no longer reaches" in logged.cli("audit", "verify", "--head", head, status=1).stdout
    logged.cli("people", "suspend", "p2")
    assert "rewritten" in logged.cli("audit", "verify", "--head", head, status=1).stdout


def test_backdated_entries_do_not_get_the_purge_to_remove_them(logged):
    logged.cli("clock", "--confirm")
    tamper(
        logged, "UPDATE events SET time = '2020-01-01T00:00:00+00:00', detail = '{}' WHERE seq < 4"
    )
    assert "tampered" in logged.cli("purge", status=1).stderr
    assert logged.json("audit", "verify", status=1)[0]["entries"] == 11
    assert logged.json("purge", "--tampered")[0]["events"] == 3
    assert logged.events("log.purged")[0]["unchecked"]


def test_another_key_is_named_as_the_likely_cause(logged):
    (logged.state / "secret.key").write_bytes(bytes(32))
    assert "secret.key" in logged.cli("audit", "verify", status=1).stdout


MINUTES = st.integers(0, 200).map(lambda minutes: NOON + timedelta(minutes=minutes))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(MINUTES, st.sampled_from("ab"), st.sampled_from(TYPES), st.booleans())),
    st.builds(
        log.Filter,
        st.sampled_from((None, 1)),
        st.sampled_from((None, "A")),
        st.just(frozenset(EventType)) | st.frozensets(st.sampled_from(TYPES), min_size=1),
        st.none() | MINUTES,
        st.none() | MINUTES,
    ),
)
def test_filter_gives_what_reading_every_entry_would(tmp_path_factory, entries, wanted):
    with Database(tmp_path_factory.mktemp("log")) as db, db.transaction():
        anna = people.add(db, "anna", "Anna")
        events = [Event(*entry, anna if hers else None) for *entry, hers in entries]
        for event in events:
            log.append(db, event)
        expected = [
            event
            for event in events
            if (event.person or not wanted.person_key)
            and (event.door == "a" or not wanted.door)
            and event.type in wanted.types
            and (wanted.since or NOON) <= event.time < (wanted.until or NOON + timedelta(1))
        ]
        assert [event for _, event in log.all_after(db, 0, wanted)] == expected
        last = log.page_after(db, log.seq_before_last(db, 2, wanted), wanted)
        assert list(last.values()) == expected[-2:]


def test_filtered_page_reads_no_more_of_a_long_log_than_of_a_short_one(tmp_path):
    rare = frozenset({EventType.ALARM_FORCED})
    filters = [
        log.Filter(1),
        log.Filter(door="back"),
        log.Filter(types=rare),
        log.Filter(until=NOON),
    ]

    def steps(db, wanted):
        ticks = []
        db._connection.set_progress_handler(lambda: ticks.append(0), 10)
        assert len(log.page_after(db, log.seq_before_last(db, 20, wanted), wanted)) == 1
        return len(ticks)

    with Database(tmp_path) as db, db.transaction():
        anna = people.add(db, "anna", "Anna")
        log.append(db, Event(NOON - timedelta(1), "back", EventType.ALARM_FORCED, anna))
        short = [steps(db, wanted) for wanted in filters]
        for minutes in range(60, 5000):
            log.append(db, Event(NOON + timedelta(minutes=minutes), "front", TYPES[0]))
        assert all(steps(db, w) < 2 * s + 20 for w, s in zip(filters, short, strict=True))


def test_events_take_filters_as_people_type_them(logged):
    logged.cli("people", "revoke", "p3")

    def types(*options):
        return [event["type"] for event in logged.json("events", *options)]

    assert types("--person", "P3") == ["person.added", "person.revoked"]
    assert types("--type", "revoked,alarm", "--door", "FRONT") == ["person.revoked"]
    assert types("--type", "person.*", "-n", "1") == ["person.revoked"]
    yesterday = datetime.now(UTC) - timedelta(1)
    for since in (f"{yesterday:%a}", f"{yesterday:%d %b}"):
        assert len(types("--from", since, "--until", "today")) == 11
    assert types("--until", "yesterday") == types("--door", "back") == []
    assert "access.denied?" in logged.cli("events", "--type", "access.denyed", status=1).stderr


def test_csv_keeps_names_as_text(site):
    site.cli("people", "add", "=1+1", "--name", '@Zoë, "x";=cmd()')
    output = site.cli("events", "--csv").stdout_bytes.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(output))
    assert (row["person"], row["name"]) == ("'=1+1", "'@Zoë, \"x\";'=cmd()")
    assert row["by"] and "groups=default" in row["detail"]


@given(st.text(st.sampled_from('=+-@ \t;"a')))
def test_no_piece_of_a_cell_begins_as_a_formula(text):
    cell = history.as_text(text)
    pieces = cell.replace("\t", ";").split(";")
    assert cell.replace("'", "") == text
    assert not any(piece.lstrip(' "').startswith(tuple("=+-@")) for piece in pieces)
