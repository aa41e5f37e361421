"""PINs, cards, sensors, commands and reloading, at the real daemon."""

import getpass
import os
import signal
import socket
import stat
import subprocess
import sys
import time

import pytest

from accessd.messaging import control
from tests.support import ORL, eventually, face, outcomes


def last_outcome(site, act):
    before = len(site.events("access."))
    act()
    return outcomes([site.wait_for("access.", before + 1)])[0]


def settled(site):
    """Long enough for a running door to take up a change."""
    time.sleep(1)
    return site


def test_pin_on_either_keypad_and_a_card_open_and_stay_out_of_the_logs(site, pi, start):
    site.set(hardware=pi.everything())
    site.cli("people", "add", "dee")
    pin = site.pin("dee")
    site.cli("people", "card", "dee", "9876543210")
    daemon = start()
    assert last_outcome(site, lambda: pi.reader.type("009876543210")) == ("granted", "dee", "card")
    assert last_outcome(site, lambda: pi.reader.type(pin)) == ("denied", None, "unknown_card")
    assert last_outcome(site, lambda: pi.keypad.type(pin)) == ("granted", "dee", "pin")
    site.wait_for("camera.ready")

    def press():
        for held in (each for key in f"{pin}#" for each in (key, "")):
            pi.hold_keys(held)
            time.sleep(0.25)

    assert last_outcome(site, press) == ("granted", "dee", "pin")
    site.pin("dee")
    assert last_outcome(settled(site), lambda: pi.keypad.type(pin)) == ("denied", None, "wrong_pin")
    assert pin not in daemon.log.read_text() and "9876543210" not in daemon.log.read_text()


def test_look_alikes_get_in_with_face_and_their_own_pin(site, pi, start):
    site.set(hardware=pi.everything(), door={"mode": "face_and_pin", "second_factor_s": 60})
    site.enrol("s5", "s6")
    site.cli("enroll", "twin", *ORL["s5"][4:7], "--consent", "test", "--look-alike")
    pins = {person: site.pin(person) for person in ("twin", "s6")}
    start()
    for person, outcome in (
        ("twin", ("granted", "twin", "two_factors")),
        ("s6", ("denied", None, "mismatch")),
    ):
        beeps = pi.levels(pi.BUZZER).count(1) + 2
        pi.show(face("s5"))
        eventually(lambda beeps=beeps: pi.levels(pi.BUZZER).count(1) >= beeps, "the invitation")
        pi.show()
        assert last_outcome(site, lambda person=person: pi.keypad.type(pins[person])) == outcome
        time.sleep(2)
    assert pi.levels() == [0, 1, 0]


def test_contact_relocks_and_a_forced_door_sounds_until_acknowledged(site, pi, start):
    site.set(hardware=pi.everything(), door={"unlock_s": 60, "held_open_s": 2})
    start()
    site.wait_for("system.started")
    assert site.json("door", "unlock")[0]["lock"] == "unlocked"
    pi.drive(pi.CONTACT, 1)
    site.wait_for("alarm.held_open")
    pi.drive(pi.CONTACT, 0)
    assert site.wait_for("door.locked")["reason"] == "closed"
    time.sleep(1.5)
    assert pi.levels(pi.SIREN) == [0, 1, 0]
    pi.drive(pi.CONTACT, 1)
    site.wait_for("alarm.forced")
    pi.drive(pi.CONTACT, 0)
    site.wait_for("door.closed", 2)
    assert "alarm.forced: forced, over but not acknowledged" in site.cli("door", "status").stdout
    assert pi.levels(pi.SIREN)[-1] == 1
    assert site.json("door", "acknowledge")[0]["alarms"] == {}
    assert (pi.levels(pi.SIREN), pi.levels()) == ([0, 1, 0, 1, 0], [0, 1, 0])


def test_lockdown_and_the_pin_delay_survive_a_kill_which_is_logged(site, pi, start):
    site.set(hardware=pi.everything())
    site.cli("people", "add", "dee")
    pin, daemon = site.pin("dee"), start()
    for _ in range(3):
        pi.keypad.type("1234")
    site.wait_for("alarm.wrong_pins")
    site.cli("door", "lockdown")
    daemon.stop(signal.SIGKILL)
    assert "No door or hub is running" in site.cli("door", "status", status=1).stderr
    assert site.json("check", "dee")[0]["reason"] == "lockdown"
    start()
    assert site.wait_for("system.interrupted")["last_event"]
    assert last_outcome(site, lambda: pi.keypad.type(pin)) == ("denied", None, "pin_delayed")
    assert "lockdown" in site.cli("door", "unlock", status=1).stderr
    assert site.status()["lockdown"] and pi.levels() == [0]
    site.cli("door", "release")
    assert site.json("door", "hold-open", "--for", "1h 30min")[0]["relocks_in_s"] > 5000


def test_each_command_is_logged_with_the_login_behind_the_socket(site, start, monkeypatch):
    monkeypatch.delenv("SUDO_USER", raising=False)
    start()
    site.wait_for("system.started")
    site.config.write_text(
        site.config.read_text() + "\tnot: yaml: at all\n"
    )  # which must not stop a guard
    names = ["status", "status", "unlock", "hold-open", "lockdown", "release", "acknowledge"]
    for name in names:
        site.cli("door", name)
    site.config.write_text(site.config.read_text().removesuffix("\tnot: yaml: at all\n"))
    logged = [(event["type"], event["by"]) for event in site.events("command.")]
    assert logged == [(f"command.{n.replace('-', '_')}", getpass.getuser()) for n in names[1:]]
    assert stat.S_IMODE((site.state / control.NAME).stat().st_mode) == 0o660


