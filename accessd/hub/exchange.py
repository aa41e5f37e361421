"""The hub's end of the exchange: it answers reports, broadcasts changes and sends commands."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence

from accessd.admin.desk import Desk
from accessd.core.events import Reason
from accessd.core.freshness import Stamper
from accessd.hub import changes, filing
from accessd.hub.line import Line
from accessd.hub.reception import Reception
from accessd.messaging import topics
from accessd.messaging.broker import Connection, Message
from accessd.messaging.inbox import Arrival
from accessd.messaging.session import Errand
from accessd.store import site
from accessd.store.site import Position
from accessd.sync.envelopes import RefusedError, Signer, new_key, new_run
from accessd.sync.messages import RESEND_S, SETTLING_S, Answer, Report, Sync
from accessd.sync.refusals import Refusals

POLL_S = 0.05
# Each broadcast brings a report from every door, so an import goes in lumps. A loss never waits.
BROADCAST_GAP_S = 0.5


class Exchange(Errand):
    def __init__(self, desk: Desk, refusals: Refusals) -> None:
        self._desk, self._refusals = desk, refusals
        self._signer = Signer(desk.db.secret.digest("signing key"))
        self._stamper = Stamper(new_run())
        self.engine = desk.settings.recognition.engine_name()
        self._reception = Reception(desk, self._signer.public_key, self.engine)
        self._site_key = new_key()  # never stored: a door gets it with each answer
        self.lines: Mapping[str, Line] = {}
        self._doors_mark = -1
        self._welcomes: dict[str, Message] = {}
        self._told, self._told_s, self._connected_s = site.head(desk.db), -math.inf, -math.inf
        self._follow_doors()

    def subscriptions(self) -> Sequence[str]:
        return [topics.of("+", name) for name in (*topics.TO_THE_HUB, topics.AVAILABILITY)]

    def connected(self) -> None:
        self._connected_s = time.monotonic()
        self._call_everyone()

    def receive(self, arrival: Arrival) -> None:
        door_id, name = topics.split(arrival.topic)
        line = self.lines.get(door_id)
        try:
            if name == topics.AVAILABILITY:
                # Unsigned, so it can only make a door seem away until that answers our call.
                if line and arrival.payload == b"offline":
                    line.is_away = line.wants_call = True
            elif name == topics.JOIN:
                self._welcomes[door_id] = self._reception.answer(door_id, arrival)
                self._follow_doors()
            elif line:
                line.hear(arrival)
            else:
                raise RefusedError(Reason.UNKNOWN_DOOR)
        except RefusedError as refused:
            self._refusals.note(arrival, refused.reason)

    def step(self, connection: Connection) -> float:
        self._follow_doors()
        now_s, welcomes, self._welcomes = time.monotonic(), self._welcomes.values(), {}
        calls = [each for line in self.lines.values() for each in line.calls_and_commands(now_s)]
        connection.deliver([*welcomes, *calls, *self._broadcast()])
        try:
            filing.take_in(self._desk, [line for line in self.lines.values() if line.is_unfiled])
        finally:  # a door that is not answered gets no revocation
            connection.deliver(list(self._answers()))
        return 0 if any(line.asked_s for line in self.lines.values()) else POLL_S

    def _follow_doors(self) -> None:
        """Call it after reading any change: a door removed before that must not learn of it."""
        if (mark := site.doors_mark(self._desk.db)) == self._doors_mark:
            return
        before, lines = self.lines, {}
        for door in site.doors(self._desk.db):
            if door.id in before and before[door.id].keys == door.keys:
                lines[door.id] = before[door.id]
            elif door.keys:
                lines[door.id] = Line(
                    door.id, door.keys, door.standing, self._signer, self._stamper
                )
        self.lines, self._doors_mark = lines, mark
        if any(lines.get(door_id) is not line for door_id, line in before.items()):
            self._site_key = new_key()
            self._call_everyone()

    def _call_everyone(self) -> None:
        for line in self.lines.values():
            line.wants_call = True

    def _broadcast(self) -> Iterator[Message]:
        """One page at most. Doors ask for any rest, each at its own pace."""
        db, now_s = self._desk.db, time.monotonic()
        if not self._told.lacks(site.head(db)):
            return
        if now_s - self._told_s < BROADCAST_GAP_S and not site.losses_after(db, self._told):
            return
        news = changes.since(db, self._told, with_engine=False)
        self._follow_doors()
        self._told, self._told_s = news.head, now_s
        if now_s - self._connected_s < SETTLING_S:  # they would log it as from a stranger
            self._call_everyone()
        else:
            stamp = self._stamper.stamp(now_s)
            yield self._signer.sealed(topics.PEOPLE, stamp, None, news, self._site_key)

    def _answers(self) -> Iterator[Message]:
        """For a short while only, so that a revocation does not wait while doors catch up."""
        until_s = time.monotonic() + POLL_S

        def urgency(line: Line) -> tuple[bool, float]:
            return line.standing.position.losses >= self._told.losses, line.asked_s or 0

        for line in sorted((each for each in self.lines.values() if each.asked_s), key=urgency):
            if line.report and (answer := self._answer(line, line.report)):
                yield line.answer(Sync(content=answer), time.monotonic())
            if time.monotonic() > until_s:
                return

    def _answer(self, line: Line, report: Report) -> Answer | None:
        db, position, now_s = self._desk.db, report.position, time.monotonic()
        if changes.is_forgotten(db, position.mark):
            return Answer(engine=self.engine, filed=line.standing.filed, unknown_mark=position.mark)
        is_on_its_way = (
            line.paged and line.paged[0] == position and now_s - line.paged[1] < RESEND_S
        )
        page = None
        # Even a hub with nobody must say so, or a new door would keep its own people.
        if (position.lacks(self._told) or position == Position()) and not is_on_its_way:
            page, line.paged = changes.since(db, position), (position, now_s)
        self._follow_doors()
        if self.lines.get(line.id) is not line:
            return None
        return Answer(
            engine=self.engine, filed=line.standing.filed, site_key=self._site_key, changes=page
        )
