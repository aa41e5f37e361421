import json
import os
import random
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from accessd.admin import clock
from accessd.core.events import Event, EventType
from accessd.store import database, erasures, faces, log, people
from accessd.store.outbox import Outbox
from accessd.store.snapshots import Snapshots
from tests.support import ORL

NAME = "Zoë Quillfeather"


@pytest.fixture
def zoe(site):
    """What a search must not find once she is erased."""
    site.set(mqtt={"host": "127.0.0.1", "port": 9})
    consent = ("--consent", "signed by Ms Quillfeather", "--notice", "Notice 3")
    site.cli("enroll", "quill-17", *ORL["s5"][:2], "--name", NAME, *consent)
    site.enrol("s6")
    site.pin("quill-17")
    site.cli("clock", "--confirm")
    with site.desk() as desk:
        stored = faces.of_person(desk.db, 1)
        blobs = [*(face.crop for face in stored), *faces.vectors(desk.db, 1, "sface")]
    # In pieces, since a row is spread over pages.
    biometric = [blob[at : at + 32] for blob in blobs for at in range(len(blob) - 32, 0, -300)[:-3]]
    biometric += [blob[:32] for blob in blobs[2:]]
    assert sum(piece in site.state_bytes() for piece in biometric) > len(biometric) / 2
    return biometric


@pytest.fixture
def later(monkeypatch):
    real = clock.moment

    def move(**delta):
        def moment(trust):
            return replace(now := real(trust), wall=now.wall + timedelta(**delta))

        monkeypatch.setattr(clock, "moment", moment)

    return move


def found(site, needles):
    content = site.state_bytes()
    return [needle for needle in needles if needle in content]


def test_erasure_leaves_a_receipt_a_whole_log_and_no_trace(site, zoe):
    with site.desk() as desk:  # a second connection, as a running door has, keeps the WAL
        desk.confirm_clock()
        (site.state / "scratch").mkdir()
        desk.db.copy_to(site.state / "scratch")  # as a killed backup leaves it
        (receipt,) = site.json("people", "erase", "QUILL-17", "--yes")
        assert found(site, [b"Quillfeather", b"quill-17", *zoe]) == []
        assert all("uill" not in str(each) for each in Outbox(desk.db).oldest(99).values())
    assert (receipt["faces"], receipt["credentials"], receipt["events"]) == (2, 1, 2)
    assert site.events("person.erased")[0]["id"] == receipt["receipt"]
    assert site.json("people", "show", "quill-17")[0]["receipt"] == receipt["receipt"]
    assert site.json("people", "erase", "quill-17")[0]["receipt"] == receipt["receipt"]
    assert [each["person"] for each in site.events("person.enrolled")] == [None, "s6"]
    assert list(site.people()) == ["s6"]
    matches = site.json("identify", ORL["s5"][0], ORL["s6"][0])
    assert [each["person"] for each in matches] == [None, "s6"]
    site.cli("audit", "verify")
    for again in (
        ("people", "add", "quill-17"),
        ("enroll", "quill-17", ORL["s5"][0], "--consent=x"),
    ):
        assert "reinstate" in site.cli(*again, status=1).stderr


def test_no_copy_survives_in_the_gaps_of_pages(site):
    """With secure_delete alone, some of these names stay in the file."""
    chance = random.Random(1)
    with site.desk() as desk:
        with desk.db.transaction():
            crowd = [people.add(desk.db, chance.randbytes(6).hex(), "") for _ in range(3000)]
            for person in chance.choices(crowd, k=6000):
                people.update(desk.db, replace(person, name=person.id * chance.randint(1, 4)))
            for person in (gone := chance.sample(crowd, 2500)):
                erasures.remove(desk.db, person)
        erasures.clear_traces(desk.db)
        assert desk.db.is_whole() and people.count(desk.db) == 500
    content = (site.state / "accessd.db").read_bytes()
    assert [person.id for person in gone if person.id.encode() in content] == []


