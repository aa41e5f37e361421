"""Each fault by itself, on an otherwise sound door: the whole of `doctor` runs every time."""

import re
import shutil
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta

import cv2
import pytest

from accessd.core.events import Event, EventType
from accessd.doctor import storage
from accessd.doctor.examination import CHECKS
from accessd.hardware import board, boot, clocks
from accessd.messaging import control
from accessd.store import log
from accessd.vision import models
from tests.support import ACCESSD, MODELS, UNSHARE, Daemon, eventually, face, free_port

STOPPED = "The door is stopped"


@pytest.fixture
def stopped(system):
    system.unit(ActiveState="inactive", SubState="dead", WatchdogUSec="infinity")
    return system


@pytest.fixture
def running(site, pi, system):
    started = []

    def start():
        started.append(Daemon(site, pi.environment))
        site.wait_for("system.started")
        return started[0]

    yield start
    for daemon in started:
        assert daemon.stop() == 0


def failures(site, *checks):
    findings = site.json("doctor", *checks, status=1)
    failed = [each for each in findings if each["result"] == "failed"]
    return [f"{f['check']}: {f['message']}" for f in failed if STOPPED not in f["message"]]


def finds(site, *patterns):
    found = failures(site)
    assert len(found) == len(patterns), found
    for failure, pattern in zip(found, patterns, strict=True):
        assert re.match(pattern, failure, re.DOTALL), failure


def test_sound_running_door_passes_every_check_undisturbed(site, pi, running, broker, tmp_path):
    site.set(mqtt={"host": "127.0.0.1", "port": broker.start().port})
    availability = broker.listen("accessd/front/availability")
    running()
    findings = site.json("doctor", "--picture", tmp_path / "view.png")
    assert {each["check"] for each in findings if each["result"] == "ok"} == set(CHECKS) - {"site"}
    assert [each["message"][:15] for each in findings if each["result"] != "ok"] == [
        "Liveness is off",
        "The door is on ",
    ]
    assert (cv2.imread(str(tmp_path / "view.png")) == face("s1")).all()
    assert site.wait_for("camera.viewed")["by"]
    assert (availability, pi.levels(), site.events("alarm.")) == (["online"], [0], [])


def test_sound_stopped_door_fails_only_for_that_and_stays_locked(site, pi, stopped):
    finds(site)
    assert pi.levels() == [0]


def test_simulated_door_passes_with_a_clock_that_nobody_depends_on(site, tmp_path):
    (tmp_path / "frames").mkdir()
    cv2.imwrite(str(tmp_path / "frames" / "1.png"), face("s1"))
    site.set(camera={"source": str(tmp_path / "frames")})
    site.cli("doctor")
    site.cli("people", "add", "carl", "--until", "2099-01-01")
    finds(site, "clock: .*NOT trusted.*clock --confirm")


def test_help_names_every_check_and_a_wrong_name_is_refused(site):
    assert all(name in site.cli("doctor", "--help").output for name in CHECKS)
    assert "They are settings, " in site.cli("doctor", "lens", status=2).output


@pytest.mark.parametrize(
    ("sections", "pattern"),
    [
        ({"door": {"unlock": 3}}, "settings: .*Did you mean unlock_s"),
        ({"recognition": {"stranger_rate": 1e-9}}, "models: .*face alone does not.*face_and_pin"),
        ({"recognition": {"engine": "eigenfaces"}}, "models: .*not trained.*accessd train"),
        ({"camera": {"source": "/dev/v4l/by-id/gone"}}, "camera: Cannot open.*plugged in"),
        ({"camera": {"source": "gone.mp4"}}, "camera: There is no video.*Correct the path"),
        ({"hardware": {"usb_reader": "gone"}}, "readers: Cannot read .*gone.*plugged in"),
        ({"mqtt": {"host": "127.0.0.1", "port": "free"}}, "broker: .*refused.*Check mqtt.host"),
        (
            {"mqtt": {"host": "127.0.0.1", "username": "a", "password_file": "gone"}},
            "broker: Cannot use mqtt.password_file.*Correct the path",
        ),
    ],
)
def test_fault_in_the_settings(site, stopped, sections, pattern):
    site.set(**sections)
    if sections.get("mqtt", {}).get("port"):
        site.set(mqtt={"port": free_port()})
    finds(site, pattern)


