"""A throwaway door, and a commentary on it while the real daemon runs."""

import contextlib
import logging
import math
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

import yaml

from accessd.admin.desk import Desk
from accessd.config.loading import load
from accessd.config.settings import CameraSettings, RecognitionSettings, Settings
from accessd.core.events import Event, EventType, Reason
from accessd.daemon.logs import Observer
from accessd.daemon.loop import Signal
from accessd.daemon.service import Service
from accessd.hardware.signals import STOP_SIGNALS
from accessd.vision import models

SETTINGS = "accessd.yaml"
FETCH_WAIT_S = 8
UNLOCK_S = 1.5
HELD_OPEN_S = 2


class Say(Protocol):
    def __call__(self, words: str, record: dict[str, object] | None = None) -> None: ...


def models_at_hand(needed: tuple[models.Model, ...], say: Say) -> bool:
    folder = RecognitionSettings().models_folder
    if all(models.is_at_hand(model, folder) for model in needed):
        return True
    say(f"Fetching the ONNX models from Hugging Face, for {FETCH_WAIT_S} seconds at most.")
    # In a process, since a download that hangs cannot be called off in a thread.
    command = [sys.executable, "-P", "-m", "accessd", "models", "fetch"]
    environment = os.environ | {"ACCESSD_MODELS": str(folder), "ACCESSD_CONFIG": ""}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as fetch:
        # Ctrl-C first, so that it clears away its half-done download.
        for wait_s, end in ((FETCH_WAIT_S, signal.SIGINT), (1, signal.SIGKILL)):
            with contextlib.suppress(subprocess.TimeoutExpired):
                fetch.wait(wait_s)
            fetch.send_signal(end)
    return all(models.is_at_hand(model, folder) for model in needed)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Deleted however the demo is ended, since it may hold someone's face."""
    endings = [each for each in (*STOP_SIGNALS, signal.SIGHUP) if not is_ignored(each)]
    with contextlib.ExitStack() as stack:
        for number in endings:
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="accessd-demo-"))
        # A terminal that closes can signal twice, and the second must not cut the deleting short.
        for number in endings:
            stack.callback(signal.signal, number, signal.SIG_IGN)
        yield Path(folder)


def is_ignored(number: signal.Signals) -> bool:
    """As under `nohup`."""
    return signal.getsignal(number) is signal.SIG_IGN


def open_desk(folder: Path, source: str, recognition: dict[str, object]) -> closing[Desk]:
    here = {"folder": Path.cwd()}
    settings = {
        "door": {"id": "demo", "unlock_s": UNLOCK_S, "held_open_s": HELD_OPEN_S},
        "state_dir": ".",
        "camera": {
            "source": CameraSettings.model_validate({"source": source}, context=here).source
        },
        "recognition": recognition,
        "hardware": {"driver": "simulated"},
    }
    (folder / SETTINGS).write_text(yaml.safe_dump(settings))
    desk = Desk.open(load(folder / SETTINGS))
    desk.confirm_clock()  # nothing here depends on the date being right
    return closing(desk)


class Commentary(Observer):
    """Takes the daemon's news off its loop, and tells it on another thread."""

    def __init__(self, say: Say) -> None:
        self._say = say
        self._news: queue.SimpleQueue[Event | bool] = queue.SimpleQueue()
        self._ready_s: float | None = None
        self._daemon_stopped = threading.Event()
        self.events: list[Event] = []
        self.relay: list[bool] = []

    def event(self, event: Event) -> None:
        self._news.put(event)

    def relay_moved(self, *, unlocked: bool) -> None:
        self._news.put(unlocked)

    @property
    def elapsed_s(self) -> float:
        """Since the camera's first frame."""
        return -math.inf if self._ready_s is None else time.monotonic() - self._ready_s

    @property
    def finished(self) -> bool:
        """The recording has ended and the door has locked again."""
        locked = self.count(EventType.DOOR_UNLOCKED) == self.count(EventType.DOOR_LOCKED)
        return locked and self.count(EventType.CAMERA_ENDED) > 0

    def count(self, what: EventType) -> int:
        return sum(event.type is what for event in self.events)

    def line(self, words: str, record: dict[str, object] | None = None) -> None:
        self._say(f"{max(self.elapsed_s, 0):5.1f} s  {words}", record)

    def follow_until(self, done: Callable[[], bool]) -> bool:
        """False if the daemon stopped first."""
        while not done():
            try:
                self._tell(self._news.get(timeout=0.02))
            except queue.Empty:
                if self._daemon_stopped.is_set():
                    return False
        return True

    def follow_for(self, elapsed_s: float) -> bool:
        return self.follow_until(lambda: self.elapsed_s >= elapsed_s)

    def run_door(self, settings: Settings, script: Callable[[], object]) -> None:
        """Runs the daemon for as long as the script takes."""
        logging.getLogger("accessd").addHandler(logging.NullHandler())  # we say it all ourselves
        service = Service(lambda: settings)
        on_hangup = Signal.RELOAD if is_ignored(signal.SIGHUP) else Signal.STOP
        with ThreadPoolExecutor(1) as pool:
            playing = pool.submit(script)
            playing.add_done_callback(lambda _: service.stop())
            try:
                service.run(self, on_hangup)
            finally:
                self._daemon_stopped.set()
        playing.result()
        self.follow_until(lambda: False)

    def _tell(self, news: Event | bool) -> None:
        if isinstance(news, bool):
            self.relay.append(news)
            words = "relay on, door UNLOCKED" if news else "relay off, door locked"
            self.line(f"    {words}", {"type": "demo.relay", "unlocked": news})
            return
        self.events.append(news)
        if news.type is EventType.CAMERA_READY and self._ready_s is None:
            self._ready_s = time.monotonic()
        if news.type in (EventType.ACCESS_GRANTED, EventType.ACCESS_DENIED):
            self.line(f"    {_verdict(news)}", news.as_json())
        elif news.type is EventType.ALARM_CLEARED:
            self.line(f"    alarm over: {news.reason}", news.as_json())
        elif news.type.startswith("alarm."):
            self.line(f"    ALARM {news.reason}: {news.detail['message']}", news.as_json())


def _verdict(event: Event) -> str:
    who = f" {event.person.id}" if event.person else ""
    granted = event.type is EventType.ACCESS_GRANTED
    words = f"GRANTED{who}" if granted else f"DENIED{who}: {event.reason}"
    if event.reason is Reason.PIN:
        words += ", by PIN"
    if "score" in event.detail:
        words += f" (score {event.detail['score']:.2f}, threshold {event.detail['threshold']:.2f})"
    return words