def test_erasure_that_a_reader_holds_up_says_so_and_the_next_purge_ends_it(site, zoe, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.2)
    with closing(sqlite3.connect(site.state / "accessd.db", isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM people").fetchall()
        assert "traces remain" in site.cli("people", "erase", "quill-17", "-y", status=1).stderr
        reader.execute("COMMIT")
        site.cli("purge")
        assert found(site, [b"Quillfeather", *zoe]) == []


def test_nobody_is_erased_unasked(site, zoe):
    assert "--yes" in site.cli("people", "erase", "quill-17", status=1).stderr
    assert "quill-17" in site.people()


def test_erasure_takes_the_snapshots_around_their_events_and_leaves_the_others(site, zoe):
    snapshots, now = Snapshots(site.state), datetime.now(UTC)
    near, far = (
        Event(now - timedelta(minutes=m), "front", EventType.ACCESS_DENIED) for m in (1, 9)
    )
    for event in (near, far):
        snapshots.add(event, b"picture", 1000)
    assert site.json("people", "erase", "quill-17", "--yes")[0]["snapshots"] == 1
    assert [snapshots.path(event).exists() for event in (near, far)] == [False, True]


def test_withdrawal_erases_the_face_and_keeps_the_pin_and_the_record(site, zoe):
    site.cli("people", "withdraw", "quill-17")
    assert found(site, zoe) == []
    (shown,) = site.json("people", "show", "quill-17")
    (consent,) = shown["consents"]
    assert (shown["credentials"], shown["faces"]) == (["pin"], 0)
    assert (consent["notice"], consent["ended_for"]) == ("Notice 3", "withdrawn")
    assert consent["recorded_by"] == site.events("face.erased")[0]["by"]
    assert "under Notice 3; withdrawn on" in site.cli("people", "show", "quill-17").stdout


def test_export_holds_their_data_and_nobody_elses(site, zoe, tmp_path):
    site.cli("people", "export", "quill-17", file := tmp_path / "zoe.zip")
    assert os.stat(file).st_mode & 0o777 == 0o600
    with zipfile.ZipFile(file) as archive:
        assert json.loads(archive.read("person.json"))["name"] == NAME
        assert zoe[0] in archive.read("faces/1.jpg")
        assert len(json.loads(archive.read("templates.json"))["faces/2.jpg"]["sface"]) == 128
        events = archive.read("events.csv").decode()
    assert "person.exported" in events and ",s6," not in events
    assert "exists" in site.cli("people", "export", "s6", file, status=1).stderr


@pytest.mark.parametrize(
    ("act", "days", "reason"),
    [
        (("revoke", "quill-17"), 30, "revoked"),
        (("set", "quill-17", "--until", "tomorrow"), 32, "expired"),
        (("set", "quill-17", "--until", "2020-01-01"), 30, "expired"),
        (("suspend", "quill-17"), 1095, "unused"),
    ],
)
def test_face_is_purged_on_the_day_that_show_gives(site, zoe, later, act, days, reason):
    site.cli("people", *act)
    site.cli("purge")
    day = (datetime.now(UTC) + timedelta(days)).date()
    assert site.json("people", "show", "quill-17")[0]["face_erased_on"] == str(day)
    later(days=days - 1)
    with site.desk() as desk, desk.db.transaction():
        desk.record(EventType.ACCESS_GRANTED, desk.person("s6"))
    assert site.json("purge")[0]["faces"] == 0
    later(days=days)
    assert site.json("purge")[0]["faces"] == 1
    assert [person["faces"] for person in site.people().values()] == [0, 4]
    assert site.events("face.erased")[0]["reason"] == reason and found(site, zoe) == []


def test_old_events_and_snapshots_go_and_the_rest_verifies(site, zoe, later):
    Snapshots(site.state).add(Event(datetime.now(UTC), "front", EventType.ALARM_FORCED), b"x", 9)
    (old,) = site.json("audit", "verify")
    later(days=6)
    assert site.json("purge") == [{"faces": 0, "events": 0, "snapshots": 0}]
    site.cli("people", "add", "new")
    later(days=366)
    assert site.json("purge") == [{"faces": 0, "events": old["entries"], "snapshots": 1}]
    assert [each["type"] for each in site.events()] == ["person.added", "log.purged"]
    assert (
        site.json("audit", "verify", "--head", old["head"])[0]["purged_through"] == old["entries"]
    )


def test_wrong_clock_purges_nothing(site):
    with site.desk() as desk, desk.db.transaction():
        stamp = datetime(1970, 1, 1, tzinfo=UTC)
        log.append(
            desk.db, Event.at(replace(desk.now(), wall=stamp), "front", EventType.DOOR_LOCKED)
        )
    assert "not trusted" in site.cli("purge", status=1).stderr
    site.cli("clock", "--confirm")
    assert site.json("purge")[0]["events"] == 0


def test_snapshots_keep_within_their_size(tmp_path):
    snapshots, now = Snapshots(tmp_path), datetime.now(UTC)
    events = [Event(now + timedelta(seconds=n), "front", EventType.ALARM_FORCED) for n in range(5)]
    for event in events:
        snapshots.add(event, bytes(100), 350)
    assert [snapshots.path(event).exists() for event in events] == [False, False, True, True, True]
