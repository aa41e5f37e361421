"""Doors, brokers and faces for the tests."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import paho.mqtt.client as mqtt
import pytest
import yaml
from click.testing import CliRunner

from accessd.admin.desk import Desk
from accessd.cli.main import main
from accessd.config.loading import load
from accessd.config.settings import RecognitionSettings
from accessd.demo import orl
from accessd.store import log
from accessd.vision import models

ROOT = Path(__file__).parent.parent
FAKES = ROOT / "tests" / "fakes"
DATA = ROOT.parent / "shared" / "data"
MODELS = RecognitionSettings().models_folder
ACCESSD = str(Path(sys.executable).with_name("accessd"))
ORL = orl.people()
PATIENCE_S = 40

needs_data = pytest.mark.skipif(not DATA.exists(), reason="needs the face data in ../shared")
needs_liveness = pytest.mark.skipif(
    not models.is_at_hand(models.MINIFASNET_V2, MODELS), reason="needs the liveness models"
)


def eventually(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def face(subject, index=-1, **placing):
    return orl.frame(ORL[subject][index], **placing)


def write_frames(folder, frames):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder


def video_frames(path):
    capture = cv2.VideoCapture(str(path))
    while (read := capture.read())[0]:
        yield read[1]


def orl_album(folder, subjects, photos=7):
    return orl.write_album(folder, {subject: ORL[subject][:photos] for subject in subjects})


class Site:
    """A door made by `accessd init`. Liveness is off, since the tests' faces are photos."""

    def __init__(self, folder):
        self.folder, self.config = folder, folder / "accessd.yaml"
        self.state = folder / "state"
        assert CliRunner().invoke(main, ["init", str(folder)]).exit_code == 0
        self.set(recognition={"liveness": False})

    def set(self, **sections):
        values = yaml.safe_load(self.config.read_text())
        for name, section in sections.items():
            values[name] = values.get(name, {}) | section if isinstance(section, dict) else section
        self.config.write_text(yaml.safe_dump(values))

    @property
    def settings(self):
        return load(self.config)

    def desk(self):
        return closing(Desk.open(self.settings))

    def cli(self, *arguments, status=0):
        words = ["-c", str(self.config), *map(str, arguments)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert status is None or result.exit_code == status, result.output
        return result

    def json(self, *arguments, status=0):
        output = self.cli(*arguments, "--json", status=status).stdout
        return [json.loads(line) for line in output.splitlines()]

    def enrol(self, *subjects):
        for subject in subjects:
            self.cli("enroll", subject, *ORL[subject][:4], "--consent", "test")

    def events(self, prefix=""):
        with self.desk() as desk:
            events = [event.as_json() for event in log.page_after(desk.db, 0).values()]
        return [event for event in events if event["type"].startswith(prefix)]

    def wait_for(self, prefix, count=1):
        return eventually(lambda: self.events(prefix)[count - 1 :], f"{prefix} #{count}")[0]


def outcomes(events):
    return [
        (event["type"].removeprefix("access."), event["person"], event["reason"])
        for event in events
        if event["type"].startswith("access.")
    ]


class FakePi:
    """The other side of tests/fakes: what the camera sees and what the pins did."""

    RELAY, BUTTON, LIGHT, BUZZER = 17, 27, 22, 23

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.environment = {"FAKE_PI": str(folder), "PYTHONPATH": str(FAKES)}

    def hardware(self, active="high"):
        return {
            "driver": "gpio",
            "lock": "strike",
            "relay": {"pin": self.RELAY, "active": active},
            "exit_button": {"pin": self.BUTTON},
            "light": {"pin": self.LIGHT},
            "buzzer": {"pin": self.BUZZER},
        }

    def show(self, frame=None):
        np.save(self.folder / "next.npy", orl.empty_frame() if frame is None else frame)
        (self.folder / "next.npy").replace(self.folder / "scene.npy")

    def hold_button(self, *, pressed):
        (self.folder / f"input-{self.BUTTON}").write_text("0" if pressed else "1")

    def history(self, pin):
        file = self.folder / "pins.log"
        entries = [line.split() for line in file.read_text().splitlines()] if file.exists() else []
        return [entry[1] for entry in entries if entry[1:] and entry[0] == str(pin)]

    def levels(self, pin=RELAY):
        """Each level that the line was driven to, without repeats."""
        driven = [int(level) for level in self.history(pin) if level != "input"]
        return [level for index, level in enumerate(driven) if driven[index - 1 : index] != [level]]


class Daemon:
    """The installed command, in a process of its own."""

    def __init__(self, site, environment, stderr=None):
        self.log = site.folder / "daemon.log"
        with self.log.open("a") as file:
            self.process = subprocess.Popen(
                [ACCESSD, "-c", site.config, "run"],
                env=os.environ | environment,
                stderr=stderr or file,
            )

    def recognizer_pid(self):
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        children = " ".join(task.read_text() for task in tasks).split()
        return int(children[0]) if children else None

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_S)


class Mosquitto:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.process, self.clients = None, []

    def start(self, *options):
        options = options or ("allow_anonymous true",)
        # As root, it would otherwise become a user that cannot read the test's files.
        lines = ["user root", f"listener {self.port} 127.0.0.1", *options]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        command = [program, "-c", self.folder / "mosquitto.conf"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        eventually(self._accepts, "Mosquitto")
        return self

    def _accepts(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        while self.clients:
            client = self.clients.pop()
            client.disconnect()
            client.loop_stop()
        if self.process:
            self.process.terminate()
            self.process.wait()

    def first(self, topic):
        payloads = self.listen(topic)
        return eventually(lambda: payloads, topic)[0]

    def listen(self, topic, prepare=lambda client: None):
        """A list that fills with payloads as they come."""
        payloads, subscribed = [], []
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
        client.on_connect = lambda *_: client.subscribe(topic, 1)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.on_message = lambda _c, _u, message: payloads.append(
            json.loads(message.payload) if message.payload[:1] == b"{" else message.payload.decode()
        )
        prepare(client)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        self.clients.append(client)
        eventually(lambda: subscribed, "the subscription")
        return payloads
