"""The loop that owns the relay. It waits on its inbox and its deadline, and on nothing else."""

import logging
import queue
import time
from collections.abc import Callable, Set
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from accessd.admin import clock
from accessd.core.clock import Trust
from accessd.core.controller import Controller, Memory
from accessd.core.errors import AccessdError
from accessd.core.events import EventType, Reason
from accessd.core.keypad import Typing
from accessd.core.supervision import Sensor
from accessd.daemon import status
from accessd.daemon.commands import Asked, Commands
from accessd.daemon.logs import Observer
from accessd.daemon.messages import Calibrated, Ended, Failed, Ready, Report, Seen, Sight, Viewed
from accessd.daemon.recorder import Recorder, StorageFailed, Stored
from accessd.daemon.reloading import ReloadRefused, Setup
from accessd.daemon.watcher import RightsChanged, RightsUnreadable, TrustChanged
from accessd.hardware.pins import Pins
from accessd.hardware.readings import Health, Pressed, Reading, Sensed, Swiped
from accessd.messaging import systemd
from accessd.store.secret import Secret
from accessd.store.state import State

log = logging.getLogger(__name__)

WATCHDOG_S = 1.0
UNTRUSTED = "Rights that depend on the time are refused. See `accessd clock`."


class Signal(Enum):
    RELOAD = auto()
    STOP = auto()


FromDisk = Stored | StorageFailed | RightsChanged | RightsUnreadable | TrustChanged
Input = Signal | Report | Reading | Asked | FromDisk | Setup | ReloadRefused


@dataclass(frozen=True)
class Outset:
    """How the door was found."""

    memory: Memory
    last_event: datetime | None
    trust: Trust | None
    secret: Secret
    sensors: Set[Sensor]


