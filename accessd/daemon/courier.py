"""All that a door does with a broker, on a thread that the lock never waits for."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from accessd.admin.desk import Desk
from accessd.config.settings import HUB, Settings
from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.messaging import topics
from accessd.messaging.broker import Broker, Connection
from accessd.messaging.control import Request
from accessd.messaging.home_assistant import HomeAssistant, Verb
from accessd.messaging.inbox import Arrival
from accessd.messaging.publisher import Publisher, StatePublisher
from accessd.messaging.session import Errand, Session
from accessd.store import site
from accessd.store.database import Database
from accessd.store.outbox import Outbox
from accessd.sync.door import RunningDoor
from accessd.sync.refusals import Refusals

if TYPE_CHECKING:
    from accessd.sync.link import Link


class Courier:
    def __init__(self, settings: Settings, door: RunningDoor) -> None:
        desk, door_id = Desk(settings, Database.of(settings), HUB), settings.door.id
        self._door = door
        self._session = Session(Broker(settings.mqtt), door_id)
        self._state, refusals = StatePublisher(door_id), Refusals(desk)
        self._site = _Site(desk, door, refusals)
        assistant = HomeAssistant(settings, self._state, self._obey_assistant, refusals.note)
        publisher = Publisher(door_id, Outbox(desk.db), assistant.tell)
        self._errands = (self._site, self._state, publisher, assistant, refusals)

    @property
    def problem(self) -> str | None:
        return self._session.problem

    @property
    def site_problem(self) -> str | None:
        return link.problem if (link := self._site.link) else None

    def start(self) -> None:
        self._session.start(self._errands)

    def stop(self) -> None:
        self._session.stop()

    def wake(self) -> None:
        self._session.wake()

    def tell(self, state: Mapping[str, object], details: Mapping[str, object]) -> None:
        """Any subscriber gets the state. Only the hub gets the details."""
        self._door.status = {**details, **state}
        if state != self._state.state:
            self._state.state = state
            self.wake()

    def _obey_assistant(self, verb: Verb, sent_s: float) -> None:
        with contextlib.suppress(AccessdError):  # the door has logged its refusal
            self._door.obey(Request(command=verb, sent_s=sent_s), "Home Assistant")


class _Site(Errand):
    """The link, for as long as the door is paired. That may change while it runs."""

    def __init__(self, desk: Desk, door: RunningDoor, refusals: Refusals) -> None:
        self._desk, self._door, self._refusals = desk, door, refusals
        self.link: Link | None = None
        self._mark = ""
        self._follow()

    def subscriptions(self) -> Sequence[str]:
        commands = topics.of(self._desk.settings.door.id, topics.COMMAND)
        return self.link.subscriptions() if self.link else [commands]

    def connected(self) -> None:
        if self.link:
            self.link.connected()

    def receive(self, arrival: Arrival) -> None:
        if self.link:
            self.link.receive(arrival)
        else:
            self._refusals.note(arrival, Reason.RETAINED if arrival.retained else Reason.FORGED)

    def step(self, connection: Connection) -> float:
        if self._follow():
            return 0  # to subscribe first
        return self.link.step(connection) if self.link else math.inf

    def _follow(self) -> bool:
        if (mark := site.membership_mark(self._desk.db)) == self._mark:
            return False
        self.link = None
        if membership := site.membership(self._desk.db):
            from accessd.sync.link import Link  # a door on its own is spared its memory

            self.link = Link(self._desk, membership, self._door, self._refusals)
        self._mark = mark
        return True