@pytest.mark.skipif(os.getuid() != 0, reason="needs root, to be another user")
def test_only_the_group_may_command_and_nobody_can_name_another_author(site, start):
    start()
    site.wait_for("system.started")
    script = (
        "import os, sys, pathlib; from accessd.messaging.control import Request, ask;"
        "os.setgroups([]); os.setgid(int(sys.argv[1])); os.setuid(65534);"
        "ask(pathlib.Path(), Request(command='unlock'))"
    )
    environment = os.environ | {"SUDO_USER": "director"}
    outsider, member = (
        subprocess.run(
            [sys.executable, "-c", script, str(group)],
            cwd=site.state,
            env=environment,
            capture_output=True,
            check=False,
        )
        for group in (65534, site.state.stat().st_gid)
    )
    assert b"Join the group" in outsider.stderr and member.returncode == 0
    assert [event["by"] for event in site.events("command.")] == ["nobody"]


def test_socket_takes_no_nonsense_no_stale_command_and_no_simulation_at_a_real_door(
    site, pi, start, monkeypatch
):
    start()
    site.wait_for("system.started")
    assert "driver: simulated" in site.cli("simulate", "exit", status=1).stderr
    monkeypatch.chdir(site.state)
    stale = b'{"command": "unlock", "sent_s": 1}\n'
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect(control.NAME)
        for request in (b"\xff\n", b"x" * 5000, b'{"command": "hold_open", "for_s": 1e9}\n', stale):
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(control.NAME)
                client.sendall(request)
                assert b'"error"' in client.recv(999)
        assert site.status()["lock"] == "locked"
    assert pi.levels() == [0]


def test_rights_that_depend_on_the_time_wait_for_the_clock(site, start):
    site.set(hardware={"driver": "simulated"})
    site.cli("people", "add", "temp", "--until", "tomorrow"), site.cli("people", "add", "dee")
    pins = {person: site.pin(person) for person in ("temp", "dee")}
    start()
    site.wait_for("clock.untrusted")
    denial, grant = (site.json("simulate", "pin", pin)[0] for pin in pins.values())
    assert (denial["reason"], grant["reason"]) == ("clock_untrusted", "pin")
    assert grant["untrusted_clock"]
    site.cli("clock", "--confirm")
    assert site.wait_for("clock.trusted")["source"] == "admin"
    assert last_outcome(site, lambda: site.cli("simulate", "pin", pins["temp"]))[0] == "granted"
    assert "untrusted_clock" not in site.events("access.")[-1]
    site.cli("groups", "set", "default", "--hours", "never")
    outcome = last_outcome(settled(site), lambda: site.cli("simulate", "pin", pins["dee"]))
    assert outcome == ("denied", "dee", "outside_hours")


def test_watch_only_door_goes_live_and_gains_a_broker_on_sighup(site, pi, start, broker):
    site.set(door={"watch_only": True})
    site.enrol("s5", "s6")
    daemon = start()
    pi.show(face("s5"))
    assert site.wait_for("access.granted")["watch_only"]
    pi.show()
    published = broker.start().listen("accessd/front/event")
    site.set(door={"watch_only": False}, recognition={"close": 0.1})
    site.set(mqtt={"host": "127.0.0.1", "port": broker.port})
    assert (pi.levels(), pi.levels(pi.BUZZER)) == ([0], [0])
    before = daemon.child_pid()
    os.kill(daemon.process.pid, signal.SIGHUP)
    assert site.wait_for("settings.reloaded")["watch_only"] is False
    pi.show(face("s6"))
    eventually(lambda: "door.locked" in [event["type"] for event in published])
    assert pi.levels() == [0, 1, 0] and daemon.child_pid() != before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"door": {"unlock": 3}}, "Did you mean unlock_s"),
        ({"hardware": {"relay": {"pin": 17, "active": "low"}}}, "hardware needs a restart"),
        ({"camera": {"source": "gone.mp4"}}, "gone.mp4"),
        (
            {"mqtt": {"host": "127.0.0.1", "username": "u", "password_file": "gone"}},
            "password_file",
        ),
    ],
)
def test_bad_settings_leave_all_the_old_ones_in_force_and_say_why(site, pi, start, change, cause):
    site.enrol("s5")
    daemon, good = start(), site.config.read_text()
    site.wait_for("camera.ready")
    site.set(door={"watch_only": True})
    site.set(**change)
    os.kill(daemon.process.pid, signal.SIGHUP)
    eventually(lambda: "settings.refused" in daemon.log.read_text())
    assert cause in site.cli("door", "status").stdout
    site.config.write_text(good)
    assert cause in site.wait_for("settings.refused")["message"]
    pi.show(face("s5"))
    eventually(lambda: pi.levels() == [0, 1, 0])


def test_camera_that_is_down_does_not_hold_up_new_settings(site, pi, start):
    (pi.folder / "scene.npy").unlink()
    daemon = start()
    site.wait_for("alarm.camera")
    site.set(recognition={"stranger_rate": "1 in 20,000"})
    os.kill(daemon.process.pid, signal.SIGHUP)
    assert site.wait_for("settings.")["stranger_rate"] == 1 / 20_000