class Loop:
    def __init__(
        self, setup: Setup, outset: Outset, pins: Pins, recorder: Recorder, observer: Observer
    ) -> None:
        self._setup = setup
        self._pins = pins
        self._recorder = recorder
        self._observer = observer
        self._secret = outset.secret
        self._trust = outset.trust
        self._controller = Controller(setup.rules, clock.moment(self._trust), outset.memory)
        self._journal, self._alarms = self._controller.journal, self._controller.alarms
        self._commands = Commands(self._controller)
        self._typing = Typing()
        self._saved: list[State | None] = []
        self._unlocked = False
        self._camera = "starting"
        self._rate_holds: bool | None = None
        self._trusted = True
        self._refusal: str | None = None  # of the last reload
        if outset.memory.running:
            last = (
                outset.last_event.isoformat(timespec="milliseconds") if outset.last_event else None
            )
            self._journal.note(EventType.SYSTEM_INTERRUPTED, detail={"last_event": last})
        lockdown = {"lockdown": outset.memory.lockdown}
        self._journal.note(
            EventType.SYSTEM_STARTED, detail=status.safeguards(setup.settings) | lockdown
        )
        self._warn()
        self._controller.supervision.start(outset.sensors)

    def run(self, inbox: queue.SimpleQueue[Input], reload: Callable[[], None]) -> None:
        systemd.notify("READY=1")
        try:
            while (happened := self._next(inbox)) is not Signal.STOP:
                self._advance(happened)
                if happened is Signal.RELOAD:
                    reload()
                self._handle(happened)
                self._act()
                systemd.notify("WATCHDOG=1")
        finally:
            self._controller.stop(clock.moment(self._trust))
            self._act()

    def _next(self, inbox: queue.SimpleQueue[Input]) -> Input | None:
        wait_s = min(self._controller.deadline_s - time.monotonic(), WATCHDOG_S)
        try:
            return inbox.get(timeout=max(wait_s, 0))
        except queue.Empty:
            return None

    def _advance(self, happened: Input | None) -> None:
        if isinstance(happened, TrustChanged):
            self._trust = happened.trust
        self._controller.advance(now := clock.moment(self._trust))
        if now.trusted != self._trusted:
            self._trusted = now.trusted
            if now.trusted and self._trust:
                self._journal.note(EventType.CLOCK_TRUSTED, detail={"source": self._trust.source})
            else:
                self._journal.note(EventType.CLOCK_UNTRUSTED, detail={"message": UNTRUSTED})

    def _handle(self, happened: Input | None) -> None:
        controller, alarms = self._controller, self._alarms
        match happened:
            case Seen(evidence=evidence):
                controller.saw(evidence)
            case Pressed(key):
                controller.admission.key_pressed()
                if pin := self._typing.pressed(key, self._journal.now_s):
                    controller.typed(self._secret.of_pin(pin))
            case Swiped(number):
                controller.swiped(self._secret.of_card(number))
            case Sensed(sensor, active):
                controller.supervision.sensed(sensor, active=active)
            case Asked():
                self._answer(happened)
            case RightsChanged(holders, groups, secret, reached):
                self._secret = secret
                controller.update_rights(holders, groups, reached)
                alarms.end(EventType.ALARM_RIGHTS)
            case RightsUnreadable(message):
                alarms.start(EventType.ALARM_RIGHTS, Reason.STORAGE_FAILED, message)
            case Stored(events):
                controller.stored(events)
                if self._setup.courier:
                    self._setup.courier.wake()
            case StorageFailed(message):
                alarms.start(EventType.ALARM_STORAGE, Reason.STORAGE_FAILED, message)
            case Health(alarm, reason, str(message)):
                alarms.start(alarm, reason, message)
            case Health(alarm):
                alarms.end(alarm)
            case Setup(settings, rules):
                self._setup, self._refusal = happened, None
                controller.use(rules)
                self._journal.note(EventType.SETTINGS_RELOADED, detail=status.safeguards(settings))
                self._warn()
            case ReloadRefused(message):
                self._refusal = f"{message} The settings stay as they were."
                self._journal.note(EventType.SETTINGS_REFUSED, detail={"message": self._refusal})
            case _:
                self._follow_recognizer(happened)

    def _follow_recognizer(self, report: Input | None) -> None:
        match report:
            case Ready():
                self._camera = "seeing"
                self._alarms.end(EventType.ALARM_CAMERA)
                self._journal.note(EventType.CAMERA_READY)
            case Calibrated(shortfall=shortfall):
                if shortfall and self._rate_holds is not False:
                    log.warning("%s", shortfall)
                self._rate_holds = shortfall is None
            case Viewed(by=by):
                self._journal.note(EventType.CAMERA_VIEWED, detail={"by": by})
            case Ended():
                self._camera = "ended"
                self._journal.note(EventType.CAMERA_ENDED)
            case Failed(lasting=True, message=message) if self._camera == "starting":
                raise AccessdError(message)
            case (
                Failed(reason=reason, message=message)
                | Sight(blindness=Reason() as reason, message=message)
            ):
                self._alarms.start(EventType.ALARM_CAMERA, reason, message)
            case Sight():
                self._alarms.end(EventType.ALARM_CAMERA)

    def _answer(self, asked: Asked) -> None:
        try:
            if asked.request:
                self._commands.obey(asked.request, asked.by)
        except AccessdError as error:
            asked.status.set_exception(error)
        else:
            self._act()  # so that the status is true of the relay, and the recorder has the events
            asked.status.set_result(self._details() | self._state())

    def _act(self) -> None:
        """The relay first; all that follows only hands work to other threads."""
        controller, pins = self._controller, self._pins
        if controller.lock.unlocked != self._unlocked:
            self._unlocked = controller.lock.unlocked
            pins.set_lock(unlocked=self._unlocked)
            self._observer.relay_moved(unlocked=pins.unlocked)
        events = self._journal.take_events()
        states: list[State | None] = [controller.memory, self._trust]
        if (unsaved := [each for each in states if each and each not in self._saved]) or events:
            self._recorder.record(events, unsaved)
            self._saved = states
        held_open = EventType.ALARM_HELD_OPEN in self._alarms.unacknowledged
        pins.set_alarm(sounding=self._alarms.sounding, nagging=held_open)
        if cue := self._journal.take_cue():
            pins.signal(cue)
        for event in events:
            self._observer.event(event)
        if self._setup.courier:
            self._setup.courier.tell(self._state(), self._details())

    def _state(self) -> dict[str, object]:
        return status.state(self._controller, self._setup.settings, self._rate_holds)

    def _details(self) -> dict[str, object]:
        return status.details(self._controller, self._setup, self._refusal) | {
            "camera": self._camera
        }

    def _warn(self) -> None:
        for note in self._setup.settings.warnings():
            log.warning("%s", note)
