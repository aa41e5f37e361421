"""Whatever fails, the door ends up locked."""

import fcntl
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from accessd.messaging import control
from tests.support import ACCESSD, PATIENCE_S, ROOT, UNSHARE, eventually, face, free_port, outcomes

UNIT = (ROOT / "systemd" / "accessd.service").read_text()


def unit(key):
    return re.search(rf"(?m)^{key}=(.*)", UNIT)[1]


def run_stop_hook(site, pi):
    _, *arguments = unit("ExecStopPost").split()
    environment = os.environ | pi.environment | {"ACCESSD_CONFIG": str(site.config)}
    subprocess.run([ACCESSD, *arguments], env=environment, check=True)


def card_opens_and_relocks(pi):
    """For a site with the `cardholder` fixture."""
    before = len(pi.levels())
    pi.reader.type("4711")
    eventually(lambda: pi.levels()[before:] == [1, 0], "the relay")


@pytest.fixture
def cardholder(site, pi, start):
    site.set(hardware=pi.everything())
    site.cli("people", "add", "dee")
    site.cli("people", "card", "dee", "4711")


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
    victim = daemon.child_pid()
    os.kill(victim, blow)
    (pi.folder / "stall").touch()  # so that no recognizer works until the door has locked
    site.wait_for("door.locked")
    assert pi.levels() == [0, 1, 0]
    (pi.folder / "stall").unlink()
    site.wait_for("alarm.cleared")
    assert site.events("alarm.camera")[0]["reason"] == reason
    if blow == signal.SIGSTOP:
        assert types(site).index("door.locked") < types(site).index("alarm.camera")
    assert not Path(f"/proc/{victim}").exists()
    pi.show(face("s6"))
    assert site.wait_for("access.granted", 2)["person"] == "s6"


def test_unplugged_camera_raises_an_alarm_and_is_taken_up_when_plugged_in(
    site, pi, start, cardholder
):
    (pi.folder / "scene.npy").unlink()
    daemon = start()
    assert "Cannot open the Pi camera" in site.wait_for("alarm.camera")["message"]
    assert pi.levels() == [0]
    card_opens_and_relocks(pi)
    pi.show()
    site.wait_for("camera.ready")
    (pi.folder / "scene.npy").unlink()
    assert "gives no frames" in site.wait_for("alarm.camera", 2)["message"]
    pi.show()
    site.wait_for("alarm.cleared", 2)
    assert "Cannot open the Pi camera" in daemon.log.read_text()


def test_stalled_camera_raises_an_alarm_and_is_started_again(site, pi, start, cardholder):
    start()
    site.wait_for("camera.ready")
    (pi.folder / "stall").touch()
    assert "gives no frames" in site.wait_for("alarm.camera")["message"]
    card_opens_and_relocks(pi)
    (pi.folder / "stall").unlink()
    site.wait_for("alarm.cleared")


@pytest.mark.parametrize(("level", "reason"), [(5, "camera_dark"), (120, "camera_covered")])
def test_blind_camera_raises_an_alarm_until_it_sees(site, pi, start, cardholder, level, reason):
    pi.show(np.random.default_rng(0).integers(level, level + 20, (480, 640, 3), np.uint8))
    start()
    assert site.wait_for("alarm.camera")["reason"] == reason
    card_opens_and_relocks(pi)
    pi.show()
    assert site.wait_for("alarm.cleared")["reason"] == reason


def test_unplugged_reader_raises_an_alarm_and_works_when_plugged_in(site, pi, start, cardholder):
    start()
    eventually(lambda: pi.reader.grabbed)
    pi.reader.unplug()
    assert str(pi.reader.path) in site.wait_for("alarm.reader")["message"]
    pi.reader.plug_in()
    card_opens_and_relocks(pi)
    assert site.wait_for("alarm.cleared")["alarm"] == "alarm.reader"


def test_missing_usb_camera_is_named(site, pi, start):
    site.set(camera={"source": "/dev/v4l/by-id/no-such-camera"})
    start()
    assert "Cannot open camera /dev/v4l" in site.wait_for("alarm.camera")["message"]


@pytest.mark.parametrize("fault", ["model", "state directory", "database", "rights", "video"])
def test_door_that_cannot_start_says_why_and_stays_locked(site, pi, start, tmp_path, fault):
    if fault == "state directory":
        shutil.rmtree(site.state)
    elif fault == "database":
        (site.state / "accessd.db").write_bytes(b"junk" * 500)
    elif fault == "rights":  # one byte, in an index that no query at the start would touch
        site.cli("people", "add", "zzzz")
        with site.desk() as desk:
            desk.db.run("PRAGMA wal_checkpoint(TRUNCATE)")
        before, _, after = desk.db.path.read_bytes().rpartition(b"zzzz")
        desk.db.path.write_bytes(before + b"zzzy" + after)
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
    recognizer = Path(f"/proc/{daemon.child_pid()}/exe")
    press_exit(site, pi)
    daemon.stop(signal.SIGKILL)
    assert "door.unlocked" in types(site)
    site.config.write_text(site.config.read_text() + slip)
    assert pi.levels() == [0, 1]  # as on a Pi, the line keeps its level
    run_stop_hook(site, pi)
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


