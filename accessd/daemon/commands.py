"""Requests from the control socket, on their way to the loop and back."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from accessd.admin.desk import login
from accessd.admin.doors import ALL
from accessd.admin.standing import known_door
from accessd.config.settings import Settings
from accessd.core.controller import Controller
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.core.keypad import CLEAR, ENTER
from accessd.daemon.recorder import Recorder
from accessd.hardware.readings import Pressed, Reading, Sensed, Swiped
from accessd.messaging.control import EXPIRES_S, Request

SAVE_WAIT_S = 2.0
# A monitor that polls must not fill the log.
STATUS_LOGGED_S = 3600.0
LOCKDOWN = "The door is in lockdown. End that first, with `accessd door release`."
STALLED = "The door is not responding, and did not carry that out. Try again."


@dataclass(frozen=True)
class Asked:
    request: Request | None  # None only fetches the status
    by: str
    status: Future[Mapping[str, object]] = field(default_factory=Future)


class Switchboard:
    """Runs on the socket's threads and the broker's, and so may wait."""

    def __init__(
        self, post: Callable[[Asked | Reading], None], recorder: Recorder, settings: Settings
    ) -> None:
        self._post = post
        self._recorder = recorder
        self._simulated, self._id = settings.hardware.simulated, settings.door.id

    def answer(self, request: Request, uid: int) -> Mapping[str, object]:
        by = login(uid, request.sudo_user, request.operator)
        for name in request.doors:
            known_door(self._id if name.lower() == ALL else name, [self._id])
        if request.command in ("status", "watch"):
            return self._ask(Asked(request, by))
        if request.command == "simulate":
            self._simulate(request)
        saved = self.obey(request, by)
        return {**self._ask(Asked(None, by)), "saved": saved}

    def obey(self, request: Request, by: str) -> bool:
        """Whether that is on disk."""
        self._ask(Asked(request, by))
        return self._recorder.catches_up(SAVE_WAIT_S)

    def _ask(self, asked: Asked) -> Mapping[str, object]:
        self._post(asked)
        try:
            return asked.status.result(EXPIRES_S + 1)
        except TimeoutError:
            raise AccessdError(STALLED) from None

    def _simulate(self, request: Request) -> None:
        if not self._simulated:
            raise AccessdError("Only a door with `driver: simulated` takes simulated input.")
        if request.pin:
            for key in CLEAR + request.pin + ENTER:
                self._post(Pressed(key))
        if request.card:
            self._post(Swiped(request.card))
        for sensor, active in request.sensed:
            self._post(Sensed(sensor, active))


class Commands:
    """Runs on the loop."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._status_logged_s: dict[str, float] = {}

    def obey(self, request: Request, by: str) -> None:
        controller, now_s = self._controller, time.monotonic()
        if now_s - request.sent_s > EXPIRES_S:
            raise AccessdError(STALLED)
        match request.command:
            case "unlock":
                if not controller.unlock(by):
                    raise AccessdError(LOCKDOWN)
            case "hold_open":
                if not controller.hold_open(by, request.for_s):
                    raise AccessdError(LOCKDOWN)
            case "lockdown":
                controller.lockdown(by)
            case "lock":
                controller.relock(by)
            case "release":
                controller.release(by)
            case "acknowledge":
                controller.acknowledge(by)
            case "status" if now_s - self._status_logged_s.get(by, -math.inf) > STATUS_LOGGED_S:
                self._status_logged_s[by] = now_s
                controller.journal.note(EventType.COMMAND_STATUS, detail={"by": by})
