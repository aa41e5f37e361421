import os
import sqlite3
import stat
import threading
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock

import pytest

from accessd.admin import audit
from accessd.core.events import Event, EventType, Reason
from accessd.core.people import Person, Status
from accessd.store import database, engines, log, people, rights
from accessd.store.database import Database, StoreError
from accessd.store.files import make_state_dir
from accessd.store.migrations import MIGRATIONS
from accessd.store.outbox import Outbox
from tests.doors import moment, rules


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
        assert len(Outbox(db).oldest(10)) == outbox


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


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS)))
def test_database_of_an_earlier_schema_opens_whole_and_admits_as_before(
    tmp_path, monkeypatch, version
):
    stored = event(Person(1, "anna", "Anna", Status.ACTIVE))
    with monkeypatch.context() as earlier:
        earlier.setattr(database, "MIGRATIONS", database.MIGRATIONS[:1])
        with Database(tmp_path) as db, db.transaction():
            db.run("INSERT INTO people VALUES (1, 'anna', 'anna', 'Anna', 'active', 1)")
            row = (stored.id, stored.time.isoformat(), stored.type, stored.reason, '{"score": 0.5}')
            db.run("INSERT INTO events VALUES (5, ?, ?, 'front', ?, 1, ?, ?)", *row)
            db.run("INSERT INTO eigenfaces VALUES ('eigenfaces-1', '{}', ?)", b"basis")
        earlier.setattr(database, "MIGRATIONS", MIGRATIONS[:version])
        Database(tmp_path).close()
    with Database(tmp_path) as db:
        assert list(log.page_after(db, 0).values()) == [stored]
        assert list(log.page_after(db, 0, log.Filter(1, since=stored.time)).values()) == [stored]
        assert (audit.verify(db).entries, audit.verify(db).findings) == (1, [])
        assert engines.basis(db) == (b"basis", frozenset())
        roster = rights.roster(db)
        assert roster.refusal(roster.holders[1], rules(), moment(trusted=False)) is None


@pytest.mark.parametrize("loss", [Path.unlink, lambda file: file.write_bytes(b"")])
def test_lost_database_is_not_replaced_by_an_empty_one(tmp_path, loss):
    (db := Database(tmp_path)).close()
    loss(db.path)
    with pytest.raises(StoreError, match="missing or empty"):
        Database(tmp_path)
    db.secret_path.unlink()
    with Database(tmp_path) as db:
        assert people.count(db) == 0


def test_digests_depend_on_the_key_and_a_typed_card_number_is_no_card(tmp_path):
    make_state_dir(tmp_path / "other")
    with Database(tmp_path) as db, Database(tmp_path / "other") as other:
        assert db.secret.of_pin("12345678") == db.secret.of_pin("12345678")
        assert db.secret.of_pin("12345678") != other.secret.of_pin("12345678")
        assert db.secret.of_pin("12345678") != db.secret.of_card("12345678")
        assert db.secret.of_card("00 ab:cd-12") == db.secret.of_card("ABCD12")


def test_service_makes_its_folders_though_its_unit_forbids_the_set_group_id_bit(
    tmp_path, monkeypatch
):
    make_state_dir(tmp_path)
    monkeypatch.setattr(os, "chmod", Mock(side_effect=PermissionError))  # RestrictSUIDSGID
    before = os.umask(0o007)
    try:
        make_state_dir(folder := tmp_path / "snapshots")
    finally:
        os.umask(before)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o2770


def test_outage_is_dated_from_the_doors_last_act_even_a_commanded_one(site):
    with site.desk() as desk, desk.db.transaction():
        unlock = desk.record(EventType.DOOR_UNLOCKED, None)
        desk.record(EventType.GROUP_CHANGED, None)
        assert log.last_time(desk.db) == unlock.time
