"""Enrolling, erasing, purging and snapshots, at a running door."""

import itertools
import threading
from datetime import UTC, datetime, timedelta

import cv2
import pytest

from accessd.admin.enrolment import Enroller
from accessd.admin.sitting import PROMPTS, Sitting
from accessd.core.errors import AccessdError
from accessd.store import state
from tests.support import DATA, eventually, face, needs_data, needs_liveness, video_frames


def test_someone_is_enrolled_at_the_door_and_then_admitted(site, pi, start):
    enrol = ("enroll", "anna", "--from-camera", "--consent", "form")
    assert "No door or hub is running" in site.cli(*enrol, status=1).stderr
    start()
    site.wait_for("camera.ready")
    done = threading.Event()

    def pose():
        for index in itertools.cycle(range(7)):
            pi.show(face("s5", index))
            if done.wait(0.6):
                return

    (posing := threading.Thread(target=pose)).start()
    try:
        words = site.cli(*enrol).stderr
    finally:
        done.set()
        posing.join()
    assert all(prompt in words for prompt in PROMPTS) and site.people()["anna"]["faces"] >= 3
    assert site.events("camera.viewed")

    def is_admitted():
        pi.show(face("s5") if datetime.now(UTC).second % 4 < 2 else None)
        return site.events("access.granted")

    assert eventually(is_admitted)[0]["person"] == "anna"


def sit(site, frames):
    with site.desk() as desk:
        timed = ((number / 10, frame) for number, frame in enumerate(frames))
        return Sitting(desk.settings, Enroller(desk)).take(timed, lambda _: None)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (lambda n: face("s5"), "did not move"),
        (lambda n: face("s5", n, scale=0.6), "Come closer"),
        (lambda n: face("s5", n, across=0.1, onto=face("s6", across=0.9)), "Only one person"),
    ],
)
def test_sitting_wants_one_close_person_who_moves(site, frame, cause):
    with pytest.raises(AccessdError, match=cause):
        sit(site, (frame(n % 5) for n in range(20)))


@needs_data
@needs_liveness
def test_sitting_takes_a_live_person_and_no_print(site):
    site.set(recognition={"liveness": True})
    assert len(sit(site, video_frames(DATA / "video" / "standing" / "milk.mkv"))) >= 3
    prints = sorted(min((DATA / "spoof" / "print").iterdir()).iterdir())
    with pytest.raises(AccessdError, match="picture of a face"):
        sit(site, (cv2.imread(str(file)) for file in prints))


@pytest.mark.parametrize("act", [("withdraw",), ("erase", "--yes")])
def test_running_door_forgets_a_face_and_still_knows_the_others(site, pi, start, act):
    site.enrol("s5", "s6")
    start()
    site.wait_for("camera.ready")
    site.cli("people", *act, "s5")
    pi.show(face("s5"))
    denial = site.wait_for("access.denied")
    assert (denial["person"], denial["reason"]) == (None, "unknown_face")
    pi.show(face("s6"))
    assert site.wait_for("access.granted")["person"] == "s6"
    assert not (site.state / "snapshots").exists() and not site.events("alarm.rights")
    site.cli("audit", "verify")


def test_snapshots_show_denials_and_alarms_and_no_grant(site, pi, start, tmp_path):
    site.set(privacy={"snapshots": True}, hardware=pi.everything())
    site.enrol("s6")
    start()
    site.wait_for("camera.ready")
    pi.show(face("s6"))
    site.wait_for("door.locked")
    pi.show(stranger := face("s5"))
    denial = site.wait_for("access.denied")
    pi.drive(pi.CONTACT, 1)
    alarm = site.wait_for("alarm.forced")
    eventually(lambda: len(list(site.state.glob("snapshots/*"))) >= 2)
    site.cli("events", "--snapshots", tmp_path / "out")
    files = list((tmp_path / "out").iterdir())
    assert {file.stem.partition("-")[2] for file in files} == {denial["id"], alarm["id"]}
    assert all(cv2.absdiff(cv2.imread(str(file)), stranger).mean() < 2 for file in files)


def test_snapshot_shows_who_was_denied_and_not_who_came_next(site, pi, start):
    site.set(privacy={"snapshots": True}, door={"mode": "face_and_pin"})
    site.enrol("s5", "s6")
    start()
    site.wait_for("camera.ready")
    pi.show(first := face("s5"))
    eventually(lambda: site.status()["waiting_for"])
    pi.show(face("s6"))
    denial = site.wait_for("access.denied")
    assert (denial["person"], denial["reason"]) == ("s5", "mismatch")
    (file,) = eventually(lambda: list(site.state.glob(f"snapshots/*{denial['id']}.jpg")))
    eventually(lambda: file.read_bytes().endswith(b"\xff\xd9"), "the whole JPEG")
    assert cv2.absdiff(cv2.imread(str(file)), first).mean() < 2


@pytest.mark.parametrize("days", [1, 400])
def test_door_purges_by_itself_unless_its_clock_has_leapt(site, start, days):
    site.set(privacy={"leaver_face_days": 0})
    site.cli("clock", "--confirm")
    site.enrol("s5")
    site.cli("people", "revoke", "s5")
    with site.desk() as desk, desk.db.transaction():
        state.save(desk.db, state.Purged(datetime.now(UTC) - timedelta(days)))
    daemon = start()
    if days == 1:
        assert site.wait_for("face.erased")["by"] == "retention"
    else:
        eventually(lambda: "Nothing is purged" in daemon.log.read_text())
        assert site.people()["s5"]["faces"]


def test_head_of_the_log_goes_out_over_mqtt(site, start, broker):
    site.set(mqtt={"host": "127.0.0.1", "port": broker.start().port})
    heads = broker.listen("accessd/front/audit")
    start()
    site.wait_for("camera.ready")
    site.cli("people", "add", "anna")
    eventually(lambda: {"head": site.json("audit", "verify")[0]["head"]} in heads)
    site.cli("audit", "verify", *(f"--head={each['head']}" for each in heads))