@pytest.mark.parametrize(
    ("pin", "active", "pattern"),
    [
        (7, "high", "relay: GPIO 7 is pulled high at power-on.*Move it to GPIO 17"),
        (26, "low", "relay: GPIO 26 is pulled low at power-on.*Move it to GPIO 5"),
        (1, "low", "relay: .*looks for a HAT.*Move it"),
        (14, "high", "relay: .*serial port.*Move it"),
    ],
)
def test_relay_on_a_pin_that_moves_it_at_power_on(site, stopped, pin, active, pattern):
    site.set(hardware={"relay": {"pin": pin, "active": active}})
    site.cli("boot", "--yes")
    finds(site, pattern)


@pytest.mark.parametrize(
    ("old", "new", "pattern"),
    [
        ("gpio=17=op,dl,pd\n", "", "relay: .*does not hold GPIO 17 at rest.*accessd boot"),
        (boot.END, f"{boot.END}\ngpio=16-18=dh", "relay: .*does not hold GPIO 17"),
        (boot.STRICT, "", "relay: .*lacks dtparam=strict_gpiod.*accessd boot"),
        ("dtparam=audio=on", "dtoverlay=w1-gpio", "pins: hardware.fire is on GPIO 4.*1-Wire.*Move"),
    ],
)
def test_fault_in_the_boot_settings(site, stopped, old, new, pattern):
    boot.CONFIG.write_text(boot.CONFIG.read_text().replace(old, new))
    finds(site, pattern)


def test_no_hardware_watchdog(site, stopped):
    boot.WATCHDOG.unlink()
    finds(site, "relay: No hardware watchdog.*accessd boot")


def test_boot_settings_that_await_a_reboot_are_a_warning(site, stopped):
    for driver in ("pinctrl_bcm2835", "pinctrl_rp1"):
        (folder := stopped.folder / driver / "parameters").mkdir(parents=True)
        (folder / "persist_gpio_outputs").write_text("Y\n")
    assert "Reboot" in site.cli("doctor", "relay").output
    (folder / "persist_gpio_outputs").write_text("N\n")
    assert "Reboot" not in site.cli("doctor", "relay").output


@pytest.mark.parametrize(
    ("properties", "pattern"),
    [
        ({"UnitFileState": "disabled"}, "service: It will not start at boot.*systemctl enable"),
        ({"ReadWritePaths": ""}, "disk: The unit cannot write.*Use /var/lib/accessd"),
        ({"ExecStopPost": ""}, "relay: The unit has lost its stop hook"),
        ({"WatchdogUSec": "0"}, "relay: .*or its watchdog.*systemctl edit"),
        ({"WatchdogUSec": "infinity", "ActiveState": "active"}, "relay: .*or its watchdog"),
        ({"Environment": ""}, "relay: No systemd unit.*install.sh"),
        (
            {"ActiveState": "activating", "SubState": "auto-restart", "NRestarts": "7"},
            "service: The door keeps restarting. Cannot use the GPIO pins",
        ),
    ],
)
def test_fault_in_the_unit(site, stopped, properties, pattern):
    stopped.program("journalctl", "Starting\nError: Cannot use the GPIO pins: busy.\nFailed")
    stopped.unit(**properties)
    finds(site, pattern)


