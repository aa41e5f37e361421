import contextlib
import json
import os
import re
import shutil
import signal
import subprocess

import httpx2 as httpx
import pytest

from accessd.demo import stage
from tests.support import ACCESSD, DATA, needs_data, needs_liveness


def demo(tmp_path, *arguments, **environment):
    (tmp_path / "scratch").mkdir()
    result = subprocess.run(
        [ACCESSD, "demo", "--json", *arguments],
        env=os.environ | environment | {"TMPDIR": str(tmp_path / "scratch")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    )
    assert not list((tmp_path / "scratch").glob("accessd*"))
    *records, summary = map(json.loads, result.stdout.splitlines())
    return records, summary, result.stderr


@pytest.mark.parametrize("engine", ["onnx", "eigenfaces"])
def test_demo_says_what_it_relaxed_and_sums_up_what_happened(tmp_path, engine):
    no_models = {"ACCESSD_MODELS": str(tmp_path / "none")} if engine == "eigenfaces" else {}
    records, summary, words = demo(tmp_path, **no_models)
    assert f"Engine: {engine}" in words and "Liveness is off" in words
    assert ("stranger rate is loosened" in words) == (engine == "eigenfaces")
    types = [record["type"] for record in records]
    assert summary["staff"]["admitted"] == types.count("access.granted") - 1 >= 2
    assert summary["pin_users"] == {"admitted": 1, "came": 1}
    assert summary["expired"] == {"admitted": 0, "came": 1}
    assert {"pin", "expired", "held_open"} <= {record.get("reason") for record in records}
    assert summary["unlocks"] == summary["relocks"] == types.count("demo.relay") / 2
    assert types.count("access.denied") >= 3
    assert summary["strangers"] == {"admitted": 0, "came": 2}


@needs_data
@needs_liveness
def test_demo_enrols_and_admits_the_person_at_the_camera(tmp_path):
    _, summary, _ = demo(tmp_path, "--camera", str(DATA / "video" / "standing" / "no.mkv"))
    assert (summary["granted"], summary["denied"]) == (1, 0)


def test_in_a_terminal_the_demo_stays_open_on_the_dashboard(tmp_path):
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(
        [ACCESSD, "demo"], env=os.environ | {"TMPDIR": str(tmp_path)}, **streams
    ) as process:
        os.close(theirs)
        try:
            said = ""
            while "forced door" not in said:
                said += os.read(ours, 1000).decode()
            address, password = re.search(r"(http\S+)/\s+.*password (\S+)", said).groups()
            client = httpx.Client(base_url=address, trust_env=False)
            assert client.post(
                "/api/session", json={"name": "admin", "password": password}
            ).is_success
            assert client.get("/api/doors").json()[0]["online"]
            assert client.get("/api/events?type=granted").json()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0 and not list(tmp_path.glob("accessd*"))
    with pytest.raises(httpx.ConnectError):
        client.get("/healthz")


@pytest.mark.parametrize("moment", ["Relaxed for", "walks up"], ids=["enrolling", "door running"])
def test_closing_the_terminal_ends_the_demo_and_deletes_its_faces(tmp_path, moment):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        ["env", "--default-signal=HUP", "setsid", "--ctty", ACCESSD, "demo", "--json"],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdin=theirs,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        os.close(theirs)
        assert any(moment in line for line in process.stdout)
        os.close(ours)
        assert "types their PIN" not in process.stdout.read()
    assert not list(tmp_path.glob("accessd*"))


def test_second_signal_does_not_cut_the_deleting_short(monkeypatch):
    rmtree = shutil.rmtree

    def interrupted(*arguments, **options):
        signal.raise_signal(signal.SIGINT)
        rmtree(*arguments, **options)

    monkeypatch.setattr(shutil, "rmtree", interrupted)
    with contextlib.suppress(KeyboardInterrupt), stage.scratch_folder() as folder:
        signal.raise_signal(signal.SIGTERM)
    assert not folder.exists()
