"""The loop that owns the relay. It waits on its inbox and its deadline, and on nothing else."""

import logging
import queue
import time
from datetime import UTC, datetime
from enum import Enum, auto

from accessd.config.settings import Settings
from accessd.core.controller import Controller, Moment
from accessd.core.errors import AccessdError
from accessd.core.events import Event, EventType, Reason
from accessd.daemon.messages import Calibrated, Ended, Failed, Ready, Report, Seen
from accessd.daemon.storage import PeopleChanged, Recorder, RightsUnreadable, StorageFailed, Stored
from accessd.hardware.pins import Pins
from accessd.messaging import systemd
from accessd.messaging.publisher import Publisher

log = logging.getLogger(__name__)

WATCHDOG_S = 1.0


class Signal(Enum):
    EXIT_BUTTON = auto()
    STOP = auto()


Input = Signal | Report | Stored | StorageFailed | PeopleChanged | RightsUnreadable


class Observer:
    """Hears of the door's doings on the loop's own thread, so it must not block."""

    def event(self, event: Event) -> None:
        level = logging.WARNING if event.type.startswith("alarm.") else logging.INFO
        log.log(level, "%s", event.in_words())

    def relay_moved(self, *, unlocked: bool) -> None:
        log.info("Relay %s.", "on: unlocked" if unlocked else "off: locked")


class Loop:
    def __init__(
        self,
        settings: Settings,
        pins: Pins,
        recorder: Recorder,
        publisher: Publisher | None,
        observer: Observer,
    ) -> None:
        door = settings.door
        self._controller = Controller(door.id, door.unlock_s, door.mode, door.limit, _now())
        self._pins = pins
        self._recorder = recorder
        self._publisher = publisher
        self._observer = observer
        self._has_seen = False
        self._unlocked = False
        self._rate_holds: bool | None = None
        self._safeguards: dict[str, str | float | bool] = {
            "mode": door.mode,
            "stranger_rate": settings.recognition.stranger_rate,
            "liveness": settings.recognition.liveness,
            "simulated": settings.hardware.driver == "simulated",
        }
        self._controller.note(EventType.SYSTEM_STARTED, self._safeguards)
        self._act()

    def run(self, inbox: queue.SimpleQueue[Input]) -> None:
        systemd.notify("READY=1")
        try:
            while (happened := self._next(inbox)) is not Signal.STOP:
                self._controller.advance(_now())
                self._handle(happened)
                self._act()
                systemd.notify("WATCHDOG=1")
        finally:
            self._controller.stop(_now())
            self._act()

    def _next(self, inbox: queue.SimpleQueue[Input]) -> Input | None:
        wait_s = min(self._controller.deadline_s - time.monotonic(), WATCHDOG_S)
        try:
            return inbox.get(timeout=max(wait_s, 0))
        except queue.Empty:
            return None

    def _handle(self, happened: Input | None) -> None:
        controller = self._controller
        match happened:
            case Seen(evidence=evidence):
                controller.saw(evidence)
            case Signal.EXIT_BUTTON:
                controller.exit_pressed()
            case PeopleChanged(people):
                controller.update_people(people)
                controller.clear_alarm(EventType.ALARM_RIGHTS)
            case RightsUnreadable(message):
                controller.raise_alarm(EventType.ALARM_RIGHTS, Reason.STORAGE_FAILED, message)
            case Stored(events):
                controller.stored(events)
                if self._publisher:
                    self._publisher.wake()
            case StorageFailed(message):
                controller.raise_alarm(EventType.ALARM_STORAGE, Reason.STORAGE_FAILED, message)
            case Ready():
                self._has_seen = True
                controller.clear_alarm(EventType.ALARM_CAMERA)
                controller.note(EventType.CAMERA_READY)
            case Calibrated(shortfall=shortfall):
                if shortfall and self._rate_holds is not False:
                    log.warning("%s", shortfall)
                self._rate_holds = shortfall is None
            case Ended():
                controller.note(EventType.CAMERA_ENDED)
            case Failed(lasting=True, message=message) if not self._has_seen:
                raise AccessdError(message)
            case Failed(reason=reason, message=message):
                controller.raise_alarm(EventType.ALARM_CAMERA, reason, message)

    def _act(self) -> None:
        """The relay first; all that follows only hands work to other threads."""
        if self._controller.unlocked != self._unlocked:
            self._unlocked = self._controller.unlocked
            self._pins.set_lock(unlocked=self._unlocked)
            self._observer.relay_moved(unlocked=self._pins.unlocked)
        if events := self._controller.take_events():
            self._recorder.record(events)
        for event in events:
            if event.type is EventType.ACCESS_GRANTED:
                self._pins.signal_granted()
            elif event.type is EventType.ACCESS_DENIED:
                self._pins.signal_denied()
            self._observer.event(event)
        if self._publisher:
            lock = "unlocked" if self._unlocked else "locked"
            state = {
                "lock": lock,
                "alarms": self._controller.alarms,
                "rate_holds": self._rate_holds,
            }
            self._publisher.set_state(state | self._safeguards)


def _now() -> Moment:
    return Moment(time.monotonic(), datetime.now(UTC))
