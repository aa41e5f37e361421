"""The doors' state, asked for once however many browsers are open."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from accessd.admin import standing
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
    hub_problem: str | None = None
    day: date | None = None  # at midnight the day's counts change, with no event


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
        doors, problem = self._hubs_doors(settings) if settings.is_hub else ([_own(settings)], None)
        alarms = {door["door"]: door["unacknowledged"] for door in self._glance.doors}
        for door in doors:
            # An alarm is not over because its door has fallen silent.
            if not (door["online"] or door["unacknowledged"]):
                door["unacknowledged"] = alarms.get(door["door"], [])
        return Glance(doors, newest, problem, datetime.now(settings.calendar.zone).date())

    def _hubs_doors(self, settings: Settings) -> tuple[list[dict[str, Any]], str | None]:
        try:
            return standing.statuses(settings, ANSWER_WAIT_S)
        except AccessdError as error:
            return [door | {"online": False} for door in self._glance.doors], str(error)


def _own(settings: Settings) -> dict[str, Any]:
    try:
        status = control.ask(settings.state_dir, control.Request(command="watch"), ANSWER_WAIT_S)
    except AccessdError as error:
        silent = {"online": False, "problem": str(error), "unacknowledged": []}
        return {"door": settings.door.id, **silent}
    return status | {"online": True}
