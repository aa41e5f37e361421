"""A door's events and state on MQTT, from a thread of its own."""

import json
import logging
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import Protocol

from accessd.core.errors import AccessdError
from accessd.core.events import Event
from accessd.messaging.broker import Broker, Connection, Message

log = logging.getLogger(__name__)

BATCH = 100
POLL_S = 0.5  # for events that commands put in the outbox
RETRY_S = (0.5, 1, 2, 5)
STOP_WAIT_S = 2
LATE_AFTER = timedelta(seconds=5)


class Outbox(Protocol):
    def oldest(self, limit: int) -> Mapping[int, Event]: ...

    def remove(self, seqs: Iterable[int]) -> None: ...

    def head(self) -> str: ...


class Publisher:
    def __init__(self, broker: Broker, door_id: str, outbox: Outbox) -> None:
        self._broker = broker
        self._topic = f"accessd/{door_id}"
        self._outbox = outbox
        self._state = ""  # none is sent until the door has one
        self._accepted: set[int] = set()  # by the broker, and yet to leave the outbox
        self.problem: str | None = None
        self._failures = 0
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def set_state(self, state: Mapping[str, object]) -> None:
        if (payload := json.dumps(state)) != self._state:
            self._state = payload
            self.wake()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()
        self._thread.join(STOP_WAIT_S)

    def _run(self) -> None:
        will = Message(f"{self._topic}/availability", "offline", retain=True)
        name = self._topic.replace("/", "-")
        while not self._stopping.is_set():
            try:
                with closing(Connection(self._broker, name, will, self._wake)) as connection:
                    self._serve(connection)
            except OSError as error:
                self._report(self._broker.unreachable(error))
                self._stopping.wait(RETRY_S[min(self._failures, len(RETRY_S) - 1)])
                self._failures += 1

    def _serve(self, connection: Connection) -> None:
        connection.publish([Message(f"{self._topic}/availability", "online", retain=True)])
        log.info("MQTT: connected to %s:%s.", self._broker.host, self._broker.port)
        self._failures, self.problem = 0, None
        sent_state = sent_head = ""
        while True:
            self._wake.clear()
            stopping, state = self._stopping.is_set(), self._state
            message = Message(f"{self._topic}/state", state, retain=True)
            # With nothing to send, this still raises if the connection has gone.
            connection.publish([message] if state != sent_state else [])
            sent_state = state
            try:
                if self._send_events(connection):
                    self.problem = None
                    continue
                if (head := self._outbox.head()) != sent_head:
                    payload, sent_head = json.dumps({"head": head}), head
                    connection.publish([Message(f"{self._topic}/audit", payload, retain=True)])
                pause_s = POLL_S
            except AccessdError as error:
                self._report(str(error))
                pause_s = RETRY_S[-1]
            if stopping:
                return
            self._wake.wait(pause_s)

    def _send_events(self, connection: Connection) -> bool:
        """Whether there were any. An event leaves the outbox only when the broker has taken it."""
        waiting = self._outbox.oldest(BATCH)
        unsent = {seq: event for seq, event in waiting.items() if seq not in self._accepted}
        answers = connection.publish([self._message(event) for event in unsent.values()])
        self._accepted |= {seq for seq, a in zip(unsent, answers, strict=True) if not a.is_failure}
        if self._accepted:
            self._outbox.remove(self._accepted)
            self._accepted = set()
        if refusal := next((answer for answer in answers if answer.is_failure), None):
            raise AccessdError(f"the broker refused {self._topic}/event: {refusal}; check its ACL")
        return bool(waiting)

    def _message(self, event: Event) -> Message:
        late = abs(datetime.now(UTC) - event.time) > LATE_AFTER
        return Message(f"{self._topic}/event", json.dumps(event.as_json() | {"late": late}))

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("MQTT: %s. Events wait on disk meanwhile.", problem.rstrip("."))
        self.problem = problem
