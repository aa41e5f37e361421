"""The hub's line to one door: what it has heard from it, and the commands that wait for it."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from accessd.core.events import Reason
from accessd.core.freshness import FRESH_S, Peer, Stamp, Stamper
from accessd.messaging import topics
from accessd.messaging.broker import Message
from accessd.messaging.control import EXPIRES_S
from accessd.messaging.inbox import Arrival
from accessd.store.site import DoorKeys, Form, Position, Standing
from accessd.sync.envelopes import Envelope, RefusedError, Signer
from accessd.sync.messages import GAP_S, SILENT_S, Call, Command, Outcome, Report, Sync

# The door has as long to take a command as the hub had to send it, and then waits for its disk.
OUTCOME_WAIT_S = 2.5 * EXPIRES_S


@dataclass
class Order:
    """A call fetches the door's nonce, and the command then goes out with that."""

    command: Command
    given_s: float
    outcome: Future[Outcome] = field(default_factory=Future)
    called: Stamp | None = None
    sent: Stamp | None = None

    @property
    def deadline_s(self) -> float:
        return self.given_s + (OUTCOME_WAIT_S if self.sent else EXPIRES_S)


class Line:
    def __init__(
        self, door_id: str, keys: DoorKeys, standing: Standing, signer: Signer, stamper: Stamper
    ) -> None:
        self.id, self.keys, self.standing = door_id, keys, standing
        self._signer, self._stamper, self._peer = signer, stamper, Peer(stamper)
        self.report: Report | None = None  # the newest
        self.batch: Report | None = None  # the newest with events, until they are filed
        self.reported_s, self.is_away = -math.inf, True
        self.is_unfiled = False
        self.asked_s: float | None = None  # since when it has waited for an answer
        self.paged: tuple[Position, float] | None = None  # where its last page began, and when
        self.orders: deque[Order] = deque()
        self.wants_call, self._called_s = True, -math.inf
        self._echoed = 0
        self._runs: deque[str] = deque(maxlen=100)  # of the door, the present one last
        self._stranger: Stamp | None = None  # of a door that may have connected anew

    def is_online(self, now_s: float) -> bool:
        return not self.is_away and now_s - self.reported_s < SILENT_S

    def hear(self, arrival: Arrival) -> None:
        envelope, now_s = Envelope.checked(arrival, self.keys.public_key), arrival.time_s
        if reason := self._peer.refusal(arrival.topic, envelope.stamp, envelope.echo, now_s):
            if envelope.stamp.run in self._runs:
                raise RefusedError(reason)
            self._stranger, self.wants_call = envelope.stamp, True
            return
        if envelope.stamp.run not in self._runs:
            self._runs.append(envelope.stamp.run)
        # Or a broker could hold reports back, and show a door as it was hours ago.
        if not envelope.echo or self._stamper.age_s(envelope.echo, now_s) > FRESH_S:
            self.wants_call = True
            return
        if not (report := envelope.opened(Report, self.keys.link_key)):
            raise RefusedError(Reason.UNREADABLE)
        self.report, self.batch = report, report if report.events else self.batch
        self.reported_s, self.asked_s = now_s, self.asked_s or now_s
        self.is_away, self.is_unfiled = False, True
        self._echoed, self._stranger = max(self._echoed, envelope.echo.number), None
        if self.orders and report.outcome and report.outcome.of == self.orders[0].sent:
            self.orders.popleft().outcome.set_result(report.outcome)

    def calls_and_commands(self, now_s: float) -> Iterator[Message]:
        while self.orders and now_s > self.orders[0].deadline_s:
            self.orders.popleft()
        order = self.orders[0] if self.orders else None
        is_due = self.wants_call and now_s - self._called_s >= GAP_S
        if is_due or (order and not order.called):
            stamp, echo = self._stamper.stamp(now_s), self._stranger or self._peer.heard
            self.wants_call, self._called_s = False, now_s
            if order and not order.called:
                order.called = stamp
            yield self._sealed(topics.SYNC, stamp, echo, Sync(content=Call()))
        if order and order.called and not order.sent and self._echoed >= order.called.number:
            order.sent = self._stamper.stamp(now_s)
            yield self._sealed(topics.COMMAND, order.sent, self._peer.heard, order.command)

    def answer(self, sync: Sync, now_s: float) -> Message:
        self.asked_s = None
        return self._sealed(topics.SYNC, self._stamper.stamp(now_s), self._peer.heard, sync)

    def _sealed(self, name: str, stamp: Stamp, echo: Stamp | None, form: Form) -> Message:
        return self._signer.sealed(topics.of(self.id, name), stamp, echo, form, self.keys.link_key)
