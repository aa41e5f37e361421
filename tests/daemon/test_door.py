"""The installed command, the real models and Mosquitto, on a Pi faked at its libraries."""

import time
from pathlib import Path

import pytest

from accessd.demo.orl import empty_frame
from accessd.recognition.tracking import GONE_S
from tests.support import ORL, eventually, face, orl_album, outcomes, write_frames

STAFF = ("s6", "s5", "s10", "s11", "s12")
PAIRINGS = {
    "yunet+sface": {},
    "cascade+sface": {"detector": "cascade"},
    "cascade+eigenfaces": {"engine": "eigenfaces", "stranger_rate": "1 in 20"},
}


def visit(site, pi, subject):
    before = len(site.events("access."))
    pi.show(face(subject))
    event = site.wait_for("access.", before + 1)
    pi.show()
    time.sleep(GONE_S * 1.5)
    return outcomes([event])[0]


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_staff_get_in_and_strangers_and_the_revoked_do_not(
    site, pi, start, broker, tmp_path, pairing
):
    site.set(recognition=PAIRINGS[pairing], mqtt={"host": "127.0.0.1", "port": broker.port})
    if "eigenfaces" in pairing:
        site.cli("train", "eigenfaces", orl_album(tmp_path / "training", ORL.keys() - {"s26"}))
    site.enrol(*STAFF)
    published = broker.start().listen("accessd/front/event")
    states = broker.listen("accessd/front/state")
    daemon = start()
    site.wait_for("camera.ready")

    assert visit(site, pi, "s6") == ("granted", "s6", "recognised")
    site.wait_for("door.locked")
    assert visit(site, pi, "s26") == ("denied", None, "unknown_face")
    site.cli("people", "revoke", "s6")
    assert visit(site, pi, "s6") == ("denied", "s6", "revoked")

    assert daemon.stop() == 0
    assert pi.levels() == [0, 1, 0]
    eventually(lambda: published and published[-1]["type"] == "system.stopped")
    assert [{k: v for k, v in event.items() if k != "late"} for event in published] == site.events()
    assert [state["lock"] for state in states].count("unlocked") == 1
    assert states[-1]["lock"] == "locked"
    assert broker.first("accessd/front/availability") == "offline"


def test_someone_enrolled_while_the_door_runs_gets_in_with_no_broker(site, pi, start):
    start()
    site.wait_for("camera.ready")
    assert visit(site, pi, "s5") == ("denied", None, "unknown_face")
    site.enrol("s5")
    assert visit(site, pi, "s5") == ("granted", "s5", "recognised")
    assert pi.levels(pi.BUZZER).count(1) == 3 + 1


def test_running_door_takes_up_retrained_eigenfaces(site, pi, start, tmp_path):
    site.set(recognition=PAIRINGS["cascade+eigenfaces"])
    site.cli("train", "eigenfaces", orl_album(tmp_path / "few", ["s10", "s11", "s12"]))
    site.enrol(*STAFF)
    daemon = start()
    eventually(lambda: "does not open the door" in daemon.log.read_text())
    site.cli("train", "eigenfaces", orl_album(tmp_path / "many", ORL))
    assert visit(site, pi, "s6") == ("granted", "s6", "recognised")


def test_exit_button_held_down_opens_once_and_the_door_relocks(site, pi, start):
    site.set(hardware=pi.hardware("low"))
    start()
    site.wait_for("system.started")
    pi.hold_button(pressed=True)
    site.wait_for("door.locked")
    assert pi.levels() == [1, 0, 1]
    assert pi.levels(pi.LIGHT) == [0, 1, 0]
    assert len(site.events("exit.requested")) == 1


def test_recording_plays_once_at_a_simulated_door_which_then_idles(site, start, tmp_path):
    site.enrol("s5")
    scene = write_frames(tmp_path / "scene", [face("s5")] * 20 + [empty_frame()])
    site.set(camera={"source": str(scene)}, hardware={"driver": "simulated"})
    daemon = start()
    site.wait_for("camera.ended")
    time.sleep(5)  # longer than a silent recognizer is given
    assert outcomes(site.events()) == [("granted", "s5", "recognised")]
    assert site.events("alarm.") == []
    assert "Liveness is off" in daemon.log.read_text()
    loaded = Path(f"/proc/{daemon.process.pid}/maps").read_text()
    assert not any(library in loaded for library in ("numpy", "cv2", "onnxruntime"))