def test_full_disk_stops_neither_the_door_nor_a_lockdown_and_loses_no_event(
    site, pi, start, cardholder, tmp_path
):
    if subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    # The state goes onto a small disk that only the daemon has, and comes back when it stops.
    script = (
        'cd "$0" && mount -t tmpfs -o size=40m small "$0" && cp ./* "$0" && "$@"; '
        'cp "$0"/accessd.db* .'
    )
    shell = start(under=[*UNSHARE, "sh", "-c", script, site.state])
    small = Path(f"/proc/{shell.process.pid}/root{site.state}")
    eventually(lambda: "camera.ready" in shell.log.read_text())
    with pytest.raises(OSError, match="No space"):
        (small / "filler").write_bytes(bytes(40 << 20))
    card_opens_and_relocks(pi)
    eventually(lambda: "disk is full" in shell.log.read_text())
    answer = control.ask(small, control.Request(command="lockdown"))
    assert (answer["lockdown"], answer["saved"]) == (True, False)
    (small / "filler").write_bytes(b"")
    eventually(lambda: "alarm.cleared" in shell.log.read_text())
    os.kill(shell.child_pid(), signal.SIGTERM)
    shell.process.wait(PATIENCE_S)
    assert outcomes(site.events()) == [("granted", "dee", "card")]
    assert site.json("check", "dee")[0]["reason"] == "lockdown"


@pytest.mark.parametrize("fault", ["overwritten", "deleted"])
def test_database_lost_under_a_running_door_raises_alarms_and_is_never_replaced(
    site, pi, start, cardholder, fault
):
    daemon = start()
    site.wait_for("camera.ready")
    for file in site.state.glob("accessd.db*"):
        if fault == "deleted":
            file.unlink()
        else:
            with file.open("r+b") as content:
                content.write(b"junk" * (file.stat().st_size // 4))
    card_opens_and_relocks(pi)
    eventually(lambda: "alarm.storage" in daemon.log.read_text())
    eventually(lambda: "alarm.rights" in daemon.log.read_text())
    assert daemon.stop() == 1
    assert start().process.wait(PATIENCE_S) == 1
    assert "`accessd restore`" in daemon.log.read_text().splitlines()[-1]
    left = site.state / "accessd.db"
    assert not left.exists() if fault == "deleted" else left.read_bytes().startswith(b"junk")
    assert pi.levels() == [0, 1, 0]


def test_bouncing_button_opens_once_and_the_door_relocks(site, pi, start):
    start()
    press_exit(site, pi)
    while not site.events("door.locked"):  # slow bounces as well as fast ones
        for held_s in (0.002, 0.002, 0.05, 0.05):
            pi.hold_button(pressed=(pi.folder / f"input-{pi.BUTTON}").read_text() == "1")
            time.sleep(held_s)
    assert (len(site.events("exit.requested")), pi.levels()) == (1, [0, 1, 0])


def test_exception_on_one_pin_raises_an_alarm_and_silences_no_other(site, pi, start, cardholder):
    start()
    site.wait_for("system.started")
    (pi.folder / f"fail-{pi.CONTACT}").touch()
    assert "hardware.contact" in site.wait_for("alarm.input")["message"]
    press_exit(site, pi)
    (pi.folder / f"fail-{pi.CONTACT}").unlink()
    site.wait_for("alarm.cleared")
    pi.drive(pi.CONTACT, 1)
    site.wait_for("door.opened")


def test_relay_that_cannot_be_driven_stops_the_daemon_for_the_stop_hook(site, pi, start):
    daemon = start()
    press_exit(site, pi)
    (pi.folder / f"fail-{pi.RELAY}").touch()
    assert daemon.process.wait(PATIENCE_S) == 1
    assert "Cannot use the GPIO pins" in daemon.log.read_text()
    (pi.folder / f"fail-{pi.RELAY}").unlink()
    run_stop_hook(site, pi)
    assert pi.levels() == [0, 1, 0]


def test_frozen_broker_delays_nothing_and_gets_every_event_later(
    site, pi, start, cardholder, broker
):
    site.set(mqtt={"host": "127.0.0.1", "port": broker.port})
    published = broker.start().listen("accessd/front/event")
    start()
    eventually(lambda: "camera.ready" in [event["type"] for event in published])
    broker.process.send_signal(signal.SIGSTOP)
    try:
        card_opens_and_relocks(pi)
        last = site.wait_for("door.locked")
    finally:
        broker.process.send_signal(signal.SIGCONT)
    eventually(lambda: last["id"] in [event["id"] for event in published])
    assert outcomes(published) == [("granted", "dee", "card")]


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


def test_hung_controller_misses_its_watchdog_and_the_stop_hook_relocks(site, pi, start):
    """The test plays systemd, as the unit sets it up."""
    site.set(door={"unlock_s": 3})
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0accessd-test-{os.getpid()}")
        systemd.settimeout(PATIENCE_S)
        daemon = start({"NOTIFY_SOCKET": f"@accessd-test-{os.getpid()}"})
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        press_exit(site, pi)
        (pi.folder / f"hang-{pi.RELAY}").touch()  # only the loop hangs; its other threads go on
        systemd.settimeout(float(unit("WatchdogSec")))
        with pytest.raises(TimeoutError):
            for _ in range(PATIENCE_S):
                systemd.recv(99)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_CORE, (0, 0))
    daemon.stop(signal.SIGABRT)
    (pi.folder / f"hang-{pi.RELAY}").unlink()
    assert pi.levels() == [0, 1]
    run_stop_hook(site, pi)
    assert pi.levels() == [0, 1, 0]


def test_every_test_that_the_fault_table_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs" / "reliability.md").read_text()))
    sources = "".join(file.read_text() for file in (ROOT / "tests").rglob("test_*.py"))
    assert len(named) > 10 and named <= set(re.findall(r"def (test_\w+)", sources))
