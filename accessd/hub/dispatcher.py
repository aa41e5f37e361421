"""Requests from the control socket, on their way to the doors and back."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from accessd.admin import standing
from accessd.admin.desk import login
from accessd.admin.doors import ALL
from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.hub.exchange import Exchange
from accessd.hub.line import Line, Order
from accessd.messaging.control import DoorCommand, Request
from accessd.messaging.session import Session
from accessd.store.database import Database
from accessd.sync.messages import Command

NOT_SENT = "It does not answer, and has not carried that out."
UNCONFIRMED = "It has not confirmed that. Check its state."
ZONES = "Its time zone is {} and the hub's {}, so dates and hours differ. Set calendar.time_zone."


class Dispatcher:
    """Runs on the socket's threads, and so may wait."""

    def __init__(self, settings: Settings, exchange: Exchange, session: Session) -> None:
        self._settings, self._exchange, self._session = settings, exchange, session

    def answer(self, request: Request, uid: int) -> Mapping[str, object]:
        lines = self._exchange.lines
        is_for_all = not request.doors or ALL in map(str.lower, request.doors)
        ids = lines if is_for_all else {standing.known_door(d, list(lines)) for d in request.doors}
        outcomes = {}
        if request.command in get_args(DoorCommand):
            _check_reach(request, is_for_all=is_for_all, doors=len(lines))
            by = f"{login(uid, request.sudo_user, request.operator)} at the hub"
            command = Command.model_validate(request.model_dump() | {"by": by})
            outcomes = self._carry_out(command, [lines[door_id] for door_id in ids])
        elif request.command not in ("status", "watch"):
            raise AccessdError("That is for a door, and this is a hub. Name the door's settings.")
        with Database.of(self._settings) as db:
            doors = [
                door | self._live(lines[door["door"]]) | outcomes.get(door["door"], {})
                for door in standing.overview(db)
                if door["door"] in ids
            ]
        hub = {"broker_problem": self._session.problem, "settings_digest": self._settings.digest()}
        return {"doors": doors, **hub}

    def _carry_out(self, command: Command, lines: list[Line]) -> dict[str, dict[str, Any]]:
        orders = {line.id: Order(command, time.monotonic()) for line in lines}
        for line in lines:
            line.orders.append(orders[line.id])
        self._session.wake()
        return {door_id: _outcome(order) for door_id, order in orders.items()}

    def _live(self, line: Line) -> dict[str, Any]:
        now_s, report = time.monotonic(), line.report
        if not report:
            return {}
        heard = datetime.now(UTC) - timedelta(seconds=now_s - line.reported_s)
        status = report.status.model_dump(mode="json")
        if not line.is_online(now_s) or self._session.is_cut_off:
            # An alarm is not over because its door has fallen silent.
            last = {"last_heard": heard.isoformat(timespec="seconds")}
            return {"unacknowledged": status["unacknowledged"], **last}
        if (left_s := status["relocks_in_s"]) is not None:
            status["relocks_in_s"] = round(max(left_s - (now_s - line.reported_s), 0), 1)
        if (zone := report.profile.get("zone")) != (own := str(self._settings.calendar.zone)):
            status["warnings"].append(ZONES.format(zone, own))
        for told_by_the_hub in ("door", "lacks_revocations", "in_step", "refusal", "saved"):
            status.pop(told_by_the_hub, None)
        return status | {"online": True, "last_heard": None}


def _check_reach(request: Request, *, is_for_all: bool, doors: int) -> None:
    """In an emergency nobody should need to name the doors. Opening them must be meant."""
    if not doors:
        raise AccessdError("No door is paired. `accessd doors add` begins that.")
    if is_for_all and request.command in ("unlock", "hold_open"):
        raise AccessdError("Name each door to open, with --door. `accessd doors list` shows them.")
    if not request.doors and request.command == "release":
        raise AccessdError("Name the doors to release with --door, or give `--door all`.")


def _outcome(order: Order) -> dict[str, Any]:
    while (left_s := order.deadline_s - time.monotonic() + 0.1) > 0:  # sending it puts that off
        try:
            outcome = order.outcome.result(left_s)
        except TimeoutError:
            continue
        return {"refusal": outcome.error} if outcome.error else {"saved": outcome.saved}
    return {"refusal": UNCONFIRMED if order.sent else NOT_SENT}
