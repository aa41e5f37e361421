"""Runs the real daemon, and tells what it does."""

import logging
import math
import queue
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from accessd.config.settings import Settings
from accessd.core.events import Event, EventType, Reason
from accessd.daemon.logs import Observer
from accessd.daemon.loop import Signal
from accessd.daemon.service import Service
from accessd.demo.stage import Say, is_ignored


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
