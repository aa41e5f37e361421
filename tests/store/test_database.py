import os
import sqlite3
import stat
import threading
from datetime import UTC, datetime

import pytest

from accessd.core.events import Event, EventType, Reason
from accessd.store import database, engines, log, people
from accessd.store.database import Database, StoreError, make_state_dir


def event(person=None):
    now = datetime.now(UTC)
    return Event(now, "front", EventType.ACCESS_DENIED, person, Reason.REVOKED, {"score": 0.5})


def test_event_comes_back_as_it_went_in_and_only_once(tmp_path):
    with Database(tmp_path) as db, db.transaction():
        stored = event(people.add(db, "o'brien", "Robert'); DROP TABLE people;--"))
        log.append(db, stored)
        log.append(db, stored)
    with Database(tmp_path) as db:
        assert list(log.page_after(db, 0).values()) == [stored]


@pytest.mark.parametrize("outbox", [True, False])
def test_events_are_queued_only_where_there_is_a_broker(tmp_path, outbox):
    with Database(tmp_path, outbox=outbox) as db, db.transaction():
        log.append(db, event())
        assert len(log.Outbox(db).oldest(10)) == outbox


def test_failed_transaction_leaves_nothing(tmp_path):
    with Database(tmp_path) as db:
        with pytest.raises(KeyboardInterrupt), db.transaction():
            people.add(db, "anna", "Anna")
            raise KeyboardInterrupt
        assert people.count(db) == 0


def test_door_is_told_only_of_what_changed(tmp_path):
    with Database(tmp_path) as db, db.transaction():
        anna, _ = people.add(db, "anna", "Anna"), people.add(db, "bo", "Bo")
        _, revision = people.changed_since(db, 0)
        assert people.changed_since(db, revision) == ([], revision)
        people.update(db, anna)
        assert people.changed_since(db, revision)[0] == [anna]


def test_writers_that_start_together_lose_nothing(tmp_path):
    def write():
        with Database(tmp_path) as db:
            for _ in range(20):
                with db.transaction():
                    log.append(db, event())

    writers = [threading.Thread(target=write) for _ in range(4)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    with Database(tmp_path) as db:
        assert len(log.page_after(db, 0)) == 80


def test_new_migration_keeps_the_data_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    with Database(tmp_path) as db, db.transaction():
        people.add(db, "anna", "Anna")
    released, step = database.MIGRATIONS, "ALTER TABLE people ADD COLUMN card TEXT"
    monkeypatch.setattr(database, "MIGRATIONS", (*released, f"{step}; SELECT nonsense"))
    with pytest.raises(StoreError):
        Database(tmp_path)
    monkeypatch.setattr(database, "MIGRATIONS", (*released, step))
    with Database(tmp_path) as db:
        assert db.run("SELECT id, card FROM people") == [("anna", None)]


def test_database_from_a_newer_release_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "accessd.db").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(StoreError, match="newer accessd"):
        Database(tmp_path)


def test_damaged_database_is_left_as_it_is(tmp_path):
    (tmp_path / "accessd.db").write_bytes(b"junk" * 500)
    with pytest.raises(StoreError, match="damaged"):
        Database(tmp_path)
    assert (tmp_path / "accessd.db").read_bytes() == b"junk" * 500


@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_state_is_for_the_owner_and_the_group_alone(tmp_path, umask):
    before = os.umask(umask)
    try:
        make_state_dir(tmp_path / "state")
        with Database(tmp_path / "state"):
            modes = {stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "state").iterdir()}
    finally:
        os.umask(before)
    assert modes == {0o660}
    assert stat.S_IMODE((tmp_path / "state").stat().st_mode) & 0o777 == 0o770


def test_database_of_the_first_schema_opens_whole(tmp_path, monkeypatch):
    with monkeypatch.context() as first:
        first.setattr(database, "MIGRATIONS", database.MIGRATIONS[:1])
        with Database(tmp_path) as db, db.transaction():
            log.append(db, stored := event(people.add(db, "anna", "Anna")))
            db.run("INSERT INTO eigenfaces VALUES ('eigenfaces-1', '{}', ?)", b"basis")
    with Database(tmp_path) as db:
        assert list(log.page_after(db, 0).values()) == [stored]
        assert engines.basis(db) == (b"basis", frozenset())
