"""The door's state, asked for once however many browsers are open."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.messaging import control
from accessd.store import log
from accessd.store.database import Database

EVERY_S = 0.25
ANSWER_WAIT_S = 2.0


@dataclass(frozen=True)
class Glance:
    doors: list[dict[str, Any]]
    newest: int | None  # in the log; None if that cannot be read


class Watch:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._asking = asyncio.Lock()
        self._glance, self._asked_s = Glance([], None), -math.inf

    async def glance(self) -> Glance:
        async with self._asking:
            if time.monotonic() - self._asked_s >= EVERY_S:
                self._glance = await asyncio.to_thread(self._look)
                self._asked_s = time.monotonic()
        return self._glance

    def _look(self) -> Glance:
        settings = self._settings()
        try:
            with Database.of(settings) as db:
                newest = log.newest(db)
        except AccessdError:
            newest = None
        door = door_state(settings, control.Request(command="watch"))
        if not door["online"]:  # an alarm is not over because its door has fallen silent
            door["unacknowledged"] = [a for d in self._glance.doors for a in d["unacknowledged"]]
        return Glance([door], newest)


def door_state(settings: Settings, request: control.Request) -> dict[str, Any]:
    """A door that does not answer is an answer to `watch`, and an error to any other request."""
    watching = request.command == "watch"
    try:
        wait_s = ANSWER_WAIT_S if watching else control.ANSWER_WAIT_S
        status = control.ask(settings.state_dir, request, wait_s)
    except AccessdError as error:
        if not watching:
            raise
        return {"door": settings.door.id, "online": False, "problem": str(error)}
    return status | {"online": True}