def test_sound_additions_to_the_unit_are_no_fault(site, stopped):
    hooks = f"{stopped.properties['ExecStopPost']}\nExecStopPost={{ path=/usr/bin/logger }}"
    stopped.unit(ExecStopPost=hooks, ReadWritePaths=f"-{site.folder}")
    assert failures(site, "service", "disk", "relay") == []


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize(
    ("pin", "level", "pattern"),
    [
        ("FIRE", 1, "pins: hardware.fire reads as tripped.*cut wire"),
        ("TAMPER", 1, "pins: hardware.tamper reads as tripped.*cut wire"),
        ("BUTTON", 0, "pins: hardware.exit_button reads as in use.*short"),
    ],
)
def test_input_that_is_not_at_rest(site, pi, system, running, is_running, pin, level, pattern):
    pi.drive(getattr(pi, pin), level)
    running() if is_running else system.unit(ActiveState="inactive")
    finds(site, pattern)


def test_pin_that_another_program_holds(site, pi, stopped):
    (pi.folder / f"busy-{pi.BUZZER}").touch()
    finds(site, "pins: Cannot use the GPIO pins: GPIO busy .GPIO 23.*other program")


def test_door_that_hangs(site, running, monkeypatch):
    daemon = running()
    site.wait_for("camera.ready")
    monkeypatch.setattr(control, "ANSWER_WAIT_S", 0.5)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert re.match("service: .*did not answer.*restart it", *failures(site, "service", "pins"))
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_pin_that_a_running_door_cannot_read(site, pi, running):
    running()
    (pi.folder / f"fail-{pi.CONTACT}").touch()
    site.wait_for("alarm.input")
    finds(site, "pins: Cannot read hardware.contact")
    (pi.folder / f"fail-{pi.CONTACT}").unlink()


def test_database_that_a_running_door_cannot_read(site, running):
    running()
    with site.desk() as desk:
        desk.db.run("ALTER TABLE people RENAME revision TO hidden")
        site.wait_for("alarm.rights")
        assert re.match("database: Cannot use the database.*revision", *failures(site, "database"))
        desk.db.run("ALTER TABLE people RENAME hidden TO revision")


def test_clock_that_is_years_slow(site, stopped, monkeypatch):
    monkeypatch.setattr(clocks, "EARLIEST_S", time.time() + 1e8)
    finds(site, "clock: .*in the past.*date -s")


def test_reader_pulled_out_of_a_running_door(site, pi, running):
    running()
    eventually(lambda: pi.reader.grabbed)
    pi.reader.unplug()
    site.wait_for("alarm.reader")
    finds(site, "readers: Cannot read .*reader.*plugged in")


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("fault", ["unplugged", "stalled", "blurred"])
def test_camera_fault(site, pi, system, running, is_running, fault):
    if fault == "blurred":
        pi.show(cv2.GaussianBlur(face("s1"), (0, 0), 5))
    else:
        (pi.folder / "stall").touch() if fault == "stalled" else (pi.folder / "scene.npy").unlink()
    running() if is_running else system.unit(ActiveState="inactive")
    finds(site, "camera: .*out of focus.*lens" if fault == "blurred" else "camera: .*ribbon cable")


@pytest.mark.parametrize("content", [None, b"rot"])
def test_model_that_is_missing_or_damaged(site, stopped, tmp_path, monkeypatch, content):
    (folder := tmp_path / "models").mkdir()
    shutil.copy(MODELS / models.SFACE.filename, folder)
    if content:
        (folder / models.YUNET.filename).write_bytes(content)
    monkeypatch.setenv("ACCESSD_MODELS", str(folder))
    finds(site, "models: .*face_detection_yunet.*accessd models fetch")


def test_clock_that_is_not_trusted(site, stopped):
    with site.desk() as desk:
        desk.db.run("DELETE FROM door_state")
    finds(site, "clock: .*NOT trusted.*hardware clock")


def test_clock_that_is_behind_the_log(site):
    with site.desk() as desk, desk.db.transaction():
        log.append(desk.db, Event(datetime.now(UTC) + timedelta(3), "front", EventType.DOOR_LOCKED))
    assert "in the past" in failures(site, "clock")[0]


