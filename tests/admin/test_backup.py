import os

import pytest

from accessd.hub import changes
from accessd.store.files import run_lock
from accessd.store.site import Position
from accessd.sync import replica
from tests.support import ORL, Site


@pytest.fixture
def saved(site, tmp_path):
    """The arguments that restore a backup of four people."""
    (tmp_path / "words").write_text("four random little wörds\r\n")
    site.cli("groups", "set", "lab", "--hours", "Mon-Fri 08:00-18:00")
    for subject in ("s5", "s6", "s10", "s11"):
        site.cli("enroll", subject, ORL[subject][0], "--name", f"Name {subject}", "--consent=x")
    site.cli("people", "card", "s11", "4711")
    arguments = (tmp_path / "front.backup", "--passphrase-file", tmp_path / "words")
    site.cli("backup", *arguments)
    return arguments


@pytest.fixture
def spare(tmp_path):
    return Site(tmp_path / "spare")


def test_backup_is_private_and_leaves_no_copy(site, saved):
    assert b"Name s5" not in saved[0].read_bytes() and os.stat(saved[0]).st_mode & 0o777 == 0o600
    assert not (site.state / "scratch").exists()


def test_blank_door_gets_everything_and_hears_what_may_have_changed(site, saved, spare):
    head = site.json("audit", "verify")[0]["head"]
    spare.cli("clock", "--confirm")
    assert "Dry run" in spare.cli("restore", *saved, "--dry-run").stdout and not spare.people()
    words = spare.cli("restore", *saved).stdout
    assert site.events("backup.made")[0]["time"][:10] in words and "revoke or erase again" in words
    assert spare.people() == site.people()
    assert [each["type"] for each in spare.events()[-2:]] == ["clock.confirmed", "backup.restored"]
    spare.cli("audit", "verify", "--head", head)
    assert spare.json("identify", ORL["s5"][1])[0]["person"] == "s5"
    assert "s11's" in spare.cli("people", "card", "s5", "4711", status=1).stderr


@pytest.mark.parametrize("lost", ["accessd.db", "secret.key"])
def test_lost_file_comes_back(site, saved, lost):
    people = site.people()
    (site.state / lost).unlink()
    site.cli("restore", *saved)
    assert site.people() == people
    site.cli("audit", "verify")


def test_door_that_has_left_a_site_can_go_back_to_a_backup_from_before(site, saved):
    with site.desk() as desk:  # a hub's records give each consent another key
        replica.apply(desk, changes.since(desk.db, Position()))
    site.cli("enroll", "s5", ORL["s5"][1], "--replace", "--consent=x")
    site.cli("people", "withdraw", "s6")
    assert "s6: their face stays erased" in site.cli("restore", *saved, "--faces", "s5").stdout
    consents = site.json("people", "show", "s5")[0]["consents"]
    assert [each["faces"] for each in consents] == [1, 0]


def test_blank_door_must_be_stopped(saved, spare):
    with run_lock(spare.state):
        assert "systemctl stop" in spare.cli("restore", *saved, status=1).stderr
    assert not spare.people()


def test_restoring_over_a_newer_database_gives_nobody_the_door_back(site, saved):
    site.cli("people", "revoke", "s5")
    site.cli("people", "erase", "s6", "--yes")
    site.cli("people", "reinstate", "s6")
    site.cli("people", "add", "s6")  # someone else, under the same ID
    site.cli("people", "withdraw", "s10")
    site.cli("people", "card", "s11", "--remove")
    site.cli("people", "set", "s11", "--until", "yesterday")
    people, events = site.people(), site.events()
    with run_lock(site.state):
        words = site.cli("restore", *saved).stdout
    assert site.people() == people and site.events()[:-1] == events
    assert "s5: stays revoked" in words and "s10: their face stays erased" in words
    assert b"Name s6" not in site.state_bytes()
    site.cli("audit", "verify")


def test_restoring_over_a_newer_database_undoes_mistakes(site, saved):
    people, groups = site.people(), site.json("groups", "list")
    site.cli("groups", "remove", "lab")
    site.cli("groups", "set", "default", "--hours", "never")
    site.cli("people", "set", "s5", "--name", "Wrong", "--groups", "none", "--from", "tomorrow")
    site.cli("enroll", "s6", ORL["s26"][0], "--replace", "--consent=x")
    events = site.events()
    assert "s6: keeps their present faces" in site.cli("restore", *saved, "--dry-run").stdout
    saved = (*saved, "--faces", "s6")
    foretold = site.json("restore", *saved, "--dry-run")
    assert site.events() == events
    assert site.json("restore", *saved) == foretold
    assert (site.people(), site.json("groups", "list")) == (people, groups)
    matches = site.json("identify", ORL["s6"][1], ORL["s26"][1])
    assert [each["person"] for each in matches] == ["s6", None]
    assert site.json("restore", *saved)[0]["changes"] == []


def test_another_doors_people_are_never_overwritten(saved, spare):
    spare.cli("people", "add", "anna")
    assert "people here already" in spare.cli("restore", *saved, status=1).stderr
    assert list(spare.people()) == ["anna"]


def test_backup_from_after_a_fork_is_refused(site, saved, spare):
    spare.cli("restore", *saved)
    site.cli("people", "revoke", "s5")
    site.cli("backup", *saved)
    assert "not an earlier copy" in spare.cli("restore", *saved, status=1).stderr


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda content: content[:-1], "cut short"),
        (lambda content: content[:20], "cut short"),
        (lambda content: content[:900] + bytes(8) + content[908:], "damaged"),
        (lambda content: content + b"x", "damaged"),
        (lambda content: content.replace(b"backup 1", b"backup 2"), "newer accessd"),
        (lambda _: b"", "not a backup"),
    ],
)
def test_harmed_backup_changes_nothing(saved, spare, harm, cause):
    saved[0].write_bytes(harm(saved[0].read_bytes()))
    assert cause in spare.cli("restore", *saved, status=1).stderr
    assert not spare.people() and not (spare.state / "scratch").exists()


def test_wrong_or_weak_passphrase_and_wrong_places_are_refused(site, saved):
    content = saved[0].read_bytes()
    for place, cause in ((site.config, "not a backup"), (site.state / "b", "elsewhere")):
        assert cause in site.cli("backup", place, *saved[1:], status=1).stderr
    saved[2].write_text("short")
    assert "passphrase is wrong" in site.cli("restore", *saved, status=1).stderr
    assert "12 characters" in site.cli("backup", *saved, status=1).stderr
    assert "--passphrase-file" in site.cli("backup", saved[0], status=2).stderr
    assert saved[0].read_bytes() == content
