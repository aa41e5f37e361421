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
from itertools import pairwise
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
from tests.fakes import evdev

ROOT = Path(__file__).parent.parent
FAKES = ROOT / "tests" / "fakes"
DATA = ROOT.parent / "shared" / "data"
MODELS = RecognitionSettings().models_folder
ACCESSD = str(Path(sys.executable).with_name("accessd"))
ORL = orl.people()
PATIENCE_S = 40
UNSHARE = ["unshare", "--map-root-user", "--mount"]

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

    def __init__(self, folder, *options):
        self.folder, self.config = folder, folder / "accessd.yaml"
        self.state = folder / "state"
        assert CliRunner().invoke(main, ["init", str(folder), *options]).exit_code == 0
        # Whether this machine's clock is synchronised must not change a result.
        self.set(recognition={"liveness": False}, calendar={"trust": [], "time_zone": "UTC"})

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

    def people(self):
        return {person["id"]: person for person in self.json("people", "list")}

    def state_bytes(self):
        return b"".join(file.read_bytes() for file in self.state.rglob("*") if file.is_file())

    def pin(self, person, *options):
        return self.json("people", "pin", person, *options)[0]["new_pin"]

    def status(self):
        return self.json("door", "status")[0]

    def events(self, prefix=""):
        with self.desk() as desk:
            events = [event.as_json() for _, event in log.all_after(desk.db, 0)]
        return [event for event in events if event["type"].startswith(prefix)]

    def wait_for(self, prefix, count=1):
        return eventually(lambda: self.events(prefix)[count - 1 :], f"{prefix} #{count}")[0]


def outcomes(events):
    return [
        (event["type"].removeprefix("access."), event["person"], event["reason"])
        for event in events
        if event["type"].startswith("access.")
    ]


class Usb:
    """A keypad or card reader, which poses as a keyboard."""

    def __init__(self, path):
        self.path = path

    @property
    def grabbed(self):
        return Path(f"{self.path}.grabbed").exists()

    def plug_in(self):
        os.mkfifo(self.path)
        return str(self.path)

    def unplug(self):
        pulled = self.path.rename(self.path.with_suffix(".pulled"))
        pulled.write_bytes(evdev.RECORD.pack(0, 0, evdev.GONE, 0, 0))
        eventually(lambda: not self.grabbed, "the device to be let go")

    def send(self, *changes):
        """Each is a key's name and 1 for down, 0 for up or 2 for a repeat."""
        codes, pack = evdev.ecodes.ecodes, evdev.RECORD.pack
        eventually(lambda: self.grabbed, "the device to be taken")
        self.path.write_bytes(
            b"".join(
                pack(0, 0, codes["EV_MSC"], 4, 1)  # its scan code comes first
                + pack(0, 0, codes["EV_KEY"], codes[f"KEY_{name}"], value)
                + pack(0, 0, codes["EV_SYN"], 0, 0)
                for name, value in changes
            )
        )

    def type(self, names, end=("ENTER",)):
        self.send(*((name, value) for name in (*names, *end) for value in (1, 0)))


class FakePi:
    """The other side of tests/fakes: what the camera sees and what the pins did."""

    RELAY, BUTTON, LIGHT, BUZZER = 17, 27, 22, 23
    CONTACT, TAMPER, FIRE, HANDLE, SIREN = 24, 25, 4, 18, 12
    ROWS, COLUMNS = (5, 6, 13, 19), (16, 20, 21)

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.environment = {"FAKE_PI": str(folder), "PYTHONPATH": str(FAKES)}
        self.keypad, self.reader = Usb(folder / "keypad"), Usb(folder / "reader")

    def hardware(self, active="high"):
        return {
            "driver": "gpio",
            "lock": "strike",
            "relay": {"pin": self.RELAY, "active": active},
            "exit_button": {"pin": self.BUTTON},
            "light": {"pin": self.LIGHT},
            "buzzer": {"pin": self.BUZZER},
        }

    def everything(self):
        """Every part wired, plugged in and at rest."""
        for pin in (self.CONTACT, self.TAMPER, self.FIRE):
            self.drive(pin, 0)
        return self.hardware() | {
            "contact": {"pin": self.CONTACT},
            "tamper": {"pin": self.TAMPER},
            "fire": {"pin": self.FIRE},
            "exit_sensor": {"pin": self.HANDLE},
            "alarm": {"pin": self.SIREN},
            "keypad": {"rows": list(self.ROWS), "columns": list(self.COLUMNS)},
            "usb_keypad": self.keypad.plug_in(),
            "usb_reader": self.reader.plug_in(),
        }

    def show(self, frame=None):
        hall = cv2.rectangle(orl.empty_frame(), (40, 40), (200, 480), (90, 90, 90), -1)
        np.save(self.folder / "next.npy", hall if frame is None else frame)
        (self.folder / "next.npy").replace(self.folder / "scene.npy")

    def hold_button(self, *, pressed):
        self.drive(self.BUTTON, 0 if pressed else 1)

    def drive(self, pin, level):
        self._put(f"input-{pin}", str(level))

    def hold_keys(self, keys):
        places = (divmod("123456789*0#".index(key), 3) for key in keys)
        self._put("keys", " ".join(f"{self.ROWS[r]}:{self.COLUMNS[c]}" for r, c in places))

    def _put(self, name, text):
        (self.folder / "next").write_text(text)
        (self.folder / "next").replace(self.folder / name)

    def history(self, pin):
        file = self.folder / "pins.log"
        entries = [line.split() for line in file.read_text().splitlines()] if file.exists() else []
        return [entry[1] for entry in entries if entry[1:] and entry[0] == str(pin)]

    def pulses_s(self):
        """How long the relay was on, each time."""
        entries = [line.split() for line in (self.folder / "pins.log").read_text().splitlines()]
        moves = [(level, float(at_s)) for pin, level, at_s in entries if pin == str(self.RELAY)]
        return [off_s - on_s for (level, on_s), (_, off_s) in pairwise(moves) if level == "1"]

    def levels(self, pin=RELAY):
        """Each level that the line was driven to, without repeats."""
        driven = [int(level) for level in self.history(pin) if level != "input"]
        return [level for index, level in enumerate(driven) if driven[index - 1 : index] != [level]]


class Daemon:
    """The installed command, in a process of its own."""

    def __init__(self, site, environment, stderr=None, under=(), verb="run"):
        self.log = site.folder / "daemon.log"
        with self.log.open("a") as file:
            self.process = subprocess.Popen(
                [*under, ACCESSD, "-c", site.config, verb],
                env=os.environ | environment,
                stderr=stderr or file,
            )

    def child_pid(self):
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
