import errno
import json
import os
import signal
import subprocess
import sys
from datetime import datetime

import pytest
from click.testing import CliRunner

from accessd.cli.common import Command
from accessd.cli.main import main
from accessd.config.loading import load
from tests.support import ACCESSD, ORL, face, write_frames


def accessd(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def test_init_writes_safe_settings_for_each_engine_and_never_overwrites(tmp_path):
    for engine in ("onnx", "eigenfaces"):
        assert accessd("init", tmp_path / engine, "--engine", engine).exit_code == 0
    onnx, eigenfaces = (load(tmp_path / each / "accessd.yaml") for each in ("onnx", "eigenfaces"))
    assert (onnx.door.mode, onnx.relaxations()) == ("any", [])
    assert (eigenfaces.door.mode, eigenfaces.recognition.liveness) == ("face_and_pin", False)
    assert accessd("init", tmp_path / "eigenfaces").exit_code == 1
    assert load(tmp_path / "eigenfaces" / "accessd.yaml") == eigenfaces


def test_settings_come_from_either_side_of_the_command_or_the_environment(site):
    assert accessd("events", "-c", site.config).exit_code == 0
    assert accessd("events", env={"ACCESSD_CONFIG": str(site.config)}).exit_code == 0
    assert accessd("events").exit_code == 2


def test_identify_answers_for_every_file_and_fails_only_for_an_unreadable_one(site, tmp_path):
    site.enrol("s5")
    blank = write_frames(tmp_path / "blank", [face("s5") * 0]) / "0.png"
    files = [ORL["s5"][-1], ORL["s26"][0], blank]
    site.cli("identify", *files)
    results = site.json("identify", tmp_path / "gone.jpg", *files, status=1)
    assert [(each["person"], each["reason"], each["score"] is None) for each in results] == [
        (None, "unreadable", True),
        ("s5", "recognised", False),
        (None, "unknown_face", False),
        (None, "no_face", True),
    ]


def test_replay_runs_on_the_recordings_clock_and_touches_neither_relay_nor_log(site, pi, tmp_path):
    site.enrol("s5")
    site.set(hardware=pi.hardware())
    before = site.events()
    events = site.json("replay", write_frames(tmp_path / "scene", [face("s5")] * 10))
    assert [event["type"] for event in events] == ["access.granted", "door.unlocked", "door.locked"]
    unlocked, locked = (datetime.fromisoformat(event["time"]) for event in events[1:])
    assert (locked - unlocked).total_seconds() == pytest.approx(5, abs=0.002)
    assert (site.events(), pi.history(pi.RELAY)) == (before, [])


def test_events_follow_prints_the_last_and_then_each_new_one(site):
    site.enrol("s5", "s6")
    command = [ACCESSD, "-c", site.config, "events", "--follow", "--last", "1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        assert json.loads(follower.stdout.readline())["person"] == "s6"
        site.cli("people", "revoke", "s5")
        assert json.loads(follower.stdout.readline())["type"] == "person.revoked"
        follower.send_signal(signal.SIGINT)
    assert follower.returncode == 0


@pytest.mark.parametrize("content", [None, b"not the model"])
def test_missing_or_wrong_model_is_named_with_its_fix(site, tmp_path, monkeypatch, content):
    monkeypatch.setenv("ACCESSD_MODELS", str(tmp_path))
    if content:
        (tmp_path / "face_detection_yunet_2023mar_int8bq.onnx").write_bytes(content)
    message = site.cli("identify", ORL["s5"][0], status=1).stderr
    assert "yunet" in message and "accessd models fetch" in message


def test_help_loads_no_heavy_library():
    check = "import sys, accessd.cli.main; print({'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_events_refuses_a_list_of_doors_and_does_not_print_an_empty_log(site):
    assert "one door" in site.cli("events", "--door", "front,back", status=2).stderr


def test_full_disk_is_not_blamed_on_permissions():
    def write():
        raise OSError(errno.ENOSPC, "No space left on device")

    assert "Free some space" in CliRunner().invoke(Command("write", callback=write)).stderr


def test_new_certificate_says_when_the_settings_name_another(site):
    site.set(dashboard={"cert_file": "own.pem"})
    assert "dashboard.cert_file" in site.cli("dashboard", "certificate").stderr


def test_long_wait_is_shown_on_a_terminal_and_stays_out_of_the_json(site):
    screen, terminal = os.openpty()
    command = [ACCESSD, "-c", site.config, "audit", "verify", "--json"]
    output = subprocess.check_output(command, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    with open(screen, "rb") as shown:
        assert b"Checking the log" in shown.read1()
    assert json.loads(output)["whole"]
