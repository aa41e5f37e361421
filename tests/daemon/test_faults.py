"""Whatever fails, the door ends up locked."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support import ACCESSD, PATIENCE_S, eventually, face, free_port, outcomes


def types(site):
    return [event["type"] for event in site.events()]


def press_exit(site, pi):
    site.wait_for("system.started")
    pi.hold_button(pressed=True)
    eventually(lambda: 1 in pi.levels())


@pytest.mark.parametrize(
    ("blow", "reason"),
    [(signal.SIGSTOP, "recognizer_stalled"), (signal.SIGKILL, "recognizer_died")],
)
def test_door_relocks_without_its_recognizer_which_comes_back(site, pi, start, blow, reason):
    site.enrol("s5", "s6")
    pi.show(face("s5"))
    daemon = start()
    eventually(lambda: pi.levels() == [0, 1])
    pi.show()
    victim = daemon.recognizer_pid()
    os.kill(victim, blow)
    (pi.folder / "stall").touch()  # so that no recognizer works until the door has locked
    site.wait_for("door.locked")
    assert pi.levels() == [0, 1, 0]
    (pi.folder / "stall").unlink()
    site.wait_for("alarm.cleared")
    assert [event["reason"] for event in site.events("alarm.camera")] == [reason]
    if blow == signal.SIGSTOP:
        assert types(site).index("door.locked") < types(site).index("alarm.camera")
    assert not Path(f"/proc/{victim}").exists()
    pi.show(face("s6"))
    assert site.wait_for("access.granted", 2)["person"] == "s6"


def test_missing_camera_raises_an_alarm_and_is_taken_up_when_plugged_in(site, pi, start):
    (pi.folder / "scene.npy").unlink()
    daemon = start()
    assert "Cannot open the Pi camera" in site.wait_for("alarm.camera")["message"]
    assert pi.levels() == [0]
    press_exit(site, pi)
    pi.show()
    site.wait_for("camera.ready")
    (pi.folder / "stall").touch()
    assert "gives no frames" in site.wait_for("alarm.camera", 2)["message"]
    assert "Cannot open the Pi camera" in daemon.log.read_text()


def test_missing_usb_camera_is_named(site, pi, start):
    site.set(camera={"source": "/dev/v4l/by-id/no-such-camera"})
    start()
    assert "Cannot open camera /dev/v4l" in site.wait_for("alarm.camera")["message"]


@pytest.mark.parametrize("fault", ["model", "state directory", "database", "video"])
def test_door_that_cannot_start_says_why_and_stays_locked(site, pi, start, tmp_path, fault):
    if fault == "state directory":
        shutil.rmtree(site.state)
    elif fault == "database":
        (site.state / "accessd.db").write_bytes(b"junk" * 500)
    elif fault == "video":
        site.set(camera={"source": "gone.mp4"})
    daemon = start({"ACCESSD_MODELS": str(tmp_path)} if fault == "model" else {})
    assert daemon.process.wait(PATIENCE_S) == 1
    assert fault in daemon.log.read_text().rpartition("Error: ")[2]
    assert pi.levels() == [0]
    assert site.state.exists() == (fault != "state directory")


def test_second_daemon_on_one_door_is_refused(site, start):
    start()
    site.wait_for("system.started")
    second = start()
    assert second.process.wait(PATIENCE_S) == 1
    assert "already running" in second.log.read_text()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGQUIT])
def test_stopping_in_mid_unlock_locks_the_door(site, pi, start, how):
    site.set(door={"unlock_s": 60})
    daemon = start()
    press_exit(site, pi)
    assert daemon.stop(how) == 0
    assert pi.levels() == [0, 1, 0]
    assert site.events("door.locked")[0]["reason"] == "stopping"


@pytest.mark.parametrize(("systemd", "slip"), [(False, "typo: 1"), (True, "not: yaml: at all")])
def test_killed_controller_leaves_its_will_and_the_stop_hook_relocks_despite_bad_settings(
    site, pi, start, broker, tmp_path, systemd, slip
):
    pi.environment |= {"RUNTIME_DIRECTORY": str(tmp_path)} if systemd else {}
    site.set(door={"unlock_s": 60}, mqtt={"host": "127.0.0.1", "port": broker.port})
    availability = broker.start().listen("accessd/front/availability")
    daemon = start()
    site.wait_for("camera.ready")
    recognizer = Path(f"/proc/{daemon.recognizer_pid()}/exe")
    press_exit(site, pi)
    daemon.stop(signal.SIGKILL)
    assert "door.unlocked" in types(site)
    site.config.write_text(site.config.read_text() + slip)
    subprocess.run(
        [ACCESSD, "-c", site.config, "relock"], env=os.environ | pi.environment, check=True
    )
    assert pi.levels() == [0, 1, 0]
    eventually(lambda: availability == ["online", "offline"])
    eventually(lambda: not recognizer.exists(), "the orphaned recognizer to end")


def test_door_serves_people_while_the_database_is_stuck_and_loses_no_event(site, pi, start):
    site.enrol("s5")
    start()
    site.wait_for("camera.ready")
    with (site.state / "write.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        pi.show(face("s5"))
        eventually(lambda: pi.levels() == [0, 1, 0])
        assert site.events("access.") == []
    site.wait_for("alarm.cleared")
    assert outcomes(site.events()) == [("granted", "s5", "recognised")]
    assert {"alarm.storage", "door.locked"} <= set(types(site))


def test_events_that_cannot_be_saved_at_stop_are_reported(site, pi, start):
    daemon = start()
    site.wait_for("camera.ready")
    with (site.state / "write.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert daemon.stop() == 1
    assert "events could not be saved" in daemon.log.read_text()


def test_unreadable_rights_raise_one_alarm_until_they_are_back(site, pi, start):
    daemon = start()
    site.wait_for("camera.ready")
    with site.desk() as desk:
        desk.db.run("ALTER TABLE people RENAME revision TO hidden")
        site.wait_for("alarm.rights")
        press_exit(site, pi)
        site.wait_for("door.locked")
        assert site.events("alarm.cleared") == []
        desk.db.run("ALTER TABLE people RENAME hidden TO revision")
    assert site.wait_for("alarm.cleared")["alarm"] == "alarm.rights"
    assert daemon.stop() == 0


def test_door_works_with_the_broker_down_and_its_log_unread(site, pi, start):
    site.set(mqtt={"host": "127.0.0.1", "port": free_port()})
    unread, full = os.pipe()
    os.write(full, bytes(fcntl.fcntl(full, fcntl.F_GETPIPE_SZ)))
    daemon = start(stderr=full)
    press_exit(site, pi)
    site.wait_for("door.locked")
    assert daemon.stop() == 0
    os.close(unread)
    os.close(full)


def test_systemd_hears_ready_and_then_the_watchdog(start):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0accessd-test-{os.getpid()}")
        systemd.settimeout(PATIENCE_S)
        start({"NOTIFY_SOCKET": f"@accessd-test-{os.getpid()}"})
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
