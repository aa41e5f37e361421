"""Events and state on MQTT, in the clear, for any subscriber."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Protocol

from accessd.core.events import Event
from accessd.messaging import topics
from accessd.messaging.broker import Connection, Message, check_accepted
from accessd.messaging.session import Errand

BATCH = 100
LATE_AFTER = timedelta(seconds=5)


class Outbox(Protocol):
    def oldest(self, limit: int) -> Mapping[int, Event]: ...

    def remove(self, seqs: Iterable[int]) -> None: ...

    def head(self) -> str: ...


def is_late(event: Event) -> bool:
    return abs(datetime.now(UTC) - event.time) > LATE_AFTER


class StatePublisher(Errand):
    """The state, sent again whenever it changes or the broker may have lost it."""

    def __init__(self, owner: str) -> None:
        self._topic = topics.of(owner, topics.STATE)
        self.state: Mapping[str, object] = {}  # none is sent until the door has one
        self._sent: Mapping[str, object] = {}

    def connected(self) -> None:
        self._sent = {}

    def step(self, connection: Connection) -> float:
        if (state := self.state) != self._sent:
            connection.publish([Message(self._topic, json.dumps(state), retain=True)])
            self._sent = state
        return math.inf


class Publisher(Errand):
    """An event leaves the outbox only when the broker has taken it."""

    retry_s = 5

    def __init__(
        self, owner: str, outbox: Outbox, on_sent: Callable[[Event], None] = lambda _: None
    ) -> None:
        self._owner = owner
        self._outbox = outbox
        self._on_sent = on_sent
        self._accepted: set[int] = set()  # by the broker, and yet to leave the outbox
        self._sent_head = ""

    def connected(self) -> None:
        self._sent_head = ""

    def step(self, connection: Connection) -> float:
        waiting = self._outbox.oldest(BATCH)
        unsent = {seq: event for seq, event in waiting.items() if seq not in self._accepted}
        messages = [self._message(event) for event in unsent.values()]
        answers = connection.publish(messages)
        for (seq, event), answer in zip(unsent.items(), answers, strict=True):
            if not answer.is_failure:
                self._accepted.add(seq)
                self._on_sent(event)
        if self._accepted:
            self._outbox.remove(self._accepted)
            self._accepted = set()
        check_accepted(messages, answers)
        if waiting:
            return 0
        if (head := self._outbox.head()) != self._sent_head:
            topic, self._sent_head = topics.of(self._owner, topics.AUDIT), head
            connection.publish([Message(topic, json.dumps({"head": head}), retain=True)])
        return math.inf

    def _message(self, event: Event) -> Message:
        payload = json.dumps(event.as_json() | {"late": is_late(event)})
        return Message(topics.of(self._owner, topics.EVENT), payload)