@pytest.mark.parametrize(
    ("key", "pattern"),
    [
        ("password_file", "broker: .*refused the login.*mqtt.username"),
        ("ca_file", "broker: .*CERTIFICATE_VERIFY_FAILED.*mqtt.ca_file"),
    ],
)
def test_wrong_password_or_certificate(site, stopped, broker, secured, tmp_path, key, pattern):
    values = {name: str(value) for name, value in secured.items()}
    site.set(mqtt=values | {"host": "127.0.0.1", "port": broker.port})
    finds(site)
    site.set(mqtt={key: str(tmp_path / "other.pem")})
    finds(site, pattern)


def test_acl_that_refuses_the_running_door(site, running, broker, tmp_path):
    (tmp_path / "acl").write_text("topic readwrite other/#\n")
    broker.start("allow_anonymous true", f"acl_file {tmp_path / 'acl'}")
    site.set(mqtt={"host": "127.0.0.1", "port": broker.port})
    running()
    eventually(lambda: site.status()["broker_problem"])
    finds(site, "broker: .*check its ACL")


@pytest.mark.parametrize(
    ("flags", "millidegrees", "pattern"),
    [
        ("0x50005", 50_000, "power: .*is too low.*official supply"),
        ("0x50000", 50_000, "power: .*too low since the boot.*official supply"),
        ("0x60002", 83_400, "heat: .*too hot, at 83 °C.*fan"),
    ],
)
def test_power_and_heat(site, stopped, flags, millidegrees, pattern):
    stopped.program("vcgencmd", f"throttled={flags}")
    board.TEMPERATURE.write_text(f"{millidegrees}\n")
    finds(site, pattern)


def test_state_on_an_overlay(site, stopped):
    storage.MOUNTS.write_text("overlayroot / overlay rw,lowerdir=/media/root-ro 0 0\n")
    finds(site, "disk: .*is on overlay.*raspi-config")


@pytest.mark.parametrize(
    ("name", "mode", "pattern"),
    [
        ("", 0o2775, "disk: .*open to every user.*chmod 2770"),
        ("accessd.db", 0o644, "disk: .*chown"),
    ],
)
def test_state_with_the_wrong_permissions(site, stopped, name, mode, pattern):
    (site.state / name).chmod(mode)
    finds(site, pattern)


def test_missing_state_directory(site, stopped):
    shutil.rmtree(site.state)
    assert re.match("disk: There is no folder.*Correct state_dir", failures(site)[0])


@pytest.mark.parametrize(("options", "cause"), [("size=9m", "nearly full"), ("ro", "is read-only")])
def test_disk_that_is_full_or_read_only(site, options, cause):
    if subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    script = f'mount -t tmpfs -o {options} small "$0" && exec "$@"'
    command = [
        *UNSHARE,
        "sh",
        "-c",
        script,
        site.state,
        ACCESSD,
        "-c",
        site.config,
        "doctor",
        "disk",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and cause in done.stdout


def test_damage_deep_in_the_log(site, stopped):
    with site.desk() as desk:
        desk.db.run("PRAGMA wal_checkpoint(TRUNCATE)")
        ((page,),) = desk.db.run(
            "SELECT min(rootpage) FROM sqlite_schema WHERE tbl_name = 'events' AND type = 'index'"
        )
    with (site.state / "accessd.db").open("r+b") as file:
        file.seek(page * 4096 - 30)
        file.write(bytes(range(20)))
    finds(site, "database: .*damaged.*accessd restore")


def test_damaged_key(site, stopped):
    (site.state / "secret.key").write_bytes(b"")
    finds(site, "database: .*secret.key is missing or damaged.*accessd restore")


def test_edited_settings_and_a_lockdown_are_warnings(site, running):
    running()
    site.cli("door", "lockdown")
    site.set(door={"unlock_s": 9})
    output = site.cli("doctor", "service").output
    assert "other settings" in output and "lockdown" in output


def test_door_that_has_long_outlived_a_crash_is_a_warning(site, system, running):
    running()
    long_ago = int((time.monotonic() - 3600) * 1e6)
    system.unit(NRestarts="1", ExecMainStartTimestampMonotonic=long_ago)
    assert "nobody asked for: 1" in site.cli("doctor", "service").output
